package dispatch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/serviceerror"
	"golang.org/x/sync/errgroup"
)

// batchStagger keeps a client that attaches late from loading every history at once.
const batchStagger = 50 * time.Millisecond

// errFinished stops the reading once no cell is wanted.
var errFinished = errors.New("every cell is reported")

// follow reports the cells of one run of the sweep, until it ends or none is wanted. A run that is not live had ended before
// this client came: its results are taken, but its failures and provisional results are left to be tried again.
func (s *sweeper) follow(ctx context.Context, e execution, live bool) error {
	var ended enums.EventType
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		wanted := map[int64]bool{} // by the event that asked for the batch
		for event, err := range s.events(ctx, e) {
			if err != nil {
				return err
			}
			switch ended = event.EventType; a := event.Attributes.(type) {
			case *history.HistoryEvent_WorkflowExecutionStartedEventAttributes:
				// The client that started it may have died before it had sent the whole job.
				var job label
				if err = decode(a.WorkflowExecutionStartedEventAttributes.Input, &job); err == nil && live && job == s.job.label {
					err = unlessGone(s.sendRest(ctx, e, s.job))
				}
			case *history.HistoryEvent_StartChildWorkflowExecutionInitiatedEventAttributes:
				var cells []int
				err = decode(a.StartChildWorkflowExecutionInitiatedEventAttributes.Input, new(execution), &cells)
				wanted[event.EventId] = s.wantsAny(cells...)
			case *history.HistoryEvent_ChildWorkflowExecutionStartedEventAttributes:
				if child := a.ChildWorkflowExecutionStartedEventAttributes; wanted[child.InitiatedEventId] {
					batch := execution{child.WorkflowExecution.GetWorkflowId(), child.WorkflowExecution.GetRunId()}
					done := make(chan struct{})
					group.Go(func() error {
						defer close(done)
						return unlessGone(s.followBatch(ctx, batch, live))
					})
					select {
					case <-done:
					case <-time.After(batchStagger):
					}
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	switch err := group.Wait(); {
	case s.finished():
		if live {
			_ = s.await(e.Run, closeGrace) // The workers may be stopped next, and it takes one to close a workflow.
		}
		return nil
	case unanswered(err):
		return fmt.Errorf("the server at %s has stopped answering; when it is back, the same command goes on", s.address)
	case err != nil:
		return fmt.Errorf("cannot follow the workflow %s: %w", e.ID, err)
	case !live || ended == enums.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED:
		return nil
	case ended == enums.EVENT_TYPE_WORKFLOW_EXECUTION_FAILED:
		return fmt.Errorf("the sweep failed: %w", s.await(e.Run, dialTimeout))
	default:
		return errStopped
	}
}

func (s *sweeper) followBatch(ctx context.Context, e execution, live bool) error {
	cells := map[int64]int{} // by the event that scheduled them
	for event, err := range s.events(ctx, e) {
		if err != nil {
			return err
		}
		var scheduled int64
		var o outcome
		if a := event.GetActivityTaskScheduledEventAttributes(); a != nil {
			var t task
			err = decode(a.Input, &t)
			cells[event.EventId] = t.Cell
		} else if a := event.GetActivityTaskCompletedEventAttributes(); a != nil {
			scheduled, err = a.ScheduledEventId, decode(a.Result, &o)
		} else if a := event.GetActivityTaskFailedEventAttributes(); a != nil && a.RetryState != enums.RETRY_STATE_CANCEL_REQUESTED {
			scheduled, o.Failure = a.ScheduledEventId, "gave up: "+a.Failure.GetMessage()
		} else if a := event.GetActivityTaskTimedOutEventAttributes(); a != nil && a.RetryState != enums.RETRY_STATE_CANCEL_REQUESTED {
			scheduled, o.Failure = a.ScheduledEventId, "gave up: "+a.Failure.GetMessage()
		}
		if err != nil {
			return err
		}
		if cell, ok := cells[scheduled]; ok && s.wantsAny(cell) && (live || o.Failure == "") {
			if err := unlessGone(s.report(ctx, cell, o, live)); err != nil {
				return err
			}
			if s.finished() {
				return errFinished
			}
		}
	}
	return nil
}

func (s *sweeper) report(ctx context.Context, cell int, o outcome, live bool) (err error) {
	var result []byte
	switch {
	case o.Failure != "":
		return s.failure(cell, o.Failure)
	case o.Parcel != nil:
		result, err = s.receive(ctx, *o.Parcel)
	default:
		result, err = unpack(o.Packed)
	}
	if err != nil {
		return fmt.Errorf("cell %d: %w", cell, err)
	}
	var marks struct{ Provisional bool }
	if !live && json.Unmarshal(result, &marks) == nil && marks.Provisional {
		return nil
	}
	return s.result(cell, result)
}

// unlessGone passes over a history that has outlived the namespace's retention. Its cells stay wanted.
func unlessGone(err error) error {
	if is[*serviceerror.NotFound](err) {
		return nil
	}
	return err
}
