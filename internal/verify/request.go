package verify

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/synod/synod/internal/budget"
	"github.com/synod/synod/internal/model"
	"github.com/synod/synod/internal/result"
	"github.com/synod/synod/internal/source"
)

// request is a check or a synthesis.
type request struct {
	CheckOptions
	synthesise, whyNot bool
	effort             int64 // the most that a symbolic search may spend; 0 is no bound
	// watch, if it is set, is shown an explicit search between its batches, and may abandon it.
	watch func(*budget.Meter, result.Progress)
}

// prepare fills in the defaults.
func (r *request) prepare() error {
	if r.Engine = cmp.Or(r.Engine, "auto"); !slices.Contains(Engines(), r.Engine) {
		return &source.Error{Cause: fmt.Sprintf("--engine %s is not supported", r.Engine), Hint: source.DidYouMean(r.Engine, Engines())}
	}
	r.Budget, r.Workers = r.withDefaults(), cmp.Or(r.Workers, runtime.GOMAXPROCS(0))
	return nil
}

func (r *request) isTimed(m *model.Model) bool {
	return r.Engine == "timed" || r.Engine == "parametric" || r.Engine == "auto" && m.IsTimed()
}

func (r *request) cacheBytes() int {
	return int(min(max(r.Memory/8/uint64(r.Workers), 1<<20), 256<<20))
}

// After a search, each part of telling what it found may take this long however little of the budget is left.
const leastGrace = time.Second

// grace makes meters for the work that follows a search.
func (r *request) grace(ctx context.Context, began time.Time) func() *budget.Meter {
	return func() *budget.Meter {
		if r.Timeout == 0 && ctx.Err() == nil {
			return r.start(ctx)
		}
		return Budget{Timeout: max(r.Timeout-time.Since(began), leastGrace), Memory: r.Memory}.start(context.WithoutCancel(ctx))
	}
}
