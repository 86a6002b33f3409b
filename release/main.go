// Release builds Synod's archives: static programs for Linux, macOS and Windows, on amd64 and arm64.
//
//	go run ./release [-o DIR]
package main

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/synod/synod/internal/fileio"
)

var platforms = []platform{
	{"linux", "amd64"}, {"linux", "arm64"},
	{"darwin", "amd64"}, {"darwin", "arm64"},
	{"windows", "amd64"}, {"windows", "arm64"},
}

func main() {
	out := flag.String("o", "dist", "write the archives and their checksums to `DIR`")
	if flag.Parse(); flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := release(ctx, *out, platforms, os.Stdout)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

// release builds everything before it writes anything, so that a failed build leaves the last release whole.
func release(ctx context.Context, out string, platforms []platform, log io.Writer) error {
	root, err := moduleRoot(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "synod-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	var archives []*archive
	for _, p := range platforms {
		fmt.Fprintf(log, "Building for %s/%s\n", p.os, p.arch)
		a, err := p.build(ctx, root, filepath.Join(scratch, p.os+"_"+p.arch))
		if err != nil {
			return err
		}
		if archives = append(archives, a); a.version != archives[0].version {
			return fmt.Errorf("the checkout changed during the build, from %s to %s", archives[0].version, a.version)
		}
	}

	var sums strings.Builder
	for _, a := range archives {
		hash, path := sha256.New(), filepath.Join(out, a.fileName())
		if err := fileio.Stream(path, func(w io.Writer) error { return a.write(io.MultiWriter(w, hash)) }); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", hash.Sum(nil), a.fileName())
		fmt.Fprintln(log, "Wrote", path)
	}
	path := filepath.Join(out, "checksums.txt")
	if err := fileio.Write(path, []byte(sums.String())); err != nil {
		return err
	}
	fmt.Fprintln(log, "Wrote", path)
	return nil
}
