//go:build unix

package dispatch

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestMistakesAreOneLineBeforeAnyServerIsAsked(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ args, stdin, want string }{
		{"sweeps", "", `unknown command "sweeps"`},
		{"sweep --queue q", "", "unknown flag: --queue"},
		{"sweep --task-queue=", "", "needs a name"},
		{"sweep model", "", "takes no arguments"},
		{"sweep", "{", "cannot read the sweep"},
		{"sweep", `{"id":"../x","job":1}`, "hexadecimal"},
		{"sweep", `{"id":"a"}`, "no job"},
		{"sweep", `{"id":"a","job":1,"total":1000001}`, "at most 1000000"},
		{"sweep", `{"id":"a","job":1,"total":2,"cells":[2]}`, "no cell 2"},
		{"sweep", `{"id":"a","job":1,"total":2,"cells":[-1]}`, "no cell -1"},
		{"sweep --tls-cert-path a.pem", `{"id":"a","job":1}`, "invalid TLS config"},
		{"sweep --tls-ca-path missing.pem", `{"id":"a","job":1}`, "missing.pem"},
		{"worker", "", "needs a program"},
		{"worker --jobs 0 -- sh", "", "at least 1"},
		{"worker -- ./missing", "", "./missing"},
	} {
		p := start(t, exec.Command(filepath.Join(bin, "synod-cluster"), append([]string{"--temporal", notTemporal(t)}, strings.Fields(c.args)...)...))
		fmt.Fprintln(p.stdin, c.stdin)
		p.wantError(c.want)
	}
}

func TestHelpAndVersion(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{"": "Usage:", "worker --help": "--tls-server-name", "version": "synod-cluster " + version()} {
		p := start(t, exec.Command(filepath.Join(bin, "synod-cluster"), strings.Fields(args)...))
		p.awaitText(&p.stdout, want)
		p.wantExit(0)
	}
}
