package synod_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/synod/synod"
	"github.com/synod/synod/examples/election"
	"github.com/synod/synod/node"
)

// automaton is a node that is a table, so that it can also be written as a model.
type automaton struct {
	rules *rules `synod:"-"`
	state int
	kept  int
	fuel  int
}

// rules has what to do in each state: on each of two messages, and then on the timer.
type rules [3][3]struct{ next, other, send, to int }

func (a *automaton) Start(env node.Env[int], restarted bool) {
	env.Load("kept", &a.kept)
	env.Save("kept", a.kept)
	if !restarted {
		a.fuel = 1
		env.StartTimer("tick")
	}
}

func (a *automaton) Receive(env node.Env[int], _, m int) { a.follow(env, m) }
func (a *automaton) Timeout(env node.Env[int], _ string) { a.follow(env, 2) }

func (a *automaton) follow(env node.Env[int], event int) {
	rule := a.rules[a.state][event]
	a.kept, a.state = a.state, []int{rule.next, rule.other}[env.Choose("next", 2)]
	if env.Save("kept", a.kept); a.fuel > 0 && rule.send < 2 {
		a.fuel--
		env.Send(rule.to, rule.send)
	}
}

func (r *rules) asModel(network synod.Network, faults string, bad int) string {
	var cases strings.Builder
	for state, row := range r {
		for event, rule := range row {
			fmt.Fprintf(&cases, "if kept == %d and event == %d {\nstate = any {%d, %d}\nif fuel > 0 and %d < 2 { fuel -= 1; send M{%[5]d} to Node[%d] }\n}\n",
				state, event, rule.next, rule.other, rule.send, rule.to)
		}
	}
	return fmt.Sprintf(`network %s
faults %s
message M { n: int }
role Node[i in 0..2] {
	var state = 0
	durable var kept = 0
	var fuel = 1
	var ticking = true
	proc follow(event: int) {
		kept = state
		%s
	}
	on M m { follow(m.n) }
	action tick when ticking { ticking = false; follow(2) }
	on restart { fuel = 0; ticking = false }
}
invariant varied: not all n in Node: n.state == 2 and n.kept == %d
`, network, faults, &cases, bad)
}

func TestGoNodesHaveTheStatesAndTracesOfTheSameModel(t *testing.T) {
	faults := []synod.Fault{"", synod.Crash, synod.AtomicCrash, synod.SendOmission, synod.ReceiveOmission, synod.GeneralOmission, synod.Restart}
	violations := 0
	for seed := range 28 {
		random, r := rand.New(rand.NewPCG(1, uint64(seed))), new(rules)
		for i := range 9 {
			rule := &r[i/3][i%3]
			rule.next, rule.other, rule.send, rule.to = random.IntN(3), random.IntN(3), random.IntN(3), random.IntN(3)
		}
		network, fault, bad := []synod.Network{synod.Reliable, synod.FIFO, synod.Lossy, synod.Unreliable}[seed%4], faults[seed%7], random.IntN(3)
		system := &synod.System[*automaton, int]{
			Nodes: 3, New: func(int) *automaton { return &automaton{rules: r} }, Timers: []synod.Timer{{Name: "tick"}}, Network: network, NoCache: seed == 0,
			Invariants: map[string]func([]*automaton) error{"varied": func(nodes []*automaton) error {
				if slices.ContainsFunc(nodes, func(a *automaton) bool { return a.state != 2 || a.kept != bad }) {
					return nil
				}
				return errors.New("all alike")
			}},
		}
		declared := "none"
		if fault != "" {
			system.Faults, declared = map[synod.Fault]int{fault: 1}, string(fault)
		}
		if seed%3 == 1 {
			system.Copy = func(a *automaton) *automaton { return new(*a) }
		}
		path := filepath.Join(t.TempDir(), "same.synod")
		if err := os.WriteFile(path, []byte(r.asModel(network, declared, bad)), 0o644); err != nil {
			t.Fatal(err)
		}
		want := must(must(synod.Load(path, synod.Settings{}))(t).Check(t.Context(), synod.CheckOptions{NoReduction: true}))(t)
		got := must(system.Check(t.Context(), synod.CheckOptions{}))(t)
		if got.Verdict() != want.Verdict() || got.Verdict() == synod.Holds && got.States.Cmp(want.States) != 0 ||
			got.Verdict() == synod.Violated && len(got.Counterexample().Steps) != len(want.Counterexample().Steps) {
			t.Errorf("seed %d, %s, %s: the Go nodes give\n%v\nand the model\n%v", seed, network, fault, got, want)
		}
		if got.Verdict() == synod.Violated {
			violations++
		}
	}
	if violations < 3 || violations > 25 {
		t.Errorf("%d of 28 are violated, which tests one verdict too little", violations)
	}
}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func wantText(t *testing.T, text any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(text), part) {
			t.Errorf("no %q in:\n%v", part, text)
		}
	}
}

