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

// build names this program's code. A version does that only for a clean commit, so any other has a hash of the program too.
func build() (string, error) {
	name := moduleVersion()
	if name != unstamped && !strings.HasSuffix(name, "+dirty") {
		return name, nil
	}
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.ReadFile(path)
	return fmt.Sprintf("%s#%016x", name, xxh3.Hash(program)), err
}

// isThisBuild leaves out the hash, which would cost each cell as much as a small search.
func isThisBuild(build string) bool {
	name, _, _ := strings.Cut(build, "#")
	return name == moduleVersion()
}
