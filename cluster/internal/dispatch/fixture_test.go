//go:build unix

package dispatch

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
)

// fixture is one job, on a task queue of its own.
type fixture struct {
	*testing.T
	server *service
	queue  string
	job    testJob
	flags  []string // how to connect
	env    []string
}

func newFixture(t *testing.T, behaviours map[int]behaviour) *fixture {
	t.Parallel()
	server, err := testServer()
	if errors.Is(err, errNoServer) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	job := testJob{Dir: t.TempDir(), Behaviours: behaviours}
	return &fixture{T: t, server: server, queue: rand.Text(), job: job, flags: []string{"--temporal", server.address}}
}

// long skips a test unless the long ones are asked for, and returns the size of the longest.
func long(t *testing.T) (cells int) {
	cells, err := strconv.Atoi(os.Getenv("SYNOD_TEST_CELLS"))
	if err != nil {
		t.Skip("a long test: set SYNOD_TEST_CELLS to a number of cells, such as 100000")
	}
	return cells
}

const sweepID = "c0ffee"

func (f *fixture) workflowID() string { return "synod-sweep/" + f.queue + "/" + sweepID }

func (f *fixture) command(verb string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(bin, "synod-cluster"), slices.Concat([]string{verb, "--task-queue", f.queue}, f.flags, args)...)
	cmd.Env = append(os.Environ(), f.env...)
	return cmd
}

func (f *fixture) worker(jobs int) *process { return f.workerOf(jobs, filepath.Join(bin, "cell")) }

func (f *fixture) workerOf(jobs int, program ...string) *process {
	p := start(f.T, f.command("worker", append([]string{"--jobs", strconv.Itoa(jobs), "--"}, program...)...))
	p.awaitText(&p.stderr, "Polling")
	return p
}

func upTo(n int) (cells []int) {
	for cell := range n {
		cells = append(cells, cell)
	}
	return cells
}

func (f *fixture) sweep(cells ...int) *process { return f.submit(cells, false) }

func (f *fixture) submit(cells []int, fresh bool) *process {
	p := start(f.T, f.command("sweep"))
	job, err := json.Marshal(f.job)
	must(f.T, err)
	must(f.T, json.NewEncoder(p.stdin).Encode(request{ID: sweepID, Job: job, Total: slices.Max(cells) + 1, Cells: cells, Fresh: fresh}))
	return p
}

func (f *fixture) release() { must(f.T, os.WriteFile(f.job.Dir+"/released", nil, 0o600)) }

// awaitRun waits until a cell has been started so many times, and returns the last process.
func (f *fixture) awaitRun(cell, times int) (pid int) {
	f.Helper()
	eventually(f.T, fmt.Sprintf("run %d of cell %d", times, cell), func() bool { return len(f.job.runs(cell)) >= times })
	return f.job.runs(cell)[times-1]
}

func (f *fixture) wantRuns(times ...int) {
	f.Helper()
	for cell, want := range times {
		if got := len(f.job.runs(cell)); got != want {
			f.Errorf("cell %d ran %d times, want %d", cell, got, want)
		}
	}
}

// wantAnswers waits for a client, which must report these cells rightly and no others.
func (f *fixture) wantAnswers(client *process, cells ...int) {
	f.Helper()
	replies := client.replies()
	for _, cell := range cells {
		if got := replies[cell]; string(got.Result) != f.job.answer(cell) {
			f.Errorf("cell %d gave %.200s %s", cell, got.Result, got.Failure)
		}
	}
	if len(replies) != len(cells) {
		f.Errorf("%d cells were reported, want %d", len(replies), len(cells))
	}
}

func (f *fixture) status() enums.WorkflowExecutionStatus {
	described, err := f.server.DescribeWorkflow(f.Context(), f.workflowID(), "")
	must(f.T, err)
	return described.Status
}

func (f *fixture) history(id string) (events []*history.HistoryEvent) {
	for event, err := range f.server.events(f.Context(), execution{ID: id}) {
		must(f.T, err)
		events = append(events, event)
	}
	return events
}

func batchesOf(sweep []*history.HistoryEvent) (ids []string) {
	for _, event := range sweep {
		if child := event.GetChildWorkflowExecutionStartedEventAttributes(); child != nil {
			ids = append(ids, child.WorkflowExecution.WorkflowId)
		}
	}
	return ids
}

// process is killed when its test ends.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdin          io.WriteCloser
	stdout, stderr output
	ended          chan struct{}
}

type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func start(t *testing.T, cmd *exec.Cmd) *process {
	p := &process{Cmd: cmd, t: t, ended: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	var err error
	p.stdin, err = cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		p.kill()
		if t.Failed() || strings.Contains(p.stderr.String(), "DATA RACE") {
			t.Errorf("%s\n%.2000s%.4000s", cmd, &p.stdout, &p.stderr)
		}
	})
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill()
	<-p.ended
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// wantExit waits for as long as the process keeps printing.
func (p *process) wantExit(code int) {
	p.t.Helper()
	for !p.hasEnded() {
		printed := len(p.stdout.String())
		eventually(p.t, "the end of "+p.String(), func() bool { return p.hasEnded() || len(p.stdout.String()) > printed })
	}
	if got := p.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("%s exited with %d, want %d", p, got, code)
	}
}

// wantError waits for the one line that says why a command cannot go on.
func (p *process) wantError(text string) {
	p.t.Helper()
	p.wantExit(exitError)
	if said := p.stderr.String(); !strings.Contains(said, text) || strings.Count(said, "\n") != 1 {
		p.t.Errorf("got %q, want one line with %q", said, text)
	}
}

func (p *process) awaitText(in *output, text string) {
	p.t.Helper()
	eventually(p.t, text, func() bool { return strings.Contains(in.String(), text) || p.hasEnded() })
	if !strings.Contains(in.String(), text) {
		p.t.Fatalf("%s ended without %q", p, text)
	}
}

type reply struct {
	Cell    *int
	Result  json.RawMessage
	Failure string
}

// replies waits for a client to succeed, and fails if it has reported a cell twice.
func (p *process) replies() map[int]reply {
	p.t.Helper()
	p.wantExit(0)
	replies := map[int]reply{}
	for line := range strings.Lines(p.stdout.String()) {
		var r reply
		if must(p.t, json.Unmarshal([]byte(line), &r)); r.Cell == nil {
			continue
		}
		if _, twice := replies[*r.Cell]; twice {
			p.t.Errorf("cell %d was reported twice", *r.Cell)
		}
		replies[*r.Cell] = r
	}
	return replies
}

// awaitDeath takes a zombie for dead, since in a container nothing may reap an orphan.
func awaitDeath(t *testing.T, pid int) {
	t.Helper()
	eventually(t, fmt.Sprint("the end of process ", pid), func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return syscall.Kill(pid, 0) != nil || bytes.Contains(stat, []byte(") Z "))
	})
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for start := time.Now(); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatal("waited in vain for", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
