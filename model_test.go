package synod_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/synod/synod"
)

const paxosFile = "examples/paxos.synod"

var withoutPromise = synod.Settings{Without: []string{"keep_promise"}}

func loadFile(t *testing.T, path string, s synod.Settings) *synod.Model {
	t.Helper()
	m, err := synod.Load(path, s)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func checkFile(t *testing.T, path string, s synod.Settings) *synod.Report {
	t.Helper()
	r, err := loadFile(t, path, s).Check(t.Context(), synod.CheckOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func tempFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func errorOf[T any](_ T, err error) error { return err }

const lateTck = `system:s
event:go
process:P
clock:1:x
location:P:a{initial:}
location:P:b{labels:late}
edge:P:a:b:go{provided:x>=2}
`

const lateImi = `var x : clock; p : parameter;
automaton P
actions: go;
loc a: invariant x <= p
	when x >= 2 sync go goto b;
loc b: invariant True
end
init := { discrete = loc[P] := a; continuous = x = 0 & p >= 0; }
end
`

func TestTheFormatsOfOtherToolsAreCheckedAndReplayed(t *testing.T) {
	for path, s := range map[string]synod.Settings{
		"examples/tunnel.ispl":           {},
		tempFile(t, "late.tck", lateTck): {Labels: []string{"late"}},
		tempFile(t, "late.imi", lateImi): {PropertyFile: tempFile(t, "late.imiprop", "property := #synth AGnot(loc[P] = b);")},
	} {
		t.Run(filepath.Ext(path), func(t *testing.T) {
			m, r := loadFile(t, path, s), checkFile(t, path, s)
			if r.Verdict() != synod.Violated || r.States.Sign() <= 0 {
				t.Fatalf("got\n%s", r)
			}
			if again, err := m.Replay(t.Context(), r.Counterexample()); err != nil || again.Verdict() != synod.Violated {
				t.Errorf("the replay gave %v\n%s", err, again)
			}
			for _, err := range []error{errorOf(m.Attack(t.Context(), synod.AttackOptions{})), errorOf(m.Simulate(t.Context(), synod.SimulateOptions{}))} {
				if err == nil || !strings.Contains(err.Error(), "takes only a .synod model") {
					t.Errorf("got %v", err)
				}
			}
		})
	}
	if r := checkFile(t, "examples/sba/floodset.mck", synod.Settings{}); len(r.Results) == 0 || !r.Complete {
		t.Errorf("got\n%s", r)
	}
}

func TestLoadSaysWhatIsWrongAndWhere(t *testing.T) {
	for _, c := range []struct {
		path     string
		settings synod.Settings
		want     string
	}{
		{tempFile(t, "bad.synod", "role R {\n\tvar x = nope\n}\n"), synod.Settings{}, "bad.synod:2:10: "},
		{tempFile(t, "bad.ispl", "Agent ?"), synod.Settings{}, "bad.ispl:1:7: "},
		{tempFile(t, "quoted.synod", "role R { ? } // -D stays\n"), synod.Settings{}, "// -D stays"},
		{"examples", synod.Settings{}, "it is a directory"},
		{paxosFile, synod.Settings{Defines: map[string]string{"Nope": "1"}}, "Settings.Defines Nope: "},
		{paxosFile, synod.Settings{Without: []string{"nope"}}, "Settings.Without nope: "},
		{paxosFile, synod.Settings{Network: "nope"}, "Settings.Network:1:1: "},
		{paxosFile, synod.Settings{Labels: []string{"a"}}, "Settings.Labels is for .tck files"},
		{paxosFile, synod.Settings{PropertyFile: "a.imiprop"}, "Settings.PropertyFile is for .imi files"},
	} {
		if m, err := synod.Load(c.path, c.settings); m != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	if _, err := synod.Load("missing.synod", synod.Settings{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestWorkThatIsCutShortIsInconclusive(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	m := loadFile(t, paxosFile, synod.Settings{})
	for name, ask := range map[string]func() (*synod.Report, error){
		"Check":    func() (*synod.Report, error) { return m.Check(ctx, synod.CheckOptions{}) },
		"Attack":   func() (*synod.Report, error) { return m.Attack(ctx, synod.AttackOptions{}) },
		"Simulate": func() (*synod.Report, error) { return m.Simulate(ctx, synod.SimulateOptions{Runs: 1e9}) },
		"Synth": func() (*synod.Report, error) {
			return loadFile(t, "examples/sba/floodset.synod", synod.Settings{}).Synth(ctx, synod.CheckOptions{})
		},
		"Timeout": func() (*synod.Report, error) {
			return m.Check(t.Context(), synod.CheckOptions{Budget: synod.Budget{Timeout: time.Nanosecond}})
		},
		"Memory": func() (*synod.Report, error) {
			return m.Check(t.Context(), synod.CheckOptions{Budget: synod.Budget{Memory: 1}})
		},
	} {
		if r, err := ask(); err != nil || r.Verdict() != synod.Inconclusive || r.Stopped == "" {
			t.Errorf("%s: got %v\n%s", name, err, r)
		}
	}
}

func TestSynthGivesTheRuleOfAWhen(t *testing.T) {
	m := loadFile(t, "examples/sba/floodset.synod", synod.Settings{})
	r, err := m.Synth(t.Context(), synod.CheckOptions{Properties: []string{"can_decide"}})
	if err != nil || r.Verdict() != synod.Holds || r.Results[0].Condition != "round >= 2" {
		t.Errorf("got %v\n%s", err, r)
	}
}

func TestAModelAnswersSeveralQuestionsAtOnce(t *testing.T) {
	for _, path := range []string{"examples/twophase.synod", "examples/fischer.synod", "examples/tunnel.ispl"} {
		m, want := loadFile(t, path, synod.Settings{}), checkFile(t, path, synod.Settings{})
		var group sync.WaitGroup
		for range 3 {
			group.Go(func() {
				if r, err := m.Check(t.Context(), synod.CheckOptions{}); err != nil || r.Verdict() != want.Verdict() || r.States.Cmp(want.States) != 0 {
					t.Errorf("%s: got %v\n%s", path, err, r)
				}
			})
		}
		group.Wait()
	}
}

func TestEmptyValuesGiveErrors(t *testing.T) {
	ctx, empty := t.Context(), new(synod.Model)
	for i, err := range []error{
		errorOf(empty.Check(ctx, synod.CheckOptions{})),
		errorOf(empty.Synth(ctx, synod.CheckOptions{})),
		errorOf(empty.Attack(ctx, synod.AttackOptions{})),
		errorOf(empty.Simulate(ctx, synod.SimulateOptions{})),
		errorOf(loadFile(t, paxosFile, synod.Settings{}).Replay(ctx, nil)),
		new(synod.Trace).Save(filepath.Join(t.TempDir(), "run.json")),
		new(synod.Report).WriteHTML(new(strings.Builder)),
	} {
		if err == nil || !strings.Contains(err.Error(), "is empty") {
			t.Errorf("%d: got %v", i, err)
		}
	}
}
