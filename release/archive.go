package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// archive holds its members in one folder, which is named as it is.
type archive struct {
	platform
	version string
	date    time.Time
	members []member
}

type member struct {
	path string
	mode fs.FileMode
}

func (a *archive) folder() string { return fmt.Sprintf("synod_%s_%s_%s", a.version, a.os, a.arch) }

func (a *archive) fileName() string {
	if a.os == "windows" {
		return a.folder() + ".zip"
	}
	return a.folder() + ".tar.gz"
}

func (a *archive) write(w io.Writer) error {
	if a.os == "windows" {
		files := zip.NewWriter(w)
		return errors.Join(a.copyMembers(func(name string, mode fs.FileMode, _ int) (io.Writer, error) {
			header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: a.date}
			header.SetMode(mode)
			return files.CreateHeader(header)
		}), files.Close())
	}
	packed := gzip.NewWriter(w)
	files := tar.NewWriter(packed)
	return errors.Join(a.copyMembers(func(name string, mode fs.FileMode, size int) (io.Writer, error) {
		return files, files.WriteHeader(&tar.Header{Name: name, Mode: int64(mode), Size: int64(size), ModTime: a.date})
	}), files.Close(), packed.Close())
}

func (a *archive) copyMembers(create func(name string, mode fs.FileMode, size int) (io.Writer, error)) error {
	for _, m := range a.members {
		data, err := os.ReadFile(m.path)
		if err != nil {
			return err
		}
		w, err := create(a.folder()+"/"+filepath.Base(m.path), m.mode, len(data))
		if err != nil {
			return err
		}
		if _, err := w.Write(data); err != nil {
			return err
		}
	}
	return nil
}
