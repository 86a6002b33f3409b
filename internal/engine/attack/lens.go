package attack

import (
	"math/rand/v2"
	"slices"

	"github.com/synod/synod/internal/model"
)

// lens is a way to see a state coarsely, so that a state is novel only if it differs in what the lens shows.
// No lens shows which agent is which, or what is in flight.
type lens struct {
	vars   [][]int // by role
	focus  focus
	counts bool // it shows how many agents are alike
	hoard  bool // and the certificates that the adversary can make
}

// focus says what a lens shows of numbers that can have more than two values, such as views and terms.
type focus uint8

const (
	exact   focus = iota // them, and the round
	ranked               // their order
	blurred              // nothing
)

// showing is the lens with some variables.
func (l lens) showing(m *model.Model, shows func(*model.Var) bool) lens {
	l.vars = make([][]int, len(m.Roles))
	for _, role := range m.Roles {
		for _, v := range role.Vars {
			if shows(v) && (!v.Hidden || l.focus == exact) {
				l.vars[role.Index] = append(l.vars[role.Index], v.Index)
			}
		}
	}
	return l
}

func everyVariable(*model.Var) bool { return true }

// lensesFor lists some that show all the variables, and some that show one or two beside those that the properties read.
func lensesFor(m *model.Model, properties []*model.Property, random *rand.Rand) (lenses []lens) {
	watched := map[*model.Var]bool{}
	for _, property := range properties {
		model.Walk(property.Code(), func(c model.Code) {
			if read, ok := c.(*model.Inspect); ok && property.Kind != model.Reachable {
				watched[read.Var] = true
			}
		})
	}
	var others []*model.Var
	for _, role := range m.Roles {
		others = append(others, slices.DeleteFunc(slices.Clone(role.Vars), func(v *model.Var) bool { return watched[v] })...)
	}
	for _, l := range []lens{{counts: true, hoard: true}, {focus: ranked, hoard: true}, {focus: blurred, counts: true, hoard: true}, {focus: blurred}} {
		lenses = append(lenses, l.showing(m, everyVariable))
	}
	lenses = append(lenses, lens{focus: ranked, hoard: true}.showing(m, func(v *model.Var) bool { return watched[v] }))
	const most = 5
	random.Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
	for i := range min(len(others), most) {
		shows := func(v *model.Var) bool {
			return watched[v] || slices.Contains(others, v) && slices.Index(others, v)%most == i
		}
		lenses = append(lenses, lens{focus: ranked}.showing(m, shows), lens{focus: blurred, counts: true, hoard: true}.showing(m, shows))
	}
	return lenses
}
