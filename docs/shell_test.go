//go:build unix

package docs_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/synod/synod/internal/cli"
)

// TestMain puts this binary on PATH as synod.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"synod": func() {
		exit := cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
		// Nobody waits for a server's exit code, so it leaves word of a failure.
		if command := "synod " + strings.Join(os.Args[1:], " "); exit != 0 && server.MatchString(command) {
			_ = os.WriteFile(os.Getenv("FAILED_SERVER"), fmt.Appendf(nil, "%s exits with %d", command, exit), 0o644)
		}
		os.Exit(exit)
	}})
}

// tools is all that a shell has on its PATH, so that a page cannot install or fetch anything.
var tools = []string{"synod", "cat", "cut", "grep", "ls", "mkdir", "sed", "sleep", "tail", "tee", "wc"}

// prelude has a head that reads all of its input, so that a pipe keeps synod's exit code.
const prelude = `set -o pipefail; head() { sed -n "1,$2p" "${@:3}"; }`

// shell is a bash in a folder of its own, where each port that a page names stands for a free one.
type shell struct {
	t       *testing.T
	dir     string
	private string // a folder that the page does not see
	stdin   io.Writer
	exits   *bufio.Scanner
	ports   map[string]string // the page's port to ours, both without the last digit
	count   int
}

func newShell(t *testing.T) *shell {
	s := &shell{t: t, dir: t.TempDir(), private: t.TempDir(), ports: map[string]string{}}
	for _, tool := range tools {
		path, err := exec.LookPath(tool)
		s.must(err)
		s.must(os.Symlink(path, filepath.Join(s.private, tool)))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	bash := exec.CommandContext(ctx, "bash", "--norc")
	bash.Dir = s.dir
	bash.Env = []string{"PATH=" + s.private, "HOME=" + s.private, "TMPDIR=" + s.private, "FAILED_SERVER=" + filepath.Join(s.private, "failed")}
	bash.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	bash.Cancel = func() error { return syscall.Kill(-bash.Process.Pid, syscall.SIGKILL) }
	stdin, err := bash.StdinPipe()
	s.must(err)
	stdout, err := bash.StdoutPipe()
	s.must(err)
	s.must(bash.Start())
	t.Cleanup(func() {
		cancel()
		_ = bash.Wait() // it was killed
	})
	s.stdin, s.exits = stdin, bufio.NewScanner(stdout)
	s.start(prelude)
	return s
}

func (s *shell) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// killedJob is a notice of bash's, which comes during whichever command is running by then.
var killedJob = regexp.MustCompile(`(?m)^bash: .* Killed.*\n`)

// start runs a command. What it leaves in the background may add to its output later.
func (s *shell) start(command string) (output func() string, exit int) {
	s.count++
	file := filepath.Join(s.private, fmt.Sprint("output", s.count))
	quoted := strings.ReplaceAll(s.withFreePorts(command), "'", `'\''`)
	_, err := fmt.Fprintf(s.stdin, "eval '%s' </dev/null >>'%s' 2>&1; echo $?\n", quoted, file)
	s.must(err)
	if !s.exits.Scan() {
		s.t.Fatalf("%s did not end:\n%s", command, read(s.t, file))
	}
	exit, err = strconv.Atoi(s.exits.Text())
	s.must(err)
	return func() string { return s.withPagePorts(killedJob.ReplaceAllString(read(s.t, file), "")) }, exit
}

// stopServers ends what runs in the background, all of which must have gone well.
func (s *shell) stopServers() {
	s.start("kill $(jobs -p); wait")
	if failure, err := os.ReadFile(filepath.Join(s.private, "failed")); err == nil {
		s.t.Errorf("%s", failure)
	}
}

// port matches a port in three parts. The last is a digit, or the $ of a variable that holds one.
var port = regexp.MustCompile(`(127\.0\.0\.1:|localhost:|--port[ =])(\d{3,4})([\d$])`)

func (s *shell) withFreePorts(text string) string {
	return port.ReplaceAllStringFunc(text, func(address string) string {
		m := port.FindStringSubmatch(address)
		if s.ports[m[2]] == "" {
			s.ports[m[2]] = tenFreePorts(s.t)
		}
		return m[1] + s.ports[m[2]] + m[3]
	})
}

func (s *shell) withPagePorts(text string) string {
	for theirs, ours := range s.ports {
		text = strings.ReplaceAll(text, "127.0.0.1:"+ours, "127.0.0.1:"+theirs)
	}
	return text
}

var portsTaken sync.Map

// tenFreePorts returns the digits that ten free ports begin with.
// They lie below those that the system hands out, so that they stay free while a node is down.
func tenFreePorts(t *testing.T) string {
search:
	for range 100 {
		tens := strconv.Itoa(2000 + rand.IntN(1200))
		if _, taken := portsTaken.LoadOrStore(tens, true); taken {
			continue
		}
		for digit := range 10 {
			listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", tens, digit))
			if err != nil {
				continue search
			}
			listener.Close()
		}
		return tens
	}
	t.Fatal("found no free ports")
	return ""
}
