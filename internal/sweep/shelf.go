package sweep

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/synod/synod/internal/fileio"
)

// Shelf keeps the finished cells of a job, a file with a Receipt for each, where any sweep that asks the same finds them.
// Only the version of Synod that wrote a file reads it, as that is part of its name.
type Shelf struct {
	dir   string
	job   *Job
	model string // a hash of what all cells share
}

// OpenShelf makes its folder if need be.
func OpenShelf(dir string, job *Job) (*Shelf, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot keep cells in %s: %w", dir, fileio.Cause(err))
	}
	return &Shelf{dir, job, hash(job.Version, job.Command, job.Files, job.Sources)}, nil
}

func hash(parts ...any) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(parts) // plain data, which always encodes
	return hex.EncodeToString(sum.Sum(nil))
}

// path leaves out the limits unless the answer depends on them, so that raising them repeats only the cells that they cut short.
func (s *Shelf) path(cell int, limited bool) string {
	var limits *Limits
	if limited {
		limits = &s.job.Limits
	}
	name := hash(s.model, s.job.FlagsAt(cell), limits)
	return filepath.Join(s.dir, name[:2], name[2:]+".json")
}

// find takes a file that is damaged for one that is missing.
func (s *Shelf) find(cell int) (Cell, bool) {
	for _, limited := range []bool{false, true} {
		c := Cell{keptAt: s.path(cell, limited)}
		if r, data, err := readReceipt(c.keptAt); err == nil && !r.Provisional && s.job.Limits.cover(r.Used) && json.Unmarshal(data, &c) == nil {
			return c, true
		}
	}
	return Cell{}, false
}

func readReceipt(path string) (r Receipt, data []byte, err error) {
	if data, err = os.ReadFile(path); err == nil {
		err = json.Unmarshal(data, &r)
	}
	return r, data, err
}

func (s *Shelf) keep(cell int, receipt []byte) (c Cell, err error) {
	if err := json.Unmarshal(receipt, &c); err != nil {
		return Cell{Exit: Open, Error: "its process gave no answer: " + err.Error()}, nil
	}
	cutShort := c.Exit == Open || c.Answer != nil && c.Answer.Stopped != ""
	c.keptAt = s.path(cell, cutShort || s.job.Command == "attack" && s.job.Limits.Timeout > 0) // which sets how long an attack plays
	if err := os.MkdirAll(filepath.Dir(c.keptAt), 0o700); err != nil {
		return c, fmt.Errorf("cannot keep cells in %s: %w", s.dir, fileio.Cause(err))
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, receipt) // it was read above
	return c, fileio.Write(c.keptAt, compact.Bytes())
}

// Outcome is a cell of a sweep that has just run, with its whole answer.
func (c Cell) Outcome() (Outcome, error) {
	if c.keptAt == "" {
		return Outcome{Exit: c.Exit, Error: c.Error}, nil
	}
	r, _, err := readReceipt(c.keptAt)
	if err != nil {
		return Outcome{}, fmt.Errorf("a kept cell is gone: %w", err)
	}
	return r.Outcome, nil
}
