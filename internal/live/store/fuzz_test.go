package store

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/synod/synod/internal/live/node"
)

// FuzzDamage writes any bytes over any part of a file. Most of a page's structure is at its start.
func FuzzDamage(f *testing.F) {
	dir, want := f.TempDir(), map[string][][]byte{"var log": items(300), "life": items(1)}
	s, path := open(f, dir), filepath.Join(dir, FileName)
	save(f, s, node.Write{Key: "var log", Items: want["var log"]}, node.Write{Key: "life", Items: want["life"]})
	must(f, s.Close())
	whole, err := os.ReadFile(path)
	must(f, err)
	for page := range uint8(12) {
		f.Add(page, uint16(8), []byte{1})
	}
	f.Fuzz(func(t *testing.T, page uint8, offset uint16, patch []byte) {
		data := slices.Clone(whole)
		copy(data[(int(page)*os.Getpagesize()+int(offset))%len(data):], patch)
		must(t, os.WriteFile(path, data, 0o600))
		if folder, err := Read(dir, server); err == nil && !reflect.DeepEqual(folder.Saved, want) {
			t.Error("the damage was misread")
		}
	})
}