type voters = synod.System[*election.Voter, election.Message]

func newElection(forgetful bool) *voters {
	return &voters{
		Nodes: 3, New: func(int) *election.Voter { return &election.Voter{Forgetful: forgetful} },
		Timers: []synod.Timer{{Name: "election", Min: 10 * time.Millisecond, Max: 20 * time.Millisecond}},
		Faults: map[synod.Fault]int{synod.Restart: 1},
		Limits: map[string]func([]*election.Voter) bool{"first_term": func(nodes []*election.Voter) bool {
			return !slices.ContainsFunc(nodes, func(v *election.Voter) bool { return v.Term > 1 })
		}},
		Invariants: map[string]func([]*election.Voter) error{"one_leader": func(nodes []*election.Voter) error {
			for i, a := range nodes {
				if a.Leads && slices.ContainsFunc(nodes[:i], func(b *election.Voter) bool { return b.Leads && b.Term == a.Term }) {
					return fmt.Errorf("two lead term %d", a.Term)
				}
			}
			return nil
		}},
	}
}

func TestEachStrategyFindsTheForgottenVote(t *testing.T) {
	for _, strategy := range []synod.Strategy{"", synod.StrategyRandom, synod.StrategyTwins, synod.StrategyNovelty, synod.StrategyPPO, synod.StrategyPPOLSTM} {
		r := must(newElection(true).Attack(t.Context(), synod.AttackOptions{Strategy: strategy, Episodes: 20_000}))(t)
		if run := r.Counterexample(); run == nil || len(run.Steps) != 7 {
			t.Errorf("%q: want 7 steps:\n%v", strategy, r)
		}
	}
}

func TestTwinsVoteTwice(t *testing.T) {
	system := newElection(false)
	system.Faults = map[synod.Fault]int{synod.Byzantine: 1}
	wantText(t, must(system.Attack(t.Context(), synod.AttackOptions{Episodes: 5000}))(t), "two lead term 1", "Byzantine")
	_, err := system.Check(t.Context(), synod.CheckOptions{})
	wantText(t, err, "does not support Byzantine")
	_, err = system.Attack(t.Context(), synod.AttackOptions{Strategy: synod.StrategyPPO})
	wantText(t, err, "ppo is not supported")
}

func TestADepthIsNoProof(t *testing.T) {
	system := newElection(true)
	system.Depth = 6
	if r := must(system.Check(t.Context(), synod.CheckOptions{}))(t); r.Verdict() != synod.Inconclusive || !r.AtDepth || r.Depth != 6 {
		t.Error(r)
	}
	system.Depth = 7
	if r := must(system.Check(t.Context(), synod.CheckOptions{}))(t); r.Verdict() != synod.Violated {
		t.Error(r)
	}
}

