//go:build unix

package dispatch

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/converter"
)

// limits are the defaults that Temporal documents for a self-hosted service.
type limits struct{ events, bytes, payload, pending int }

var (
	warnings   = limits{events: 10_240, bytes: 10e6, payload: 256e3, pending: 500}
	hardLimits = limits{events: 51_200, bytes: 50e6, payload: 2e6, pending: 2_000}
)

const maxMessage = 4e6 // of gRPC, and of a batch of events

// At worst, each thing that happens wakes its workflow for a task of its own, which is three events.
const (
	taskEvents  = 3
	cellEvents  = 3 + taskEvents   // scheduled, started, completed
	batchEvents = 4 + 3*taskEvents // initiated, started, halfway, completed
	pieceEvents = 1 + taskEvents
	fixedEvents = 4 + 2*taskEvents // start and end, and a timer or a signal
)

// cost is measured on a history.
type cost struct{ events, bytes, largest, envelope int } // envelope is the mean size of an event without its payloads

func measure(events []*history.HistoryEvent) cost {
	c, payloads := cost{events: len(events)}, 0
	for _, e := range events {
		c.bytes, c.largest = c.bytes+e.Size(), max(c.largest, e.Size())
		payloads += e.GetWorkflowExecutionStartedEventAttributes().GetInput().Size() + e.GetWorkflowExecutionSignaledEventAttributes().GetInput().Size() +
			e.GetStartChildWorkflowExecutionInitiatedEventAttributes().GetInput().Size() + e.GetActivityTaskCompletedEventAttributes().GetResult().Size()
	}
	c.envelope = (c.bytes - payloads) / c.events
	return c
}

func (f *fixture) costs() (sweep cost, batches []cost) {
	events := f.history(f.workflowID())
	for _, id := range batchesOf(events) {
		batches = append(batches, measure(f.history(id)))
	}
	return measure(events), batches
}

func atMost(t *testing.T, what string, got, limit int) {
	t.Helper()
	if t.Logf("%s: %d of %d", what, got, limit); got > limit {
		t.Errorf("%s is over its limit", what)
	}
}

func payloadSize(t *testing.T, values ...any) int {
	payloads, err := converter.GetDefaultDataConverter().ToPayloads(values...)
	must(t, err)
	return payloads.Size()
}

// The real plan is priced at the worst case, with the sizes of events that a small run has, whose results just fit inline.
func TestLargeSweepsKeepWithinTemporalsLimits(t *testing.T) {
	f := newFixture(t, nil)
	f.job.Model = noise(2 * pieceSize)
	result := filepath.Join(t.TempDir(), "result")
	must(t, os.WriteFile(result, quote(noise(maxInline-500)), 0o600))
	f.workerOf(2, "cat", result)
	const cells = batchSize + 1
	if got := len(f.sweep(upTo(cells)...).replies()); got != cells {
		t.Fatalf("%d cells were reported", got)
	}
	sweep, batches := f.costs()
	batch := slices.MaxFunc(batches, func(a, b cost) int { return a.bytes - b.bytes })
	fullResult := payloadSize(t, outcome{Packed: make([]byte, maxInline)})
	if len(batches) != 2 || batch.largest < fullResult*9/10 {
		t.Fatalf("the run is no worst case: %+v", batches)
	}
	if !slices.ContainsFunc(f.history(f.workflowID()), func(e *history.HistoryEvent) bool {
		return e.GetWorkflowExecutionSignaledEventAttributes().GetSignalName() == halfwaySignal
	}) {
		t.Error("the full batch did not make room for another")
	}
	atMost(t, "events of the measured sweep", sweep.events, fixedEvents+2*pieceEvents+2*batchEvents)
	atMost(t, "events of the measured batch", batch.events, fixedEvents+batchSize*cellEvents)
	atMost(t, "bytes of the measured batch", batch.bytes, warnings.bytes)
	atMost(t, "the largest event", max(sweep.largest, batch.largest), warnings.payload)

	for _, c := range []struct {
		cells, job int // compressed
		limits
	}{{100_000, 4 << 20, warnings}, {maxCells, maxParcel, hardLimits}} {
		t.Run(strconv.Itoa(c.cells), func(t *testing.T) {
			wanted := newReporter(nil, request{Total: c.cells, Cells: upTo(c.cells)}).remaining()
			plan := wanted.batches()
			job, err := newParcel(make([]byte, c.job))
			must(t, err)
			input := payloadSize(t, job.label, job.pieces[0], wanted)
			events := fixedEvents + job.Pieces*pieceEvents + len(plan)*batchEvents
			bytes := input + c.job + events*sweep.envelope
			for _, cells := range plan {
				bytes += payloadSize(t, execution{f.workflowID(), f.queue}, cells)
			}
			atMost(t, "the sweep's input", input, c.payload)
			atMost(t, "the sweep's events", events, c.events)
			atMost(t, "the sweep's bytes", bytes, c.bytes)
			atMost(t, "pending batches", min(len(plan), openBatches), c.pending)

			size := len(plan[0])
			events = fixedEvents + size*cellEvents
			atMost(t, "a batch's events", events, c.events)
			atMost(t, "a batch's bytes", events*batch.envelope+size*fullResult, c.bytes)
			atMost(t, "pending cells", size, c.pending)
			atMost(t, "the message that schedules them", events*batch.envelope, maxMessage)
		})
	}
}

func TestALongRunKeepsWithinTemporalsLimits(t *testing.T) {
	cells := long(t)
	f := newFixture(t, nil)
	f.workerOf(16, "echo", "1")
	began := time.Now()
	if got := len(f.sweep(upTo(cells)...).replies()); got != cells {
		t.Fatalf("%d cells were reported", got)
	}
	ran := time.Since(began)
	if got := len(f.sweep(upTo(cells)...).replies()); got != cells {
		t.Fatalf("%d cells were read again", got)
	}
	t.Logf("%d cells ran in %s, and were read again in %s", cells, ran, time.Since(began)-ran)
	sweep, batches := f.costs()
	var worst cost
	for _, b := range batches {
		worst.events, worst.bytes = max(worst.events, b.events), max(worst.bytes, b.bytes)
	}
	atMost(t, "the sweep's events", sweep.events, fixedEvents+len(batches)*batchEvents)
	atMost(t, "the sweep's bytes", sweep.bytes, hardLimits.bytes)
	atMost(t, "a batch's events", worst.events, warnings.events)
	atMost(t, "a batch's bytes", worst.bytes, warnings.bytes)
}
