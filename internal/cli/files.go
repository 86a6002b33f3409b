package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/synod/synod/internal/fileio"
	"github.com/synod/synod/internal/verify"
)

const modelExtension = ".synod"

// destination is a file that a flag asks for.
type destination struct{ flag, path string }

// checkDestination finds what would stop a file from being written, or be lost if it were, before any long work.
func checkDestination(path string, inputs []string) error {
	for _, in := range inputs {
		if sameFile(path, in) {
			return fmt.Errorf("it would overwrite %s", in)
		}
	}
	switch {
	case strings.EqualFold(filepath.Ext(path), modelExtension), verify.HasAutomata(path), verify.HasAgents(path):
		return errors.New("that is the name of a model")
	case strings.HasPrefix(path, "-"):
		return errors.New("it must be the name of a file")
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return errors.New("it is a directory")
	}
	dir := filepath.Dir(path)
	info, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return fmt.Errorf("there is no directory %s", dir)
	}
	return fileio.Cause(err)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	absoluteA, errA := filepath.Abs(a)
	absoluteB, errB := filepath.Abs(b)
	return errA == nil && errB == nil && absoluteA == absoluteB
}
