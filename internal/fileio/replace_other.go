//go:build !windows

package fileio

import (
	"io"

	"github.com/google/renameio/v2"
)

// replace leaves the file as it was unless write returns nil, even if it panics.
func replace(path string, write func(io.Writer) error) error {
	pending, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if err := write(pending); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}
