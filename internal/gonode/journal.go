package gonode

import (
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/synod/synod/internal/model"
	"github.com/synod/synod/internal/trace"
	"github.com/synod/synod/internal/value"
)

// journal is the keeper of a live run or a replay. A handle lists the node's entries since it started, so it means the same
// in any process, and rests on no hash of the node. Each is headed by a key for the list so far.
type journal struct {
	*runner
	shelf *shelf
}

const spareMachines = 256

func newJournal(r *runner) *journal { return &journal{r, newShelf(r.spec.Nodes + spareMachines)} }

func keyOfJournal(entries []value.Value) key {
	if len(entries) == 0 {
		return key{}
	}
	return keyIn(entries[len(entries)-1])
}

// pageAfter is an entry as it stands in a list, after those with a key.
func pageAfter(before key, e entry) value.Value {
	page := e.appendTo(before[:])
	k := xxh3.Hash128(page).Bytes()
	copy(page, k[:])
	return value.Text(string(page))
}

func (j *journal) forgets() bool { return j.mode == Forgetful || j.mode == direct }

func (j *journal) node(handle value.Value) any { return j.machine(handle.Items()).node }

func (*journal) vet(value.Value, string) {}

// machine catches up from the nearest earlier one on the shelf, so following a peer takes one step for each of its own.
func (j *journal) machine(entries []value.Value) *machine {
	if m := j.shelf.get(keyOfJournal(entries), 1); m != nil {
		return m
	}
	m, known := &machine{}, len(entries)-1
	for ; known > 0; known-- {
		if j.shelf.get(keyOfJournal(entries[:known]), 1) != nil {
			m = j.fresh(entries[:known])
			break
		}
	}
	if len(entries) == 0 {
		j.fail(errDamaged)
	}
	for i := known; i < len(entries); i++ {
		page := textOf(entries[i])
		e, err := j.readEntry([]byte(page[min(len(page), len(key{})):]))
		if err != nil || e.isStart() != (i == 0) || !value.Equal(pageAfter(keyOfJournal(entries[:i]), e), entries[i]) {
			j.fail(errDamaged)
		}
		if done := j.catchUp(m, e); done.fault != nil || !slices.Equal(done.picks, e.picks) {
			j.undetermined(e.event, "its choices, or how it ends: "+done.ending())
		}
	}
	m.rebuilt = true
	j.shelf.put(keyOfJournal(entries), m, 1)
	return m
}

// fresh is a machine that may be changed.
func (j *journal) fresh(entries []value.Value) *machine {
	m := j.machine(entries)
	if j.spec.Copy != nil && !j.forgets() {
		return j.copy(m)
	}
	return j.shelf.take(keyOfJournal(entries), 1)
}

func (j *journal) step(f model.Frame, from value.Value, e event) *outcome {
	m := &machine{}
	if e.isStart() {
		from = value.Of()
	} else {
		if before := j.machine(from.Items()); before.rebuilt && j.mode == Guarded {
			before.rebuilt = false
			j.compareWithVars(e.self, before, f.Vars())
		}
		m = j.fresh(from.Items())
	}
	o := &outcome{effects: j.run(m, e, func(_ int, q question) int { return ask(f, q) })}
	if o.fault != nil && j.forgets() {
		j.fail(fmt.Errorf("%s fails with %s", j.describe(e), o.fault))
	}
	if o.fault != nil {
		return o
	}
	page := pageAfter(keyOfJournal(from.Items()), entry{e, o.picks})
	if j.forgets() {
		from = value.Of()
	}
	j.shelf.put(keyIn(page), m, 1)
	o.handle, o.saved, o.shown = f.Append(from, page), m.saved, j.show(m.node)
	return o
}

func (j *journal) compareWithVars(self int, m *machine, vars []value.Value) {
	for i, now := range j.show(m.node) {
		if v := j.shown[i]; !value.Equal(now, vars[v.Index]) {
			j.failWith(j.Model.Agents[self].Name+" is not deterministic: made again from its events, it differs", "a check says which handler is at fault",
				[]string{differing(v.Name, j.Model.Format(v.Type, vars[v.Index]), j.Model.Format(v.Type, now))})
		}
	}
}

// journalOf is the handle that a journal would have for a state of a search.
func journalOf(s *state) value.Value {
	var entries []value.Value
	for _, earlier := range s.lineage() {
		entries = append(entries, pageAfter(keyOfJournal(entries), earlier.entry))
	}
	return value.Of(entries...)
}

// Spell gives a run that starts at a snapshot of a simulation the handles that a replay can read.
func (p *Program) Spell(run *trace.Trace) {
	for _, part := range run.Start.Parts {
		for i, change := range part.Changes {
			if change.Var == p.handle.Name {
				handle, _ := p.Model.Parse(p.handle.Type, change.New) // the model has just written it
				part.Changes[i].New = p.Model.Format(p.handle.Type, journalOf(p.keeper.(*catalogue).stateOf(handle)))
			}
		}
	}
}
