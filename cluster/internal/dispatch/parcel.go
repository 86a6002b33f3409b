package dispatch

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
)

// parcel is compressed data on its way into a workflow's history. The workflow's first arguments are the label and the
// first piece, and the other pieces follow as signals.
type parcel struct {
	label
	pieces [][]byte
}

type label struct {
	Pieces int    `json:"pieces"`
	Digest string `json:"digest"`
}

func pack(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data) // A buffer takes everything.
	w.Close()
	return packed.Bytes()
}

func unpack(packed []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

func newParcel(packed []byte) (parcel, error) {
	if len(packed) > maxParcel {
		return parcel{}, fmt.Errorf("it compresses to %.1f MiB, and at most %d MiB can travel", float64(len(packed))/(1<<20), maxParcel>>20)
	}
	pieces := slices.Collect(slices.Chunk(packed, pieceSize))
	return parcel{label{len(pieces), fmt.Sprintf("%x", sha256.Sum256(packed))}, pieces}, nil
}

// send starts a workflow that takes a parcel, and then these arguments.
func (s *service) send(ctx context.Context, options client.StartWorkflowOptions, workflow string, p parcel, args ...any) (execution, error) {
	run, err := s.ExecuteWorkflow(ctx, options, workflow, append([]any{p.label, p.pieces[0]}, args...)...)
	if err != nil {
		return execution{}, err
	}
	e := execution{run.GetID(), run.GetRunID()}
	return e, s.sendRest(ctx, e, p)
}

// sendRest can be repeated, to finish an upload that was cut short: the server drops a request whose id it has seen.
func (s *service) sendRest(ctx context.Context, e execution, p parcel) error {
	for i, piece := range p.pieces[1:] {
		input, err := converter.GetDefaultDataConverter().ToPayloads(piece)
		if err != nil {
			return err
		}
		request := &workflowservice.SignalWorkflowExecutionRequest{
			Namespace:         s.namespace,
			WorkflowExecution: &common.WorkflowExecution{WorkflowId: e.ID, RunId: e.Run},
			SignalName:        pieceSignal,
			Input:             input,
			RequestId:         fmt.Sprintf("%s-%d", p.Digest[:32], i),
		}
		if err := s.signal(ctx, request); err != nil {
			return err
		}
	}
	return nil
}

// signal waits for a busy server, as the SDK does in the calls that it wraps.
func (s *service) signal(ctx context.Context, request *workflowservice.SignalWorkflowExecutionRequest) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		_, err := s.WorkflowService().SignalWorkflowExecution(ctx, request)
		if !is[*serviceerror.ResourceExhausted](err) && !is[*serviceerror.Unavailable](err) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(250 * time.Millisecond):
		}
	}
}

// receive reads a parcel back from a history, and unpacks it.
func (s *service) receive(ctx context.Context, e execution) ([]byte, error) {
	var l label
	var pieces [][]byte
	for event, err := range s.events(ctx, e) {
		if err != nil {
			return nil, err
		}
		var piece []byte
		if started := event.GetWorkflowExecutionStartedEventAttributes(); started != nil {
			err = decode(started.Input, &l, &piece)
		} else if signal := event.GetWorkflowExecutionSignaledEventAttributes(); signal.GetSignalName() == pieceSignal {
			err = decode(signal.Input, &piece)
		} else {
			continue
		}
		if err != nil {
			return nil, err
		}
		if pieces = append(pieces, piece); len(pieces) == l.Pieces {
			return unpack(slices.Concat(pieces...))
		}
	}
	return nil, errors.New("pieces are missing from " + e.ID)
}

// events yields a history from its beginning, and waits for more until the workflow has ended.
func (s *service) events(ctx context.Context, e execution) iter.Seq2[*history.HistoryEvent, error] {
	return func(yield func(*history.HistoryEvent, error) bool) {
		events := s.GetWorkflowHistory(ctx, e.ID, e.Run, true, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		for events.HasNext() {
			if event, err := events.Next(); !yield(event, err) || err != nil {
				return
			}
		}
	}
}

func decode(payloads *common.Payloads, into ...any) error {
	return converter.GetDefaultDataConverter().FromPayloads(payloads, into...)
}
