package synod_test

import (
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/synod/synod"
)

func TestASavedTraceReplays(t *testing.T) {
	r := checkFile(t, paxosFile, withoutPromise)
	found, path := r.Counterexample(), filepath.Join(t.TempDir(), "bug.json")
	if text := found.String(); !strings.Contains(text, "Why") || !strings.Contains(r.String(), text) {
		t.Errorf("the report lacks\n%s", text)
	}
	if err := found.Save(path); err != nil {
		t.Fatal(err)
	}
	saved, err := synod.LoadTrace(path)
	if err != nil || saved.String() != found.String() || !reflect.DeepEqual(saved.Steps, found.Steps) {
		t.Fatalf("got %v\n%s", err, saved)
	}
	m := loadFile(t, paxosFile, withoutPromise)
	if again, err := m.Replay(t.Context(), saved); err != nil || again.Verdict() != synod.Violated || again.Counterexample().Property != "agreement" {
		t.Errorf("got %v\n%s", err, again)
	}
	if output, code := commandOutput("replay", paxosFile, path); code != 1 {
		t.Errorf("the command exits %d:\n%s", code, output)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m.Replay(ctx, saved); !errors.Is(err, context.Canceled) || errors.Is(err, synod.ErrImpossible) {
		t.Errorf("a cancelled replay gave %v", err)
	}
}

func TestAHarmlessRunHoldsWhenReplayed(t *testing.T) {
	m := loadFile(t, paxosFile, synod.Settings{})
	r, err := m.Simulate(t.Context(), synod.SimulateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if again, err := m.Replay(t.Context(), r.Run); err != nil || again.Verdict() != synod.Holds || !strings.HasPrefix(again.Run.String(), "A run of ") {
		t.Errorf("got %v\n%s", err, again)
	}
}

func TestARunThatAFixMakesHarmlessHolds(t *testing.T) {
	run := checkFile(t, paxosFile, withoutPromise).Counterexample()
	if r, err := loadFile(t, paxosFile, synod.Settings{}).Replay(t.Context(), run); err != nil || r.Verdict() != synod.Holds {
		t.Errorf("got %v\n%s", err, r)
	}
}

func TestARunThatIsNoLongerPossibleSaysWhere(t *testing.T) {
	const twoPhase = "examples/twophase.synod"
	hasty, late := synod.Settings{Without: []string{"unanimous"}}, synod.Settings{Labels: []string{"late"}}
	for want, c := range map[string]struct {
		before *synod.Report
		after  *synod.Model
	}{
		"twophase.synod:17": {checkFile(t, twoPhase, hasty), loadFile(t, twoPhase, synod.Settings{})},
		"step 2":            {checkFile(t, tempFile(t, "a.tck", lateTck), late), loadFile(t, tempFile(t, "a.tck", strings.Replace(lateTck, ">=2", ">=9", 1)), late)},
		"the start":         {checkFile(t, "examples/tunnel.ispl", synod.Settings{}), loadFile(t, "examples/muddy_children.ispl", synod.Settings{})},
	} {
		if _, err := c.after.Replay(t.Context(), c.before.Counterexample()); !errors.Is(err, synod.ErrImpossible) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestARoundHasEachAgentsPartInItsDetails(t *testing.T) {
	r, err := loadFile(t, "examples/sba/floodset.synod", synod.Settings{}).Simulate(t.Context(), synod.SimulateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if round := r.Run.Steps[0]; round.Agent != "" || !strings.Contains(strings.ToLower(round.Event), "round 1") || len(round.Details) == 0 {
		t.Errorf("got %q", round)
	}
}

func TestLoadTraceRefusesOtherFiles(t *testing.T) {
	for _, path := range []string{paxosFile, "missing.json", tempFile(t, "empty.json", `{"format": "synod-trace", "version": 1}`)} {
		if _, err := synod.LoadTrace(path); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
