//go:build unix

package dispatch

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
)

func TestASweepWaitsForAWorkerAndRunsOnlyTheWantedCells(t *testing.T) {
	f := newFixture(t, nil)
	client := f.sweep(4, 0, 2, 2, maxCells-1)
	client.awaitText(&client.stdout, "No worker polls")
	must(t, client.Process.Signal(os.Interrupt))
	f.worker(2)
	f.wantAnswers(client, 0, 2, 4, maxCells-1)
	f.wantRuns(1, 0, 1, 0, 1)
}

func TestAKilledClientAttachesToItsRunningSweep(t *testing.T) {
	f := newFixture(t, map[int]behaviour{3: held})
	f.worker(2)
	first := f.sweep(upTo(4)...)
	first.awaitText(&first.stdout, `"result"`)
	f.awaitRun(3, 1)
	first.kill()

	second := f.sweep(1, 2, 3, 4)
	second.awaitText(&second.stdout, "Attached")
	f.release()
	f.wantAnswers(second, 1, 2, 3, 4)
	f.wantRuns(1, 1, 1, 1, 1)
}

func TestASweepOutlivesItsParentAndIsReadWithoutAWorker(t *testing.T) {
	f := newFixture(t, map[int]behaviour{1: held})
	worker := f.worker(2)
	first := f.sweep(0, 1, 2)
	f.awaitRun(1, 1)
	first.stdin.Close()
	first.wantExit(0)
	f.release()
	eventually(t, "the end of the sweep", func() bool { return f.status() == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED })
	worker.kill()
	f.wantAnswers(f.sweep(0, 1, 2), 0, 1, 2)
	f.wantRuns(1, 1, 1)
}

func TestALaterCallRepeatsFailuresAndAFreshOneEverything(t *testing.T) {
	f := newFixture(t, map[int]behaviour{1: garbled})
	f.worker(2)
	for _, step := range []struct {
		fresh bool
		runs  []int
	}{{false, []int{1, 1}}, {true, []int{2, 2}}, {false, []int{2, 3}}} {
		if replies := f.submit(upTo(2), step.fresh).replies(); replies[0].Result == nil || replies[1].Failure == "" {
			t.Errorf("got %v", replies)
		}
		f.wantRuns(step.runs...)
		eventually(t, "the end of the sweep", func() bool { return f.status() == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED })
	}
}

func TestALaterCallRepeatsAProvisionalResult(t *testing.T) {
	f := newFixture(t, map[int]behaviour{1: cramped})
	f.worker(2)
	for runs := 1; runs <= 2; runs++ {
		f.wantAnswers(f.sweep(0, 1), 0, 1)
		f.wantRuns(1, runs)
		eventually(t, "the end of the sweep", func() bool { return f.status() == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED })
	}
}

func TestAFreshSweepTakesThePlaceOfARunningOne(t *testing.T) {
	f := newFixture(t, map[int]behaviour{0: held})
	f.worker(2)
	first := f.sweep(0)
	old := f.awaitRun(0, 1)
	second := f.submit([]int{0}, true)
	first.awaitText(&first.stdout, "stopped from elsewhere")
	f.wantAnswers(first)
	awaitDeath(t, old)
	f.release()
	f.wantAnswers(second, 0)
	f.wantRuns(2)
}

func TestTwoClientsShareOneSweep(t *testing.T) {
	f := newFixture(t, nil)
	clients := []*process{f.sweep(upTo(3)...), f.sweep(upTo(3)...)}
	f.worker(2)
	for _, client := range clients {
		f.wantAnswers(client, upTo(3)...)
	}
	f.wantRuns(1, 1, 1)
}

func TestCancellingEndsTheRunningCells(t *testing.T) {
	f := newFixture(t, map[int]behaviour{1: held, 2: deaf})
	f.worker(3)
	client := f.sweep(0, 1, 2)
	client.awaitText(&client.stdout, `"result"`)
	running := []int{f.awaitRun(1, 1), f.awaitRun(2, 1)}
	fmt.Fprintln(client.stdin, "cancel")
	client.stdin.Close()
	f.wantAnswers(client, 0)
	if got := f.status(); got != enums.WORKFLOW_EXECUTION_STATUS_CANCELED && got != enums.WORKFLOW_EXECUTION_STATUS_TERMINATED {
		t.Errorf("the workflow is %s", got)
	}
	for _, pid := range running {
		awaitDeath(t, pid)
	}
	f.release()
	f.wantAnswers(f.sweep(0, 1), 0, 1)
	f.wantRuns(1, 2, 1)
}

func TestCancellingNeedsNoWorker(t *testing.T) {
	f := newFixture(t, nil)
	client := f.sweep(0)
	client.awaitText(&client.stdout, f.workflowID())
	_ = client.Process.Signal(syscall.SIGTERM) // as its parent's whole group may get
	fmt.Fprintln(client.stdin, "cancel")
	f.wantAnswers(client)
	if got := f.status(); got != enums.WORKFLOW_EXECUTION_STATUS_TERMINATED {
		t.Errorf("the workflow is %s", got)
	}
}

func TestALargeJobAndLargeResultsTravelInPieces(t *testing.T) {
	f := newFixture(t, nil)
	f.job.Model = noise(5 << 20)
	f.job.Noise = map[int]int{1: maxInline + 1, 2: 5 << 20}
	f.worker(2)
	f.wantAnswers(f.sweep(upTo(3)...), upTo(3)...)
	f.wantAnswers(f.sweep(upTo(3)...), upTo(3)...)
	f.wantRuns(1, 1, 1)
}

func TestWhatCannotTravelIsRefusedOnce(t *testing.T) {
	f := newFixture(t, nil)
	f.job.Noise = map[int]int{0: maxParcel + 1}
	f.worker(1)
	if got := f.sweep(0).replies()[0].Failure; !strings.Contains(got, "at most 24 MiB can travel") {
		t.Errorf("the cell failed with %q", got)
	}
	f.wantRuns(1)
	f.job.Model = noise(maxParcel + 1)
	f.sweep(0).wantError("the job is too large")
}

func TestTheNextClientFinishesAnUploadThatWasCutShort(t *testing.T) {
	f := newFixture(t, nil)
	f.job.Model = noise(4 * pieceSize)
	job, err := json.Marshal(f.job)
	must(t, err)
	p, err := newParcel(pack(job))
	must(t, err)
	p.pieces = p.pieces[:3]
	_, err = f.server.send(t.Context(), client.StartWorkflowOptions{ID: f.workflowID(), TaskQueue: f.queue}, sweepType, p, cellSet{1})
	must(t, err)
	f.worker(1)
	f.wantAnswers(f.sweep(0), 0)
}
