package synod_test

import (
	"errors"
	"maps"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/synod/synod"
	"github.com/synod/synod/node"
)

// puppet does what a test tells it to when it is poked, at most twice.
type puppet struct {
	pokes int
	seen  map[int]bool
	note  int64
	hook  func()
	log   []int
}

type puppets = synod.System[*puppet, string]

func (p *puppet) Start(node.Env[string], bool)          { p.seen = map[int]bool{1: true, 2: true} }
func (p *puppet) Receive(node.Env[string], int, string) {}
func (p *puppet) Timeout(node.Env[string], string)      {}

func poked(do func(*puppet, node.Env[string])) *puppets {
	return &puppets{Nodes: 2, New: func(int) *puppet { return &puppet{} }, Actions: []synod.Action[*puppet, string]{{
		Name: "poke", When: func(p *puppet) bool { return p.pokes < 2 },
		Do: func(p *puppet, env node.Env[string], _ string) {
			p.pokes++
			do(p, env)
		},
	}}}
}

func divide(a, b int) int { return a / b }

func TestAPanicIsAViolationWithItsStack(t *testing.T) {
	system := poked(func(p *puppet, _ node.Env[string]) { p.note = int64(divide(1, 2-p.pokes)) })
	r := must(system.Check(t.Context(), synod.CheckOptions{}))(t)
	if r.Verdict() != synod.Violated || len(r.Counterexample().Steps) != 2 {
		t.Fatal(r)
	}
	wantText(t, r, "integer divide by zero", "in synod_test.divide (system_errors_test.go:")

	defer func() { wantText(t, recover(), "integer divide by zero") }()
	t.Error("a walk must not recover, but gave", system.Walk(r.Counterexample(), nil))
}

func TestAnInvariantsPanicIsAViolation(t *testing.T) {
	system := poked(func(*puppet, node.Env[string]) {})
	system.Invariants = map[string]func([]*puppet) error{"fragile": func(nodes []*puppet) error {
		return []error{1: nil}[divide(1, 1-nodes[0].pokes)]
	}}
	wantText(t, must(system.Check(t.Context(), synod.CheckOptions{}))(t), "fragile is violated in 1 step", "in synod_test.divide")
}

func awaitEnd(end chan struct{}) { <-end }

func TestAHandlerThatNeverReturnsIsNamed(t *testing.T) {
	end := make(chan struct{})
	defer close(end)
	system := poked(func(*puppet, node.Env[string]) { awaitEnd(end) })
	system.Patience = 200 * time.Millisecond
	_, err := system.Check(t.Context(), synod.CheckOptions{})
	wantText(t, err, "the action poke of Node[0] has not returned", "in synod_test.awaitEnd (system_errors_test.go:")

	options := synod.RunOptions{Data: t.TempDir()}
	cluster := must(system.Run(options))(t)
	wantText(t, cluster.Do(t.Context(), 1, "poke"), "the action poke of Node[1] has not returned")
	wantText(t, cluster.Close(), "has not returned")
	if err := must(system.Run(options))(t).Close(); err != nil {
		t.Error(err)
	}
}

func TestAGuardedNodeDoesNotChangeUnseen(t *testing.T) {
	var global int64
	system := poked(func(p *puppet, _ node.Env[string]) { global++; p.note = global })
	system.Invariants = map[string]func([]*puppet) error{"once": func(nodes []*puppet) error { return []error{2: synod.ErrBlocked}[nodes[0].pokes] }}
	cluster := must(system.Run(synod.RunOptions{Guard: synod.GuardStep}))(t)
	for range 3 {
		_ = cluster.Do(t.Context(), 0, "poke") // the second is blocked, and taken back by a replay
	}
	wantText(t, cluster.Close(), "Node[0] is not deterministic", "note: 1, then")
}

