package fileio

import (
	"io"
	"os"
	"path/filepath"
)

// replace leaves the file as it was unless write returns nil, even if it panics. Windows does not promise an atomic rename.
func replace(path string, write func(io.Writer) error) error {
	pending, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	if err != nil {
		return err
	}
	defer os.Remove(pending.Name())
	defer pending.Close()
	if err := write(pending); err != nil {
		return err
	}
	if err := pending.Close(); err != nil {
		return err
	}
	return os.Rename(pending.Name(), path)
}
