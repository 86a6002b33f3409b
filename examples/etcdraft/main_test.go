package main

import (
	"runtime/debug"
	"strings"
	"testing"

	"github.com/synod/synod"
)

func TestOnlyTheOlderRaftServesAStaleRead(t *testing.T) {
	system := newSystem()
	system.Depth = 12
	report, err := system.Check(t.Context(), synod.CheckOptions{})
	if err != nil {
		t.Fatal(err)
	}
	info, _ := debug.ReadBuildInfo()
	if run := report.Counterexample(); strings.Contains(info.String(), "go.etcd.io/raft/v3\tv3.6.0") {
		if run == nil || len(run.Steps) != 12 {
			t.Errorf("want a stale read in 12 steps:\n%v", report)
		}
	} else if !report.AtDepth || report.Depth != 12 {
		t.Errorf("want no violation in 12 steps:\n%v", report)
	}
	if len(report.Warnings) > 0 {
		t.Error(report.Warnings)
	}
}
