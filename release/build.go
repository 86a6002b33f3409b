package main

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

type platform struct{ os, arch string }

// programs are each at cmd/NAME in their module. The first gives the release its version.
var programs = []struct{ module, name string }{{".", "synod"}, {"cluster", "synod-cluster"}}

var documents = []string{"LICENSE", "README.md"}

func moduleRoot(ctx context.Context) (string, error) {
	out, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("go env: %w", err)
	}
	path := strings.TrimSpace(string(out))
	if filepath.Base(path) != "go.mod" {
		return "", errors.New("run this in a clone of Synod")
	}
	return filepath.Dir(path), nil
}

// build compiles the programs into dir, and lists what their archive holds.
func (p platform) build(ctx context.Context, root, dir string) (*archive, error) {
	a := &archive{platform: p}
	for _, program := range programs {
		path := filepath.Join(dir, program.name)
		if p.os == "windows" {
			path += ".exe"
		}
		// The version is stamped even where GOFLAGS turns that off.
		cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=auto", "-ldflags=-s -w", "-o", path, "./cmd/"+program.name)
		cmd.Dir = filepath.Join(root, program.module)
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch, "GOAMD64=v1", "GOARM64=v8.0", "GOWORK=off")
		if out, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("cannot build %s for %s/%s: %w\n%s", program.name, p.os, p.arch, err, out)
		}
		a.members = append(a.members, member{path, 0o755})
	}
	for _, name := range documents {
		a.members = append(a.members, member{filepath.Join(root, name), 0o644})
	}
	var err error
	a.version, a.date, err = stamp(a.members[0].path)
	return a, err
}

// stamp reads a program's version and the date of its commit. With that date on every file, one commit always gives the same archives.
func stamp(path string) (version string, date time.Time, err error) {
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return "", date, err
	}
	date = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC) // the earliest that a zip file can hold
	for _, setting := range info.Settings {
		if setting.Key == "vcs.time" {
			date, err = time.Parse(time.RFC3339, setting.Value)
		}
	}
	return strings.Trim(info.Main.Version, "()"), date, err
}
