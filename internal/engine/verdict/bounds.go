package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synod/synod/internal/model"
	"github.com/synod/synod/internal/result"
)

// Bounds is what could keep states out of a search, and what did.
type Bounds struct {
	Model  *model.Model
	Limits []result.Limit // the model's own, then the capacity
}

// NoStart is the ErrNoStart of a model whose initial states are all past a bound.
func (b Bounds) NoStart() error {
	return fmt.Errorf("%w within its limits: %s keeps them all out", ErrNoStart, b.reached())
}

// Conclude gives the verdict on a property for which a whole search found neither a counterexample nor a witness.
func (b Bounds) Conclude(r *result.Result, property *model.Property) {
	switch {
	case property.Kind != model.Reachable:
		r.Verdict = result.Holds
	case b.reached() != "":
		r.Reason, r.Hints = "it was not reached, but "+b.reached()+" cuts off some runs", b.hints()
	default:
		r.Verdict, r.Reason = result.Violated, NotReached
	}
}

// BlameForKnowledge says why a property that needs every state has no verdict.
func (b Bounds) BlameForKnowledge(r *result.Result) {
	r.Reason, r.Hints = "it depends on every reachable state, and "+b.reached()+" keeps some out", b.hints()
}

// BlameForLiveness says why a liveness property has none.
func (b Bounds) BlameForLiveness(r *result.Result) {
	r.Reason, r.Hints = b.reached()+" cuts off a run before it meets the goal", b.hints()
}

// reached names what kept states out.
func (b Bounds) reached() string {
	var names []string
	for i, limit := range b.Limits {
		switch {
		case !limit.Reached:
		case i < len(b.Model.Limits):
			names = append(names, "the limit "+limit.Name)
		case b.Model.Network.Capacity == 0:
			names = append(names, "the default capacity of a link")
		default:
			names = append(names, "the capacity of a link")
		}
	}
	return strings.Join(names, " or ")
}

// hints say how to get past the bounds that were reached.
func (b Bounds) hints() (hints []string) {
	reached := func(limit result.Limit) bool { return limit.Reached }
	if slices.ContainsFunc(b.Limits[:len(b.Model.Limits)], reached) {
		hints = append(hints, "raise the limit, or add a guard that keeps the model within it")
	}
	if slices.ContainsFunc(b.Limits[len(b.Model.Limits):], reached) {
		hints = append(hints,
			"resending fills a link of any size: bound it with a guard, or try --network unreliable, whose links cannot grow",
			fmt.Sprintf("if the links only need more room, use --network '%s(capacity: K)'", b.Model.Network.Kind))
		if b.Model.Network.Capacity == 0 {
			hints[len(hints)-1] += ", or add: limit traffic: in_flight <= K"
		}
	}
	return hints
}

// HideStates reports whether a bound kept out a state that might matter to one that is in. An agent that sees the
// round never wonders about a later one.
func (b Bounds) HideStates() bool {
	for i, limit := range b.Limits {
		if limit.Reached && (i >= len(b.Model.Limits) || !b.Model.Limits[i].CountsRounds() || b.Model.View == model.Observational) {
			return true
		}
	}
	return false
}
