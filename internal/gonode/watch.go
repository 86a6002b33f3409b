package gonode

import (
	"errors"
	"fmt"
	"time"
)

// Time is counted in looks, so that a process that was suspended is not taken to hang.
const looks = 20

// Supervise does some work with programs that have one patience. It returns when the work does, or as soon as their code
// hangs or cannot be run. The work is then left behind, since nothing can stop a goroutine.
func Supervise(work func() error, programs ...*Program) error {
	done := make(chan error, 1)
	go func() {
		err := errors.New("the goroutine was ended")
		defer func() { done <- err }()
		err = work()
	}()
	ticker := time.NewTicker(max(programs[0].spec.Patience/looks, time.Millisecond))
	defer ticker.Stop()
	watches := make([]watch, len(programs))
	for {
		var err error
		finished := false
		select {
		case err = <-done:
			finished = true
		case <-ticker.C:
		}
		for i, p := range programs {
			if watches[i].look(p.runner); p.Err() != nil {
				return p.Err()
			}
		}
		if finished {
			return err
		}
	}
}

type watch struct {
	last  *activity
	times int
}

func (w *watch) look(r *runner) {
	now := r.activity.Load()
	if now != w.last {
		w.last, w.times = now, 0
	} else if w.times++; now != nil && w.times >= looks {
		text := fmt.Sprintf("%s has not returned after %v, which is System.Patience", r.name(now), r.spec.Patience)
		r.noteFailure(errors.New(withStack(text, stuckStack(r))))
	}
}
