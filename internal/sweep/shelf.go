package sweep

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/synod/synod/internal/fileio"
)

// Shelf keeps the finished cells of a job, a file for each, where any sweep that asks the same finds them.
type Shelf struct {
	dir   string
	job   *Job
	model string // a hash of what all cells share
}

// kept is a file on the shelf. Only the version of Synod that wrote it reads it, as that is part of its name.
type kept struct {
	Limits  Limits          `json:"limits"`
	Outcome json.RawMessage `json:"outcome"`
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
		if k, err := readKept(c.keptAt); err == nil && s.job.Limits.cover(k.Limits) && json.Unmarshal(k.Outcome, &c) == nil {
			return c, true
		}
	}
	return Cell{}, false
}

func readKept(path string) (k kept, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return k, err
	}
	err = json.Unmarshal(data, &k)
	return k, err
}

func (s *Shelf) keep(cell int, outcome json.RawMessage) (c Cell, err error) {
	if err := json.Unmarshal(outcome, &c); err != nil {
		return Cell{Exit: Open, Error: "its process gave no answer: " + err.Error()}, nil
	}
	cutShort := c.Exit == Open || c.Answer != nil && c.Answer.Stopped != ""
	c.keptAt = s.path(cell, cutShort || s.job.Command == "attack" && s.job.Limits.Timeout > 0) // which sets how long an attack plays
	if err := os.MkdirAll(filepath.Dir(c.keptAt), 0o700); err != nil {
		return c, fmt.Errorf("cannot keep cells in %s: %w", s.dir, fileio.Cause(err))
	}
	return c, fileio.Stream(c.keptAt, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(kept{s.job.Limits, outcome})
	})
}

// Outcome is a cell of a sweep that has just run, with its whole answer.
func (c Cell) Outcome() (Outcome, error) {
	o := Outcome{Exit: c.Exit, Error: c.Error}
	if c.keptAt == "" {
		return o, nil
	}
	k, err := readKept(c.keptAt)
	if err != nil {
		return o, fmt.Errorf("a kept cell is gone: %w", err)
	}
	err = json.Unmarshal(k.Outcome, &o)
	return o, err
}