// The sample has the first version of the text that messages and saved values have.
func TestASavedTraceOfGoNodesStillReplays(t *testing.T) {
	run := must(synod.LoadTrace("testdata/forgotten_vote.json"))(t)
	wantText(t, must(newElection(true).Replay(t.Context(), run))(t), "still shows the violation", "two lead term 1")
	if _, err := newElection(false).Replay(t.Context(), run); !errors.Is(err, synod.ErrImpossible) {
		t.Errorf("the mended code gives %v", err)
	}
}

func TestAWalkMakesEachCallOnce(t *testing.T) {
	system, starts, steps := newElection(true), 0, 0
	run := must(system.Check(t.Context(), synod.CheckOptions{}))(t).Counterexample()
	system.New = func(int) *election.Voter {
		starts++
		return &election.Voter{Forgetful: true}
	}
	wantText(t, system.Walk(run, func(step int) { steps = step }), "one_leader is violated: two lead term 1")
	if err := newElection(false).Walk(run, nil); !errors.Is(err, synod.ErrImpossible) {
		t.Errorf("the mended code gives %v", err)
	}
	if starts != 4 || steps != 7 {
		t.Errorf("%d starts and %d steps, want three nodes, one restart and 7 steps", starts, steps)
	}
}

type (
	// flood decides the least value that it has heard of after some rounds.
	flood struct {
		least, rounds int
		decided       bool
	}
	value struct{ n int }
)

func (f *flood) Start(env node.Env[any], _ bool) {
	f.least = env.Choose("input", 2)
	f.Timeout(env, "")
}

func (f *flood) Receive(_ node.Env[any], _ int, m any) { f.least = min(f.least, m.(value).n) }

func (f *flood) Timeout(env node.Env[any], _ string) {
	if f.decided = f.rounds == 0; !f.decided {
		f.rounds--
		env.Broadcast(value{f.least})
		env.StartTimer("round")
	}
}

func TestFloodingNeedsOneMoreRoundThanCrashes(t *testing.T) {
	for rounds, want := range map[int]synod.Verdict{1: synod.Violated, 2: synod.Holds} {
		system := &synod.System[*flood, any]{
			Nodes: 3, New: func(int) *flood { return &flood{rounds: rounds} }, Types: []any{value{}},
			Network: synod.Lockstep, Timers: []synod.Timer{{Name: "round"}}, Faults: map[synod.Fault]int{synod.Crash: 1},
			Invariants: map[string]func([]*flood) error{"agreement": func(nodes []*flood) error {
				for _, a := range nodes {
					if a.decided && slices.ContainsFunc(nodes, func(b *flood) bool { return b.decided && b.least != a.least }) {
						return errors.New("they differ")
					}
				}
				return nil
			}},
		}
		r := must(system.Check(t.Context(), synod.CheckOptions{}))(t)
		if r.Verdict() != want {
			t.Errorf("%d rounds:\n%v", rounds, r)
		}
		if run := r.Counterexample(); run != nil {
			wantText(t, system.Walk(run, nil), "they differ")
		}
	}
}

// chatter says several things in one round.
type chatter struct{ heard []int }

func (c *chatter) Receive(_ node.Env[int], _, n int) { c.heard = append(c.heard, n) }
func (*chatter) Timeout(node.Env[int], string)       {}

func (*chatter) Start(env node.Env[int], _ bool) {
	for _, n := range []int{2, 1, 1} {
		env.Broadcast(n)
	}
}

func TestARoundKeepsItsMessagesApartAndInOrder(t *testing.T) {
	system := &synod.System[*chatter, int]{
		Nodes: 2, New: func(int) *chatter { return &chatter{} }, Network: synod.Lockstep,
		Invariants: map[string]func([]*chatter) error{"silence": func(nodes []*chatter) error {
			if len(nodes[0].heard) > 0 {
				return fmt.Errorf("it hears %v", nodes[0].heard)
			}
			return nil
		}},
	}
	r := must(system.Check(t.Context(), synod.CheckOptions{}))(t)
	wantText(t, r, "it hears [2 1 1]")
	wantText(t, system.Walk(r.Counterexample(), nil), "it hears [2 1 1]")
}
