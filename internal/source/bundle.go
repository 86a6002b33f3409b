package source

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Bundle is a copy of a model's files, which stands in for the disk in another process or on another machine.
type Bundle struct {
	Paths map[string]int `json:"paths"` // with slashes, to a place in Files; several may name one file
	Files [][]byte       `json:"files"`

	originals []fs.FileInfo // of Files; nil for one that is not on disk
}

// Add puts in a file that has been read already, and need not be on disk.
func (b *Bundle) Add(path string, data []byte) {
	if b.Paths == nil {
		b.Paths = map[string]int{}
	}
	original, _ := os.Stat(path)
	b.Paths[filepath.ToSlash(path)] = len(b.Files)
	b.Files, b.originals = append(b.Files, data), append(b.originals, original)
}

// Collect adds each file that a model names during the work. Nothing else may be reading a model meanwhile.
func (b *Bundle) Collect(work func()) {
	statBefore, readBefore := stat, read
	defer func() { stat, read = statBefore, readBefore }()
	stat, read = b.collect, b.read
	work()
}

func (b *Bundle) collect(path string) (fs.FileInfo, error) {
	if info, err := b.stat(path); err == nil {
		return info, nil
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return info, err
	}
	if same := slices.IndexFunc(b.originals, func(o fs.FileInfo) bool { return os.SameFile(o, info) }); same >= 0 {
		b.Paths[filepath.ToSlash(path)] = same
		return b.stat(path)
	}
	data, err := readFromDisk(path)
	if err != nil {
		return nil, err
	}
	b.Add(path, data)
	return b.stat(path)
}

// Mount makes the bundle all that this process can read of a model. It must come before any reading.
func (b *Bundle) Mount() { stat, read = b.stat, b.read }

func (b *Bundle) stat(path string) (fs.FileInfo, error) {
	place, ok := b.Paths[filepath.ToSlash(path)]
	if !ok || place < 0 || place >= len(b.Files) {
		return nil, &fs.PathError{Op: "stat", Path: path, Err: fs.ErrNotExist}
	}
	return bundled{&b.Files[place]}, nil
}

func (b *Bundle) read(path string) ([]byte, error) {
	info, err := b.stat(path)
	if err != nil {
		return nil, err
	}
	return *info.(bundled).data, nil
}

// bundled describes a file of a Bundle. Two are equal if they are the same file, whatever paths led to them.
type bundled struct{ data *[]byte }

func (f bundled) Size() int64      { return int64(len(*f.data)) }
func (bundled) Name() string       { return "" }
func (bundled) Mode() fs.FileMode  { return 0o444 }
func (bundled) ModTime() time.Time { return time.Time{} }
func (bundled) IsDir() bool        { return false }
func (bundled) Sys() any           { return nil }
