// Package fileio opens files and replaces them in one step, with errors that name only the path that the user gave.
package fileio

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Open opens a file for reading.
func Open(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("cannot read %s: it is a directory", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, Cause(err))
	}
	return file, nil
}

// Cause drops the system call and its paths from an error, since they may name a temporary file.
func Cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	if failed, ok := errors.AsType[*os.LinkError](err); ok {
		return failed.Err
	}
	return err
}
