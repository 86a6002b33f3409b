package gonode

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/synod/synod/internal/budget"
	"github.com/synod/synod/internal/model/eval"
	"github.com/synod/synod/internal/value"
)

// Two passes over a small map mostly agree, and a small system has few steps to catch it in. So its steps are run more
// than twice, for as long as that costs little.
const (
	mostRuns     = 48
	doubtingTime = 50 * time.Millisecond
)

const mostDifferences = 5

// confirm makes a step again, and ends the job if it does something else. It gives the machine of the last run.
func (c *catalogue) confirm(from *state, e entry, first attempt) *machine {
	c.checkCopy(from, e.event)
	for runs := 2; ; runs++ {
		began := time.Now()
		again := c.retry(from, e)
		differences := c.effectsApart(first.effects, again.effects)
		if first.key != again.key && first.fault == nil && again.fault == nil {
			differences = append(differences, c.machinesApart(first.machine, again.machine)...)
		}
		if len(differences) > 0 {
			c.undetermined(e.event, differences...)
		}
		if c.doubting += time.Since(began); runs == mostRuns || c.doubting > doubtingTime {
			return again.machine
		}
	}
}

// checkCopy comes after a copy of a state has made a step.
func (c *catalogue) checkCopy(s *state, e event) {
	if c.spec.Copy == nil || s == &c.starts {
		return
	}
	original := c.exhibit(s)
	if k, _ := c.hash(original, s.self); k != s.key {
		c.failWith("System.Copy shares memory with the original: after "+c.describe(e)+" ran on a copy, the original differs",
			"copy maps, slices and pointers too, or leave System.Copy out", c.machinesApart(c.rebuild(s), original))
	}
	if len(s.steps) > 0 {
		return
	}
	twin := c.copy(original)
	if k, _ := c.hash(twin, s.self); k != s.key {
		c.failWith("System.Copy gives a node that differs from the original", "keep nil apart from empty, and pointers that alias as they are; or leave System.Copy out",
			c.machinesApart(original, twin))
	}
	if shared := c.inspector.SharedRoom(original.node, twin.node, mostDifferences); len(shared) > 0 {
		c.failWith("System.Copy shares memory with the original", "use slices.Clone, or slices.Clip for a slice whose items never change", shared)
	}
}

// vet comes after code that may only read has been shown a node. It looks once for each state and reader.
func (c *catalogue) vet(handle value.Value, reader string) {
	s := c.stateOf(handle)
	if slices.Contains(s.vetted, reader) {
		return
	}
	s.vetted = append(s.vetted, reader)
	shown := c.exhibit(s)
	if k, _ := c.hash(shown, s.self); k != s.key {
		c.failWith(reader+" changes "+c.Model.Agents[s.self].Name+", which it may only read,",
			"work on a clone; or if the field is a cache or a count of calls, put it in System.Ignore", c.machinesApart(c.rebuild(s), shown))
	}
}

// auditTime bounds the last look at a search's steps.
const auditTime = 50 * time.Millisecond

// Audit comes after a search, and makes its first steps once more. Runs that follow each other at once cannot show a
// coarse clock, or a global that another node sets later.
func (p *Program) Audit() error {
	c := p.keeper.(*catalogue)
	time.Sleep(2 * time.Millisecond)
	return budget.Run(func() {
		c.enter((&eval.Env{Meter: budget.Unlimited()}).Frame(), func() {
			for began, i := time.Now(), 0; i < len(c.firstSteps) && time.Since(began) < auditTime; i++ {
				made := c.firstSteps[i]
				c.compareWithKnown(made.event, made.outcome, c.retry(made.from, entry{made.event, made.picks}))
			}
		})
	})
}

func (c *catalogue) compareWithKnown(e event, known *outcome, again attempt) {
	differences := c.effectsApart(known.effects, again.effects)
	if known.fault == nil && again.fault == nil && c.stateOf(known.handle).key != again.key {
		differences = append(differences, c.machinesApart(c.exhibit(c.stateOf(known.handle)), again.machine)...)
	}
	if len(differences) > 0 {
		c.undetermined(e, differences...)
	}
}

// blame finds the step at which a node that is rebuilt strays from a state.
func (c *catalogue) blame(s *state) {
	m := &machine{}
	for _, earlier := range s.lineage() {
		if caught := c.repeat(m, earlier.entry).fault; caught != nil {
			c.undetermined(earlier.event, differing("how it ends", "it returns", caught.cause))
		}
		if k, _ := c.hash(m, s.self); k == earlier.key {
			continue
		}
		if known := c.onShow.get(earlier.key, earlier.size); known != nil {
			c.undetermined(earlier.event, c.machinesApart(known, m)...)
		}
		c.undetermined(earlier.event, "it leaves another state")
	}
	c.undetermined(s.event, "it, or a step before it, left another state on one of three runs")
}

func (r *runner) undetermined(e event, differences ...string) {
	r.failWith(r.describe(e)+" is not deterministic: run again from the same state, it differs",
		"look for a clock, a random number, a goroutine, the order of a map, or a global; take choices from Env.Choose, and put a field that cannot matter in System.Ignore",
		differences)
}

func (r *runner) failWith(cause, hint string, differences []string) {
	r.fail(fmt.Errorf("%s in\n  %s\n%s", cause, strings.Join(differences[:min(len(differences), mostDifferences)], "\n  "), hint))
}

func differing(what string, first, then any) string {
	return fmt.Sprintf("%s: %v, then %v", what, first, then)
}

func (q question) String() string { return fmt.Sprintf("Choose(%q, %d)", q.name, q.options) }

func (r *runner) effectsApart(a, b *effects) (differences []string) {
	if (a.fault == nil) != (b.fault == nil) {
		return []string{differing("how it ends", a.ending(), b.ending())}
	}
	if !slices.Equal(a.questions, b.questions) {
		differences = append(differences, differing("its choices", a.questions, b.questions))
	}
	if a.fault != nil {
		return differences
	}
	for i := range max(len(a.sends), len(b.sends)) {
		if i >= min(len(a.sends), len(b.sends)) || a.sends[i] != b.sends[i] {
			differences = append(differences, differing("what it sends", r.tellSend(a.sends, i), r.tellSend(b.sends, i)))
			break
		}
	}
	words := [...]string{leftAlone: "left alone", timerStarted: "started", timerStopped: "stopped"}
	for i, t := range r.spec.Timers {
		if a.timers[i] != b.timers[i] {
			differences = append(differences, differing("the timer "+t.Name, words[a.timers[i]], words[b.timers[i]]))
		}
	}
	return differences
}

func (e *effects) ending() string {
	if e.fault != nil {
		return e.fault.cause
	}
	return "it returns"
}

func (r *runner) tellSend(sends []send, i int) string {
	if i >= len(sends) {
		return "nothing more"
	}
	return r.kinds[sends[i].kind].Name + sends[i].body + " to " + r.Model.Agents[sends[i].to].Name
}

func (r *runner) machinesApart(a, b *machine) []string {
	differences := r.inspector.Differences(a.node, b.node, mostDifferences)
	if !value.Equal(a.saved, b.saved) {
		differences = append(differences, differing("what it has saved", r.Model.Format(storageType, a.saved), r.Model.Format(storageType, b.saved)))
	}
	return differences
}
