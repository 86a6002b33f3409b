package fileio

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Write is Stream, for content that is at hand.
func Write(path string, data []byte) error {
	return Stream(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Stream replaces a file in one step, and keeps its permissions and any link that leads to it.
func Stream(path string, write func(io.Writer) error) error {
	save, target := replace, path
	info, err := os.Stat(path)
	if err == nil && info.Mode().Perm()&0o222 == 0 {
		return fmt.Errorf("cannot write %s: it is read-only", path)
	}
	if err == nil && !info.Mode().IsRegular() {
		save = pour // a pipe or a device must be written to, not replaced
	} else if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	if err := save(target, write); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, Cause(err))
	}
	return nil
}

func pour(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return write(file)
}
