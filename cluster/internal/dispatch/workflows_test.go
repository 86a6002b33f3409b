//go:build unix

package dispatch

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

// The batches are stand-ins on a simulated clock: half of each is done at once, and the rest takes a day.
func TestASweepGoesPastSlowBatchesButBoundsThoseThatAreOpen(t *testing.T) {
	t.Parallel()
	const cells = (openBatches+20)*batchSize + 1
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment().SetTestTimeout(patience).SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: patience})
	var given []int
	var busy, open, mostBusy, mostOpen int
	env.RegisterWorkflowWithOptions(func(ctx workflow.Context, _ execution, batch []int) error {
		given, busy, open = append(given, batch...), busy+1, open+1
		mostBusy, mostOpen = max(mostBusy, busy), max(mostOpen, open)
		defer func() { open-- }()
		if err := workflow.Sleep(ctx, time.Second); err != nil {
			return err
		}
		busy--
		env.SignalWorkflow(halfwaySignal, nil)
		return workflow.Sleep(ctx, 24*time.Hour)
	}, workflow.RegisterOptions{Name: batchType})
	env.ExecuteWorkflow(sweepWorkflow, label{Pieces: 1}, []byte{}, newReporter(nil, request{Total: cells, Cells: upTo(cells)}).remaining())
	must(t, env.GetWorkflowError())
	if slices.Sort(given); !slices.Equal(given, upTo(cells)) {
		t.Errorf("the batches have %d cells, want each of %d once", len(given), cells)
	}
	if mostBusy != busyBatches || mostOpen != openBatches {
		t.Errorf("up to %d batches were busy and %d open, want %d and %d", mostBusy, mostOpen, busyBatches, openBatches)
	}
}
