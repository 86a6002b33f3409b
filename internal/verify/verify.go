// Package verify answers questions about a model. It picks the engine, keeps to a budget, and replays every run on the
// plain semantics before anyone sees it.
package verify

import (
	"context"
	"math"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/synod/synod/internal/budget"
)

// Budget bounds a job.
type Budget struct {
	Timeout time.Duration // 0 is none
	Memory  uint64        // of the whole process, in bytes; 0 is most of what is free
}

func (b Budget) withDefaults() Budget {
	if b.Memory == 0 {
		b.Memory = FreeMemory()
	}
	return b
}

// FreeMemory is most of what the machine, or the container, has free.
func FreeMemory() uint64 {
	free := uint64(math.MaxInt64)
	if machine, err := mem.VirtualMemory(); err == nil {
		free = machine.Available + budget.InUse()
	}
	if container, err := memlimit.FromCgroup(); err == nil {
		free = min(free, container)
	}
	return free - free/5
}

func (b Budget) start(ctx context.Context) *budget.Meter {
	return budget.Start(ctx, b.Timeout, b.withDefaults().Memory)
}
