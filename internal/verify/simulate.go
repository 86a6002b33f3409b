package verify

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/synod/synod/internal/budget"
	"github.com/synod/synod/internal/live/guard"
	"github.com/synod/synod/internal/model"
	"github.com/synod/synod/internal/result"
	"github.com/synod/synod/internal/system"
	"github.com/synod/synod/internal/trace"
)

// SimulateOptions say which random runs to make.
type SimulateOptions struct {
	Budget
	Properties []string
	Runs       int
	Steps      int // in a run; 0 is DefaultSteps
	Seed       uint64
	Workers    int
	Progress   func(result.Progress)

	// These are for runs of live nodes.
	Guard     guard.Options // an empty level is off
	Calm      bool          // no loss, partition or fault
	FrameLoss float64       // the share of the guard's own frames that are lost besides
}

// DefaultSteps is the length of a random run that does not end by itself.
func DefaultSteps(m *model.Model) int { return 60 + 40*len(m.Agents) }

// A system numbers all that it meets, so a long simulation starts a new one after this many steps.
const stepsForOneSystem = 1 << 16

// Simulate makes random runs, which ignore the model's limits. They are runs of live nodes on a simulated network, if the
// model can have those, and else walks through its states.
func Simulate(ctx context.Context, m *model.Model, options SimulateOptions) (*result.Simulation, error) {
	properties, err := choose(m, options.Properties, hasVerdict)
	if err != nil {
		return nil, err
	}
	supported, refused := sift(m, properties, system.Unsupported(m, false), false)
	supported, epistemic := setAside(supported)
	s := &simulation{SimulateOptions: options, model: m, properties: supported, settled: map[string]result.Result{}}
	s.answer = result.Simulation{Reached: map[string]int{}, Objectives: map[string]float64{}, Results: inSourceOrder(m, append(refused, epistemic...)), Warnings: m.Warnings}
	s.Steps, s.Guard.Level = cmp.Or(s.Steps, DefaultSteps(m)), cmp.Or(s.Guard.Level, guard.Off)
	if construct := notLive(m); construct != "" && (s.Guard.Level != guard.Off || s.Calm) {
		return nil, fmt.Errorf("%s: --guard and --calm are not supported for a model with %s", m.File.Name, construct)
	}
	if construct := system.Unsupported(m, false); construct != "" {
		s.answer.Stopped = "no engine supports " + construct
		return &s.answer, nil
	}
	s.meter = options.start(ctx)
	defer s.meter.Close()
	var stop func()
	s.Progress, stop = paced(s.Progress, result.Progress{Stage: "simulating"})
	defer stop()
	makeRuns := s.rehearse
	if notLive(m) != "" {
		makeRuns = s.wander
	}
	if stopped := budget.Run(func() { err = makeRuns() }); stopped != nil {
		s.answer.Stopped = stopped.Error()
	}
	if err != nil {
		return nil, err
	}
	for _, property := range supported {
		if !s.knows(property.Name) {
			s.answer.Results = append(s.answer.Results, resultFor(property, result.Inconclusive, unsettledBy[property.Kind]))
		}
		if property.Kind == model.Reachable {
			s.answer.Reached[property.Name] += 0
		}
	}
	for _, r := range s.settled {
		s.answer.Results = append(s.answer.Results, r)
	}
	s.answer.Results = inSourceOrder(m, s.answer.Results)
	return &s.answer, nil
}

var unsettledBy = map[model.PropertyKind]string{
	model.Invariant: "no run broke it", model.Reachable: "no run got there",
	model.Eventually: noRunStopped, model.LeadsTo: noRunStopped,
}

const noRunStopped = "no run got stuck before the goal; only a check finds endless loops"

type simulation struct {
	SimulateOptions
	model      *model.Model
	meter      *budget.Meter
	properties []*model.Property
	answer     result.Simulation
	settled    map[string]result.Result // by the first run that did
}

func (s *simulation) knows(name string) bool {
	_, isSettled := s.settled[name]
	return isSettled
}

func (s *simulation) countRun() {
	if s.answer.Runs++; s.Progress != nil {
		s.Progress(result.Progress{Stage: "simulating", Runs: s.answer.Runs})
	}
}

func (s *simulation) wander() error {
	for s.answer.Runs < s.Runs {
		j := newJudge(s.model, s.meter, s.properties)
		for steps := 0; steps < stepsForOneSystem && s.answer.Runs < s.Runs; steps += len(j.played) {
			random := rand.New(rand.NewPCG(s.Seed, uint64(s.answer.Runs)))
			s.conclude(j, random, j.wander(random, s.Steps))
			s.countRun()
		}
	}
	return nil
}

// conclude counts the run that a judge has made.
func (s *simulation) conclude(j *judge, random *rand.Rand, ending string) {
	var run *trace.Trace
	if s.Runs == 1 {
		run = j.whole()
	}
	if j.loop != nil && slices.ContainsFunc(s.properties, (*model.Property).IsLiveness) {
		j.idle(random)
	}
	if s.tally(j); run != nil {
		s.answer.Run, s.answer.Ending = run, ending
	}
}

// Why a run ended.
const (
	outOfSteps  = "it has all the steps that --steps allows"
	modelFaults = "the model faults"
)

// wander makes a random run, and says why it ended.
func (j *judge) wander(random *rand.Rand, steps int) string {
	j.reset()
	for j.StartAtRandom(random); j.record(); {
		if len(j.played) > steps {
			return outOfSteps
		}
		if !j.Wander(random) {
			j.loop = new(len(j.played) - 1)
			return "no step can change anything"
		}
	}
	return modelFaults
}

// idle takes the steps that change nothing, since a run that has stopped is fair only if it does.
func (j *judge) idle(random *rand.Rand) {
	j.Idle(random, func() bool { return slices.Equal(j.State, j.states[*j.loop]) && j.record() })
}

func (s *simulation) tally(j *judge) {
	violates := false
	settle := func(name string, tell func() result.Result) {
		if !s.knows(name) {
			s.settled[name] = tell()
		}
	}
	for _, seen := range j.sightings() {
		if seen.property.Kind == model.Reachable {
			s.answer.Reached[seen.property.Name]++
		} else {
			violates = true
		}
		settle(seen.property.Name, func() result.Result { return j.resultOf(seen) })
	}
	for _, property := range j.properties {
		if !property.IsLiveness() || j.loop == nil {
			continue
		}
		if d, found := j.neglected(property); found {
			violates = true
			settle(property.Name, func() result.Result { return j.resultOfDebt(property, d) })
		}
	}
	if j.faults() {
		violates = true
		settle(result.FaultName, j.faultResult)
	}
	if violates {
		s.answer.Violations++
	}
}

// GuardLevels lists the names that a guard's level can have.
func GuardLevels() []string {
	return []string{string(guard.Off), string(guard.Step), string(guard.Steer)}
}
