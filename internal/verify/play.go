package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/synod/synod/internal/budget"
	"github.com/synod/synod/internal/model"
	"github.com/synod/synod/internal/result"
	"github.com/synod/synod/internal/system"
	"github.com/synod/synod/internal/trace"
)

const mostOffered = 500

// Play makes a run again and lists the steps that can follow it. With no run it lists the starts, or takes the only one.
func Play(ctx context.Context, m *model.Model, run *trace.Trace, b Budget) (*result.Position, error) {
	if construct := cmp.Or(system.Unsupported(m, false), system.Unlistable(m)); construct != "" {
		return nil, fmt.Errorf("%s: cannot play by hand a model with %s", m.File.Name, construct)
	}
	properties, _ := sift(m, slices.DeleteFunc(slices.Clone(m.Properties), needsWholeRuns), "", false)
	meter := b.start(ctx)
	defer meter.Close()
	var position *result.Position
	var err error
	if stopped := budget.Run(func() { position, err = newJudge(m, meter, properties).position(run) }); stopped != nil {
		return nil, fmt.Errorf("the steps could not be listed: %w", stopped)
	}
	return position, err
}

func (j *judge) position(run *trace.Trace) (*result.Position, error) {
	p := &result.Position{}
	offer := func(*system.Step) bool {
		if p.More = len(p.Next) == mostOffered; !p.More {
			p.Next = append(p.Next, j.Describe())
		}
		return !p.More
	}
	if run == nil {
		if j.Starts(offer); len(p.Next) != 1 {
			return p, nil
		}
		run, p.Next = j.NewTrace(p.Next[0]), nil
	}
	if err := j.follow(run); err != nil {
		return nil, err
	}
	if p.Run, p.Results = j.whole(), j.findings(); j.State != nil {
		j.Steps(j.State, offer)
	}
	for i := range p.Next {
		if p.Next[i].Kind == trace.Round {
			p.Next[i].Round = 1 + len(slices.DeleteFunc(slices.Clone(run.Steps), func(s trace.Step) bool { return s.Kind != trace.Round }))
		}
	}
	return p, nil
}
