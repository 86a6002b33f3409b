package dispatch

import (
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// The names under which the server knows things. Change them with what travels, so that versions do not misread each other.
const (
	sweepType  = "synod.sweep"
	batchType  = "synod.batch"
	resultType = "synod.result"
	cellType   = "synod.cell"

	pieceSignal   = "piece"
	halfwaySignal = "halfway"
)

// Temporal ends a history at 51,200 events or 50 MB, and refuses a payload over 2 MB, or over 2,000 pending activities or
// children. It warns at 10,240 events, 10 MB and 256 KB. These sizes stay under the warnings too, at 100,000 cells.
const (
	maxCells    = 1_000_000
	maxBatches  = 2_500
	batchSize   = 200 // or more, if there would be too many batches
	busyBatches = 10  // batches that are less than half done
	openBatches = 500 // with those that only wait for slow cells
	maxInline   = 32 << 10
	pieceSize   = 176 << 10
	maxParcel   = 24 << 20
)

const (
	maxAttempts      = 4
	heartbeatEvery   = 2 * time.Second
	heartbeatTimeout = 8 * time.Second
	uploadTimeout    = 10 * time.Minute
)

var cellOptions = workflow.ActivityOptions{
	StartToCloseTimeout: 365 * 24 * time.Hour, // The program keeps to its own limit.
	HeartbeatTimeout:    heartbeatTimeout,
	RetryPolicy: &temporal.RetryPolicy{
		InitialInterval: 500 * time.Millisecond,
		MaximumInterval: 4 * time.Second,
		// Workers enforce maxAttempts, since only they know which attempts were handed back.
		MaximumAttempts: 100,
	},
}

// execution is one run of a workflow.
type execution struct {
	ID  string `json:"id"`
	Run string `json:"run"`
}

// cellSet has a bit for each cell.
type cellSet []byte

func newCellSet(total int) cellSet { return make(cellSet, (total+7)/8) }

func (s cellSet) has(cell int) bool {
	return cell >= 0 && cell/8 < len(s) && s[cell/8]&(1<<(cell%8)) != 0
}
func (s cellSet) add(cell int)    { s[cell/8] |= 1 << (cell % 8) }
func (s cellSet) remove(cell int) { s[cell/8] &^= 1 << (cell % 8) }

func (s cellSet) list() (cells []int) {
	for cell := range 8 * len(s) {
		if s.has(cell) {
			cells = append(cells, cell)
		}
	}
	return cells
}

func (s cellSet) batches() [][]int {
	cells := s.list()
	return slices.Collect(slices.Chunk(cells, max(batchSize, (len(cells)+maxBatches-1)/maxBatches)))
}

// task is the input of a cell's activity.
type task struct {
	Sweep execution `json:"sweep"`
	Cell  int       `json:"cell"`
}

// outcome is what a cell's activity returns. One field is set.
type outcome struct {
	Packed  []byte     `json:"packed,omitempty"`
	Parcel  *execution `json:"parcel,omitempty"` // the workflow that holds a result too large for a batch's history
	Failure string     `json:"failure,omitempty"`
}

// sweepWorkflow keeps the queue fed with batches. A batch makes room for the next when it is half done, so that a few slow
// cells leave no worker idle.
func sweepWorkflow(ctx workflow.Context, job label, _ []byte, cells cellSet) error {
	if err := awaitPieces(ctx, job); err != nil {
		return err
	}
	self := workflow.GetInfo(ctx).WorkflowExecution
	var failure error
	busy, open := 0, 0
	selector := workflow.NewSelector(ctx)
	selector.AddReceive(workflow.GetSignalChannel(ctx, halfwaySignal), func(c workflow.ReceiveChannel, _ bool) {
		c.Receive(ctx, nil)
		busy--
	})
	for i, batch := range cells.batches() {
		for failure == nil && (busy >= busyBatches || open >= openBatches) {
			selector.Select(ctx)
		}
		if failure != nil || ctx.Err() != nil {
			break
		}
		child := workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{WorkflowID: fmt.Sprintf("synod-batch/%s/%d", self.RunID, i)})
		busy, open = busy+1, open+1
		selector.AddFuture(workflow.ExecuteChildWorkflow(child, batchType, execution{self.ID, self.RunID}, batch), func(f workflow.Future) {
			open--
			failure = f.Get(ctx, nil)
		})
	}
	for failure == nil && open > 0 {
		selector.Select(ctx)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return failure
}

// batchWorkflow returns nothing: the outcomes are in its history already.
func batchWorkflow(ctx workflow.Context, sweep execution, cells []int) error {
	ctx = workflow.WithActivityOptions(ctx, cellOptions)
	selector := workflow.NewSelector(ctx)
	for _, cell := range cells {
		selector.AddFuture(workflow.ExecuteActivity(ctx, cellType, task{sweep, cell}), func(workflow.Future) {})
	}
	for done := range cells {
		// Only the last batch can be short, and none waits for it.
		if done == len(cells)/2 && len(cells) >= batchSize && ctx.Err() == nil {
			if err := workflow.SignalExternalWorkflow(ctx, sweep.ID, sweep.Run, halfwaySignal, nil).Get(ctx, nil); err != nil {
				return err
			}
		}
		selector.Select(ctx)
	}
	return ctx.Err()
}

// resultWorkflow is there for its history, which holds a large result.
func resultWorkflow(ctx workflow.Context, result label, _ []byte) error {
	return awaitPieces(ctx, result)
}

func awaitPieces(ctx workflow.Context, l label) error {
	if l.Pieces == 1 {
		return nil
	}
	pieces := workflow.GetSignalChannel(ctx, pieceSignal)
	arrived := 1
	workflow.Go(ctx, func(ctx workflow.Context) {
		for ; arrived < l.Pieces; arrived++ {
			pieces.Receive(ctx, nil)
		}
	})
	complete, err := workflow.AwaitWithTimeout(ctx, uploadTimeout, func() bool { return arrived == l.Pieces })
	if err == nil && !complete {
		return fmt.Errorf("only %d of %d pieces arrived", arrived, l.Pieces)
	}
	return err
}
