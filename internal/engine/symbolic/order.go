package symbolic

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/synod/synod/internal/finite"
	"github.com/synod/synod/internal/math/bitset"
)

// A tie is some variables that should be near each other. A condition on more than this many says too little about that.
const smallTie = 10

// orderer draws an order of the variables from a system's structure.
type orderer struct {
	sys         *finite.System
	supports    map[*finite.Expr]bitset.Set
	tied        map[*finite.Expr]bool
	ties, large [][]int
}

func (o *orderer) support(e *finite.Expr) bitset.Set {
	s, isKnown := o.supports[e]
	if !isKnown {
		if s = bitset.New(len(o.sys.Vars)); e.Var != nil {
			s.Add(e.Var.Index)
		}
		for _, arg := range e.Args {
			s.AddAll(o.support(arg))
		}
		o.supports[e] = s
	}
	return s
}

// tie notes the largest pieces of an expression that are about few variables.
func (o *orderer) tie(e *finite.Expr) {
	if o.tied[e] {
		return
	}
	o.tied[e] = true
	if vars := slices.Collect(o.support(e).Members()); len(vars) > smallTie {
		for _, arg := range e.Args {
			o.tie(arg)
		}
	} else if len(vars) > 1 {
		o.ties = append(o.ties, vars)
	}
}

func (o *orderer) findTies() {
	for _, step := range o.sys.Steps {
		for _, part := range step.Parts {
			if o.tie(part); o.support(part).Count() > smallTie {
				o.large = append(o.large, slices.Collect(o.support(part).Members()))
			}
		}
	}
	o.tie(o.sys.Init)
	owned := map[string][]int{}
	for _, v := range o.sys.Vars {
		owned[v.Owner] = append(owned[v.Owner], v.Index)
	}
	for _, v := range o.sys.Vars {
		if vars := owned[v.Owner]; v.Owner != "" && vars[0] == v.Index && len(vars) > 1 && len(vars) <= smallTie {
			o.ties = append(o.ties, vars)
		}
	}
	// Large parts that are much alike, as when each agent reads all the others, are told apart by what each alone has or lacks.
	uses := o.count(o.large)
	for _, vars := range o.large {
		var apart []int
		for v, n := range uses {
			if _, has := slices.BinarySearch(vars, v); has && 4*n <= len(o.large) || !has && 4*n >= 3*len(o.large) {
				apart = append(apart, v)
			}
		}
		if len(apart) > 1 && len(apart) <= smallTie {
			o.ties = append(o.ties, apart)
		}
	}
}

func (o *orderer) count(lists [][]int) []int {
	uses := make([]int, len(o.sys.Vars))
	for _, vars := range lists {
		for _, v := range vars {
			uses[v]++
		}
	}
	return uses
}

// order puts first the variables that much depends on, and pulls the others towards the centres of their ties (FORCE).
func order(sys *finite.System) []*finite.Var {
	o := &orderer{sys: sys, supports: map[*finite.Expr]bitset.Set{}, tied: map[*finite.Expr]bool{}}
	o.findTies()
	neighbours := make([]map[int]bool, len(sys.Vars))
	for _, vars := range o.ties {
		for _, v := range vars {
			if neighbours[v] == nil {
				neighbours[v] = map[int]bool{}
			}
			for _, other := range vars {
				neighbours[v][other] = true
			}
		}
	}
	var hubs, rest []int
	inLarge := o.count(o.large)
	for v := range sys.Vars {
		if n := len(neighbours[v]); n > 2*smallTie && 4*n > len(sys.Vars) || len(o.large) > 3 && inLarge[v] == len(o.large) {
			hubs = append(hubs, v)
		} else {
			rest = append(rest, v)
		}
	}
	for i, vars := range o.ties {
		o.ties[i] = slices.DeleteFunc(slices.Clone(vars), func(v int) bool { return slices.Contains(hubs, v) })
	}
	o.ties = slices.DeleteFunc(o.ties, func(vars []int) bool { return len(vars) < 2 })
	var ordered []*finite.Var
	for _, v := range slices.Concat(hubs, o.pull(rest)) {
		ordered = append(ordered, sys.Vars[v])
	}
	return ordered
}

func (o *orderer) pull(vars []int) (best []int) {
	const rounds = 64
	place, goal, weight := make([]float64, len(o.sys.Vars)), make([]float64, len(o.sys.Vars)), make([]float64, len(o.sys.Vars))
	least := 0.0
	for round := range rounds {
		for i, v := range vars {
			place[v], goal[v], weight[v] = float64(i), float64(i)/16, 1.0/16
		}
		span := 0.0
		for _, tie := range o.ties {
			centre, low, high, strength := 0.0, place[tie[0]], place[tie[0]], 1/float64(len(tie))
			for _, v := range tie {
				centre, low, high = centre+place[v]*strength, min(low, place[v]), max(high, place[v])
			}
			for _, v := range tie {
				goal[v], weight[v] = goal[v]+centre*strength, weight[v]+strength
			}
			span += (high - low) * strength
		}
		// The order that the author gave is kept unless another is clearly better.
		if round == 0 {
			best, least = slices.Clone(vars), 0.8*span
		} else if span < least {
			best, least = slices.Clone(vars), span
		}
		slices.SortStableFunc(vars, func(a, b int) int { return cmp.Compare(goal[a]/weight[a], goal[b]/weight[b]) })
	}
	return best
}

// Numbers of more bits than this are interleaved with those that they are compared with or added to.
const narrowBits = 4

func widthOf(v *finite.Var) int { return bits.Len64(uint64(v.High - v.Low)) }

// kin gives each variable a number that it shares with those whose bits are to be interleaved with its own.
func kin(sys *finite.System, roots []*finite.Expr) []int {
	leader := make([]int, len(sys.Vars))
	for i := range leader {
		leader[i] = i
	}
	find := func(v int) int {
		for leader[v] != v {
			v, leader[v] = leader[v], leader[leader[v]]
		}
		return v
	}
	source := map[*finite.Expr]int{} // one more than a wide variable that the value is made from
	finite.Walk(func(e *finite.Expr) {
		if e.Var != nil && widthOf(e.Var) > narrowBits {
			source[e] = 1 + e.Var.Index
		}
		joined := 0
		for _, arg := range e.Args {
			if v := source[arg]; v > 0 {
				joined = cmp.Or(joined, v)
				leader[find(v-1)] = find(joined - 1)
			}
		}
		if e.High-e.Low > 1 && joined > 0 {
			source[e] = joined
		}
	}, roots...)
	for v := range leader {
		leader[v] = find(v)
	}
	return leader
}
