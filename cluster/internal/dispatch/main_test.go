//go:build unix

package dispatch

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience is only ever used up by a test that fails.
const patience = 2 * time.Minute

// bin has links to the test binary, which under their names is the command or a cell's program.
var bin string

func TestMain(m *testing.M) {
	switch filepath.Base(os.Args[0]) {
	case "synod-cluster":
		os.Exit(Main(os.Args[1:]))
	case "cell":
		actAsCell()
		return
	}
	self, err := os.Executable()
	if err == nil {
		bin, err = os.MkdirTemp("", "synod-cluster-test")
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(bin)
	// Nothing of the user's own set-up may lead a test to another server.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "TEMPORAL_") {
			os.Unsetenv(name)
		}
	}
	if err := errors.Join(
		os.Setenv("TEMPORAL_CONFIG_FILE", filepath.Join(bin, "none.toml")),
		os.Symlink(self, filepath.Join(bin, "synod-cluster")),
		os.Symlink(self, filepath.Join(bin, "cell")),
	); err != nil {
		log.Print(err)
	}
	defer func() { stopServer() }()
	m.Run()
}

var (
	errNoServer = errors.New("needs a server: set SYNOD_TEST_TEMPORAL to its address, or put temporal on PATH")
	stopServer  = func() {}
)

var testServer = sync.OnceValues(func() (*service, error) {
	address := os.Getenv("SYNOD_TEST_TEMPORAL")
	if address == "" {
		var err error
		if address, err = startServer(); err != nil {
			return nil, err
		}
	}
	for start := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		s, err := (&connection{address: address}).dial(context.Background(), slog.DiscardHandler)
		if err == nil || time.Since(start) > patience {
			return s, err
		}
	}
})

func startServer() (string, error) {
	if _, err := exec.LookPath("temporal"); err != nil {
		return "", errNoServer
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	listener.Close()
	// The shell ends the server when its stdin closes, even if the tests have crashed.
	cmd := exec.Command("sh", "-c", `temporal server start-dev --headless --ip 127.0.0.1 --port "$0" & read -r _; kill -9 $!; wait`,
		strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return "", err
	}
	stopServer = func() {
		stdin.Close()
		_ = cmd.Wait()
	}
	return listener.Addr().String(), cmd.Start()
}

// behaviour is what a cell's program does, if it does not just answer.
type behaviour string

const (
	flaky    behaviour = "flaky"    // fails twice
	broken   behaviour = "broken"   // always fails
	garbled  behaviour = "garbled"  // prints no JSON
	refusing behaviour = "refusing" // answers that the model is bad
	cramped  behaviour = "cramped"  // answers that another machine might do better
	endless  behaviour = "endless"  // prints more than a result may hold
	held     behaviour = "held"     // waits to be released, and gives half an answer if stdin closes first
	deaf     behaviour = "deaf"     // never ends by itself
	murderer behaviour = "murderer" // kills its worker
)

type testJob struct {
	Dir        string            // where each run of a cell notes its pid
	Behaviours map[int]behaviour `json:",omitempty"`
	Noise      map[int]int       `json:",omitempty"` // the bytes in a result that do not compress
	Model      string
}

func noise(bytes int) string {
	data := make([]byte, bytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return base64.StdEncoding.EncodeToString(data)
}

func (j *testJob) answer(cell int) string {
	if j.Behaviours[cell] == cramped {
		return `{"provisional":true}`
	}
	if j.Behaviours[cell] == refusing {
		return `{"error":"a <bad> model"}`
	}
	return fmt.Sprintf(`{"cell":%d,"model":"%x","noise":"%s"}`, cell, sha256.Sum256([]byte(j.Model)), noise(j.Noise[cell]))
}

func (j *testJob) pidFile(cell int) string { return filepath.Join(j.Dir, strconv.Itoa(cell)) }

// runs lists the processes that were started for a cell.
func (j *testJob) runs(cell int) (pids []int) {
	data, _ := os.ReadFile(j.pidFile(cell))
	for field := range strings.FieldsSeq(string(data)) {
		pid, _ := strconv.Atoi(field)
		pids = append(pids, pid)
	}
	return pids
}

func actAsCell() {
	var order struct {
		Job  testJob
		Cell int
	}
	line, _ := bufio.NewReader(os.Stdin).ReadBytes('\n')
	if err := json.Unmarshal(line, &order); err != nil {
		log.Fatal(err)
	}
	job, cell := &order.Job, order.Cell
	pids, err := os.OpenFile(job.pidFile(cell), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Fprintln(pids, os.Getpid())
	switch job.Behaviours[cell] {
	case flaky:
		if len(job.runs(cell)) < 3 {
			log.Fatal("not yet")
		}
	case broken:
		log.Fatal(strings.Repeat("é", 1<<20), " the disk is full")
	case garbled:
		fmt.Print("}")
	case endless:
		fmt.Print(strings.Repeat(" ", maxResult))
	case deaf:
		time.Sleep(2 * patience)
	case murderer:
		if worker, err := os.FindProcess(os.Getppid()); err == nil {
			log.Fatal(worker.Kill())
		}
	case held:
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			fmt.Println(`"half an answer"`)
			os.Exit(0)
		}()
		for _, err := os.Stat(job.Dir + "/released"); err != nil; _, err = os.Stat(job.Dir + "/released") {
			time.Sleep(20 * time.Millisecond)
		}
	}
	fmt.Println(strings.Replace(job.answer(cell), "{", "{\n\t", 1))
}
