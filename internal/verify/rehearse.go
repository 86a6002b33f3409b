package verify

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"runtime"

	"github.com/synod/synod/internal/live/node"
	"github.com/synod/synod/internal/live/program"
	"github.com/synod/synod/internal/live/sim"
	"github.com/synod/synod/internal/model"
	"github.com/synod/synod/internal/result"
	"github.com/synod/synod/internal/trace"
)

// notLive says why a model's runs are not those of live nodes on a simulated network, or is empty.
func notLive(m *model.Model) string {
	switch {
	case len(m.Shared) > 0:
		return "shared variables"
	case m.Network.Kind == model.Lockstep:
		return "lock-step rounds"
	case m.IsBetrayed():
		return "byzantine faults"
	}
	return ""
}

// The states in a round of prediction are fewer than in a live run, since a simulation makes thousands of runs.
const simulatedHorizon = 100

// rehearsal is a simulation of live nodes.
type rehearsal struct {
	*simulation
	simulators []*sim.Simulator
	judges     []*judge // by whether the run is reordered
	watched    []*model.Property
	// Some properties need the network, or the end of the run. If there is one, every run is made again by a judge.
	judgesAll bool
}

func (s *simulation) rehearse() error {
	options := s.Guard
	options.Horizon = cmp.Or(options.Horizon, simulatedHorizon)
	plan, err := node.NewPlan(s.model, s.meter, options)
	if err != nil {
		return err
	}
	r := &rehearsal{simulation: s, judgesAll: s.Runs == 1}
	var watches []*program.Watch
	for _, property := range s.properties {
		if property.IsLiveness() {
			r.judgesAll = true
		} else if w := plan.NewWatch(property); w.Unseen != "" {
			r.judgesAll = true
		} else {
			watches, r.watched = append(watches, w), append(r.watched, property)
		}
	}
	runs := sim.New(plan, s.meter, watches, sim.Options{Steps: s.Steps, Seed: s.Seed, Calm: s.Calm, FrameLoss: s.FrameLoss})
	for range min(cmp.Or(s.Workers, runtime.GOMAXPROCS(0)), s.Runs) {
		r.simulators = append(r.simulators, runs.NewSimulator())
	}
	if plan.Guard != nil {
		s.answer.Guard = &result.Guarding{Level: string(options.Level), Limitations: append([]string{}, plan.Guard.Limitations...), Unfiltered: plan.Guard.Unfiltered}
	}
	for batch := len(r.simulators); s.answer.Runs < s.Runs; batch = min(2*batch, 256) {
		first := s.answer.Runs
		runs := make([]*sim.Result, min(batch, s.Runs-first))
		s.meter.Share(len(r.simulators), len(runs), func(worker, i int) { runs[i] = r.simulators[worker].Run(first+i, r.judgesAll) })
		r.judges = make([]*judge, 2)
		for _, run := range runs {
			if err := r.count(run); err != nil {
				return err
			}
			s.countRun()
		}
	}
	return nil
}

func (r *rehearsal) count(run *sim.Result) error {
	answer := &r.answer
	isNews := run.Faults && !r.knows(result.FaultName)
	for i, property := range r.watched {
		isNews = isNews || run.Settled[i] && !r.knows(property.Name)
	}
	isLogged := answer.Guard != nil && answer.Guard.Log == nil && (r.Runs == 1 || run.Guard.Interventions() > 0)
	if run.Run == nil && (isNews || isLogged) {
		run = r.simulators[0].Run(answer.Runs, true)
	}
	answer.Messages += run.Messages
	for i, objective := range r.model.Objectives {
		answer.Objectives[objective.Name] += (float64(run.Objectives[i]) - answer.Objectives[objective.Name]) / float64(answer.Runs+1)
	}
	if g := answer.Guard; g != nil {
		g.Add(run.Guard)
		g.Intervened, g.Foresaw = g.Intervened+min(1, run.Guard.Interventions()), g.Foresaw+min(1, run.Guard.Predicted)
		for i := 0; isLogged && i < min(len(run.Notes), mostNotes); i++ {
			note := run.Notes[i]
			g.Log = append(g.Log, note.Tell(r.model.Agents[note.Agent].Name, note.At))
		}
	}
	if r.judgesAll || isNews {
		return r.judge(run)
	}
	violates := run.Faults
	for i, property := range r.watched {
		if run.Settled[i] && property.Kind == model.Reachable {
			answer.Reached[property.Name]++
		}
		violates = violates || run.Settled[i] && property.Kind == model.Invariant
	}
	if violates {
		answer.Violations++
	}
	return nil
}

const mostNotes = 100

// judge makes a run again on the plain semantics, which counts it and explains it.
func (r *rehearsal) judge(run *sim.Result) (err error) {
	for i, reordered := range []bool{false, true} {
		if run.Run.Reordered = reordered; r.judges[i] == nil {
			r.judges[i] = newJudge(modelFor(r.model, run.Run), r.meter, r.properties)
		}
		j := r.judges[i]
		if err = j.follow(run.Run); err != nil {
			continue
		}
		ending := outOfSteps
		if run.Faults {
			ending = modelFaults
		} else if run.Quiet {
			ending, j.loop = "nothing changes any more", new(len(j.played)-1)
		}
		r.conclude(j, rand.New(rand.NewPCG(r.Seed, 0)), ending)
		return nil
	}
	return fmt.Errorf("%w: simulated run %d is not one of the model: %w", errBug, r.answer.Runs+1, err)
}

// modelFor is the model on a network that allows a run.
func modelFor(m *model.Model, run *trace.Trace) *model.Model {
	if !run.Reordered || m.Network.Kind != model.FIFO {
		return m
	}
	relaxed := *m
	relaxed.Network.Kind = model.Reliable
	return &relaxed
}
