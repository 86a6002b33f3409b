package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/synod/synod/internal/model"
	"github.com/synod/synod/internal/result"
)

// checkFrom answers the invariants and the reachables in the states that can follow a run.
func checkFrom(ctx context.Context, m *model.Model, properties []*model.Property, r request) (*result.Check, error) {
	if r.isTimed(m) {
		return nil, fmt.Errorf("%s: %w", m.File.Name, errFromInTime)
	}
	switch r.Engine {
	case "symbolic":
		return nil, fmt.Errorf("%s: --from is not supported by the symbolic engine", m.File.Name)
	case "", "auto":
		r.Engine = "explicit"
	}
	asked := slices.DeleteFunc(slices.Clone(properties), needsWholeRuns)
	if len(asked) == 0 {
		return nil, fmt.Errorf("%s: --from needs an invariant or a reachable without knowledge", m.File.Name)
	}
	r.NoReduction = true // the run has told the agents apart
	check, err := answer(ctx, m, asked, r)
	if err != nil {
		return nil, err
	}
	for _, p := range properties {
		if needsWholeRuns(p) {
			check.Results = append(check.Results, resultFor(p, result.Unsupported, "it depends on more than what follows the given run"))
		}
	}
	check.Results = inSourceOrder(m, check.Results)
	check.Warnings = append(check.Warnings, "only the states from the end of the given run on were checked")
	return check, nil
}

var errFromInTime = errors.New("--from is not supported for a model with time")
