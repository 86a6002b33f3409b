package system

import (
	"fmt"
	"slices"

	"github.com/synod/synod/internal/model"
	"github.com/synod/synod/internal/result"
)

// defaultCapacity is how many messages a link holds, unless the model says otherwise.
const defaultCapacity = 8

// bounds is what keeps states out of a search.
type bounds struct {
	all      []result.Limit // the model's limits, then the capacity if there is one
	capacity int            // 0 is none
	traffic  *trafficLimit
	probe    *Probe // reads the other limits
	probed   []int  // their positions in all
}

// trafficLimit is the tightest limit of the form in_flight <= most.
type trafficLimit struct{ limit, most int }

func trafficIn(formula model.Expr) (most int, ok bool) {
	comparison, ok := formula.(*model.Binary)
	if !ok || comparison.Op != model.LessOrEqual && comparison.Op != model.Less {
		return 0, false
	}
	fact, isFact := comparison.X.(*model.Observe)
	bound, isConst := comparison.Y.(*model.Const)
	if !isFact || !isConst || fact.Fact != model.InFlight {
		return 0, false
	}
	if comparison.Op == model.Less {
		return int(max(bound.Value.Int(), 0)) - 1, true
	}
	return int(bound.Value.Int()), true
}

func (sys *System) newBounds() (b bounds) {
	network := sys.Model.Network
	countsCopies := !sys.lockstep() && !sys.keepsMessages() && len(sys.Model.Messages) > 0
	b.capacity = defaultCapacity
	var formulas []Formula
	for i, limit := range sys.Model.Limits {
		b.all = append(b.all, result.Limit{Name: limit.Name, Formula: limit.Formula.Where().Phrase()})
		most, isTraffic := trafficIn(limit.Formula)
		if isTraffic {
			b.capacity = 0
		}
		if !isTraffic || !countsCopies || most < 0 {
			formulas, b.probed = append(formulas, Formula{Expr: limit.Formula}), append(b.probed, i)
		} else if b.traffic == nil || most < b.traffic.most {
			b.traffic = &trafficLimit{limit: i, most: most}
		}
	}
	if network.Capacity > 0 {
		b.capacity = network.Capacity
	}
	if !countsCopies {
		b.capacity = 0
	}
	if b.capacity > 0 {
		b.all = append(b.all, result.Limit{Name: "capacity", Formula: fmt.Sprintf("at most %d in flight on a link", b.capacity)})
	}
	if len(formulas) > 0 {
		b.probe = sys.NewProbe(formulas)
	}
	return b
}

// FallibleLimits lists the formulas of the limits that could fault.
func (sys *System) FallibleLimits() (formulas []Formula) {
	if sys.bounds.probe != nil {
		return sys.bounds.probe.formulas
	}
	return nil
}

func (s *Stepper) admits(state State) bool {
	truths, _ := s.limits.Read(state)
	admitted := true
	for i, truth := range truths {
		if truth == False {
			s.reached[s.bounds.probed[i]], admitted = true, false
		}
	}
	return admitted
}

// Limits lists the bounds on the search, and whether any of the steppers reached them.
// The default capacity is listed only if one did.
func (sys *System) Limits(steppers []*Stepper) []result.Limit {
	return sys.LimitsReached(func(bound int) bool {
		return slices.ContainsFunc(steppers, func(s *Stepper) bool { return s.reached[bound] })
	})
}

// NeverFired lists the handlers that none of the steppers could run.
func (sys *System) NeverFired(steppers []*Stepper) (handlers []*model.Handler) {
	for i, h := range sys.handlers {
		fired := slices.ContainsFunc(steppers, func(s *Stepper) bool { return s.fired[i] })
		if !fired && h.Trigger != model.OnDefer && (h.Trigger != model.OnRestart || sys.faults.restart.Max > 0) {
			handlers = append(handlers, h.Handler)
		}
	}
	return handlers
}

// Bounds says what keeps states out. A bound's number is its place in Model.Limits, and the capacity comes after those.
type Bounds struct {
	Capacity     int   // of a link; 0 is none
	TrafficLimit int   // the tightest limit on the copies in flight, which is tried first; -1 is none
	Traffic      int   // the most that it allows
	Formulas     []int // the limits that are read in each new state
}

// Bounds is what keeps states out of a search.
func (sys *System) Bounds() Bounds {
	b := Bounds{Capacity: sys.bounds.capacity, TrafficLimit: -1, Formulas: sys.bounds.probed}
	if traffic := sys.bounds.traffic; traffic != nil {
		b.TrafficLimit, b.Traffic = traffic.limit, traffic.most
	}
	return b
}

// LimitsReached is Limits for a search that used no steppers.
func (sys *System) LimitsReached(reached func(bound int) bool) []result.Limit {
	limits := slices.Clone(sys.bounds.all)
	for i := range limits {
		limits[i].Reached = reached(i)
	}
	if last := len(limits) - 1; sys.bounds.capacity > 0 && sys.Model.Network.Capacity == 0 && !limits[last].Reached {
		return limits[:last]
	}
	return limits
}
