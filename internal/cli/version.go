package cli

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/zeebo/xxh3"
)

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		GroupID: toolGroup,
		Short:   "Print the version",
		Args:    positional(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "synod version", version())
			return err
		},
	}
}

func version() string {
	return fmt.Sprintf("%s %s %s/%s", moduleVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

const unstamped = "(devel)"

// moduleVersion is what the go command stamps, from the tag or the commit.
func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return unstamped
}

// executable is the file that cells are started from.
type executable struct {
	path     string
	modified int64
}

func thisExecutable() (executable, error) {
	path, err := os.Executable()
	if err != nil {
		return executable{}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return executable{}, err
	}
	return executable{path, info.ModTime().UnixNano()}, nil
}

// build names this program's code. A version does that only for a clean commit, so any other has a hash of the file too.
func (p executable) build() (string, error) {
	name := moduleVersion()
	if name != unstamped && !strings.HasSuffix(name, "+dirty") {
		return name, nil
	}
	code, err := os.ReadFile(p.path)
	return fmt.Sprintf("%s#%016x", name, xxh3.Hash(code)), err
}

// expectBuild hashes the file only if it has changed since the parent did, as that would cost each cell as much as a small search.
func expectBuild(wanted string, modified int64) error {
	self, err := thisExecutable()
	if err != nil {
		return err
	}
	if name, _, _ := strings.Cut(wanted, "#"); name == moduleVersion() && self.modified == modified {
		return nil
	}
	build, err := self.build()
	if err == nil && build != wanted {
		return fmt.Errorf("the job is for Synod %s, and %s is now %s", wanted, self.path, build)
	}
	return err
}
