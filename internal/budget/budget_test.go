package budget_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/synod/synod/internal/budget"
)

const plenty = 1 << 30

func start(ctx context.Context, t *testing.T, timeout time.Duration, memory uint64) *budget.Meter {
	t.Helper()
	meter := budget.Start(ctx, timeout, memory)
	t.Cleanup(meter.Close)
	return meter
}

func pollForEver(meter *budget.Meter) {
	for {
		meter.Poll()
		runtime.Gosched()
	}
}

func wantReason(t *testing.T, want error, work func()) {
	t.Helper()
	if got := budget.Run(work); !errors.Is(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEndlessWorkStopsWithItsReason(t *testing.T) {
	wantReason(t, budget.ErrTime, func() { pollForEver(start(t.Context(), t, time.Millisecond, plenty)) })
	wantReason(t, budget.ErrMemory, func() { pollForEver(start(t.Context(), t, 0, 1)) })

	ctx, cancel := context.WithCancel(t.Context())
	meter := start(ctx, t, 0, plenty)
	wantReason(t, nil, meter.Poll)
	cancel()
	wantReason(t, budget.ErrInterrupted, func() { pollForEver(meter) })
}

func TestAJobThatIsAlreadyCancelledStopsAtItsFirstPoll(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantReason(t, budget.ErrInterrupted, start(ctx, t, 0, plenty).Poll)
}

func TestTheFirstReasonStays(t *testing.T) {
	meter := start(t.Context(), t, 0, plenty)
	wantReason(t, budget.ErrMemory, func() { meter.Abandon(budget.ErrMemory) })
	wantReason(t, budget.ErrMemory, func() { meter.Abandon(budget.ErrTime) })
}

func TestOtherPanicsPassThroughRun(t *testing.T) {
	defer func() {
		if thrown := recover(); thrown != "bug" {
			t.Errorf("recovered %v", thrown)
		}
	}()
	_ = budget.Run(func() { panic("bug") })
}

func TestWhatCannotFitIsRefusedBeforeItIsAllocated(t *testing.T) {
	for _, n := range []int{plenty / 8, math.MaxInt/4 + 1, math.MaxInt} {
		wantReason(t, budget.ErrMemory, func() { budget.Make[int64](start(t.Context(), t, 0, plenty), n) })
		wantReason(t, budget.ErrMemory, func() { budget.Grow(start(t.Context(), t, 0, plenty), []int64{1}, n) })
	}
}

func TestWhatFitsIsAllocated(t *testing.T) {
	meter := start(t.Context(), t, 0, plenty)
	wantReason(t, nil, func() {
		made, grown := budget.Make[byte](meter, 2<<20), budget.Grow(meter, []int{1, 2}, 5)
		if len(made) != 2<<20 || !slices.Equal(grown, []int{1, 2}) || cap(grown) < 7 {
			t.Errorf("made %d bytes, and grew %v to hold %d", len(made), grown, cap(grown))
		}
	})
}

func TestParallelRunsEachWorkerOnce(t *testing.T) {
	meter, runs := start(t.Context(), t, 0, plenty), make([]int, 3)
	wantReason(t, nil, func() { meter.Parallel(len(runs), func(worker int) { runs[worker]++ }) })
	if !slices.Equal(runs, []int{1, 1, 1}) {
		t.Errorf("the workers ran %v times", runs)
	}
}

func TestShareDoesEachJobOnce(t *testing.T) {
	for _, size := range [][2]int{{1, 5}, {3, 0}, {3, 2}, {3, 100}} {
		meter, runs := start(t.Context(), t, 0, plenty), make([]int, size[1])
		wantReason(t, nil, func() { meter.Share(size[0], len(runs), func(_, job int) { runs[job]++ }) })
		if !slices.Equal(runs, slices.Repeat([]int{1}, len(runs))) {
			t.Errorf("%d workers did the jobs %v times", size[0], runs)
		}
	}
}

func TestAnyWorkerCanStopThemAll(t *testing.T) {
	for quitter := range 3 {
		meter := start(t.Context(), t, 0, plenty)
		wantReason(t, budget.ErrMemory, func() {
			meter.Parallel(3, func(worker int) {
				if worker == quitter {
					meter.Abandon(budget.ErrMemory)
				}
				pollForEver(meter)
			})
		})
	}
}

func TestARationStopsTheWork(t *testing.T) {
	meter, spent := budget.Unlimited(), 0
	meter.Ration(3)
	reason := budget.Run(func() {
		for ; ; spent++ {
			meter.Spend()
		}
	})
	if !errors.Is(reason, budget.ErrEffort) || spent != 2 {
		t.Errorf("stopped after %d, because %v", spent, reason)
	}
}
