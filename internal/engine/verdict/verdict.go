// Package verdict says what a search means for a property that none of its runs settles, in the same way for every engine.
package verdict

import (
	"errors"
	"fmt"

	"github.com/synod/synod/internal/model"
	"github.com/synod/synod/internal/result"
)

// ErrNoStart is the error for a model in which nothing can happen at all.
var ErrNoStart = errors.New("the model has no initial state")

// The reasons that need no more words.
const (
	ModelFaults = "the model faults, so some runs could not be followed"
	NotReached  = "no run gets there"
)

// NoteNeverFired warns of handlers that no run takes.
func NoteNeverFired(check *result.Check, handlers []*model.Handler) {
	for _, handler := range handlers {
		name := handler.Role.Name + "." + handler.Name
		warning := name + " never fired"
		if line := handler.Line(); line > 0 {
			warning += fmt.Sprintf(" (line %d)", line)
		}
		check.NeverFired, check.Warnings = append(check.NeverFired, name), append(check.Warnings, warning)
	}
}