func TestCodeThatCannotBeCheckedIsAnError(t *testing.T) {
	var global, flag int64
	for name, c := range map[string]struct {
		do     func(*puppet, node.Env[string])
		change func(*puppets)
		want   []string
	}{
		"a clock": {
			do:   func(p *puppet, _ node.Env[string]) { time.Sleep(time.Millisecond); p.note = time.Now().UnixNano() },
			want: []string{"the action poke of Node[0] is not deterministic", "note: "},
		},
		"a global": {
			do:   func(p *puppet, _ node.Env[string]) { global++; p.note = global },
			want: []string{"note: 1, then 2"},
		},
		"the order of a map": {
			do: func(p *puppet, env node.Env[string]) {
				for key := range p.seen {
					env.Send(0, string(rune('a'+key)))
				}
			},
			want: []string{"is not deterministic", "what it sends: string("},
		},
		"a shallow copy": {
			do:     func(p *puppet, _ node.Env[string]) { p.seen[7] = true },
			change: func(s *puppets) { s.Copy = func(p *puppet) *puppet { return new(*p) } },
			want:   []string{"System.Copy shares memory", "seen"},
		},
		"a copy that loses a field": {
			do:     func(*puppet, node.Env[string]) {},
			change: func(s *puppets) { s.Copy = func(p *puppet) *puppet { return &puppet{pokes: p.pokes} } },
			want:   []string{"System.Copy gives a node that differs", "seen"},
		},
		"a copy that shares room to append": {
			do: func(p *puppet, _ node.Env[string]) { p.log = append(slices.Grow(p.log, 4), 1) },
			change: func(s *puppets) {
				s.Copy = func(p *puppet) *puppet { return &puppet{pokes: p.pokes, seen: maps.Clone(p.seen), log: p.log} }
			},
			want: []string{"System.Copy shares memory", "log: one array"},
		},
		"a global that another node sets": {
			do: func(p *puppet, env node.Env[string]) {
				if env.Self() == 0 {
					p.note = flag
				} else if p.pokes == 2 {
					flag = 1
				}
			},
			want: []string{"poke of Node[0] is not deterministic", "note: 0, then 1"},
		},
		"an invariant that changes a node": {
			do: func(p *puppet, _ node.Env[string]) { p.log = append(p.log, -p.pokes) },
			change: func(s *puppets) {
				s.Invariants = map[string]func([]*puppet) error{"sorting": func(nodes []*puppet) error {
					if slices.Sort(nodes[0].log); len(nodes[0].log) > 100 {
						return errors.New("the log is too long")
					}
					return nil
				}}
			},
			want: []string{"the invariant sorting changes Node[0]", "log[0]: -1, then -2"},
		},
		"an ended goroutine": {do: func(*puppet, node.Env[string]) { runtime.Goexit() }, want: []string{"poke of Node[0] ended its goroutine"}},
		"an unknown timer":   {do: func(_ *puppet, env node.Env[string]) { env.StartTimer("x") }, want: []string{`"x", which System.Timers lacks`}},
		"an error that the code recovers from": {
			do: func(_ *puppet, env node.Env[string]) {
				defer func() { _ = recover() }()
				env.Save("f", divide)
			},
			want: []string{`cannot save "f"`},
		},
		"no nodes":           {change: func(s *puppets) { s.Nodes = 0 }, want: []string{"System.Nodes is 0"}},
		"no New":             {change: func(s *puppets) { s.New = nil }, want: []string{"System.New is nil"}},
		"an unknown network": {change: func(s *puppets) { s.Network = "udp" }, want: []string{`"udp"`}},
		"too many crashes":   {change: func(s *puppets) { s.Faults = map[synod.Fault]int{synod.Crash: 2} }, want: []string{"some node must stay correct"}},
		"actions in rounds":  {change: func(s *puppets) { s.Network = synod.Lockstep }, want: []string{"not supported on a lock-step network"}},
		"a nil invariant": {
			change: func(s *puppets) { s.Invariants = map[string]func([]*puppet) error{"x": nil} }, want: []string{"System.Invariants has nil for x"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			system := poked(c.do)
			if c.change != nil {
				c.change(system)
			}
			_, err := system.Check(t.Context(), synod.CheckOptions{})
			wantText(t, err, c.want...)
		})
	}
}

func TestSendingToNodesInTheOrderOfAMapIsAllowed(t *testing.T) {
	system := poked(func(p *puppet, env node.Env[string]) {
		for key := range p.seen {
			env.Send(key-1, "hello")
		}
	})
	if r := must(system.Check(t.Context(), synod.CheckOptions{}))(t); r.Verdict() != synod.Holds {
		t.Error(r)
	}
}

func TestAClosureIsWarnedOf(t *testing.T) {
	system := poked(func(p *puppet, _ node.Env[string]) { p.hook = func() { p.note++ } })
	system.Ignore = []string{"puppet.hoook"}
	wantText(t, must(system.Check(t.Context(), synod.CheckOptions{}))(t).Warnings, "puppet.hook holds a closure", "Ignore has puppet.hoook")
}
