//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// grid is a sweep whose cells all do the same work, since a check pays no heed to the constant that they vary.
type grid struct {
	size  int // of two-phase commit
	cells int
}

var (
	lightGrid = grid{size: 2, cells: 500}
	heavyGrid = grid{size: 8, cells: 24}
)

func (g grid) check(model, copies string) []string {
	return []string{"check", model, "-D", fmt.Sprint("N=", g.size), "-D", "Copy=" + copies, "--no-reduction", "--workers", "1", "--json"}
}

// place is somewhere that a sweep can run.
type place struct {
	name string
	time func(g grid, workers int) (time.Duration, error)
}

// printSweeps gives the overhead of a sweep for each cell, and its speed-up from one worker to two.
func (b *bench) printSweeps() error {
	model, err := os.ReadFile("examples/twophase.synod")
	if err != nil {
		return err
	}
	if err := os.WriteFile(b.sweptModel(), append(model, "\nconst Copy = 1\n"...), 0o600); err != nil {
		return err
	}
	places := []place{{"On this machine", func(g grid, workers int) (time.Duration, error) {
		return b.timeSweep(g, "--jobs", strconv.Itoa(workers))
	}}}
	if _, err := exec.LookPath("temporal"); err != nil {
		defer fmt.Println("\nThere are no rows for Temporal: `temporal` is not on PATH.")
	} else {
		if _, err := execute("cluster", "go", "build", "-o", b.dir, "./cmd/synod-cluster"); err != nil {
			return err
		}
		address, stop, err := startTemporal()
		if err != nil {
			return err
		}
		defer stop()
		places = append(places, place{"On Temporal", func(g grid, workers int) (time.Duration, error) { return b.timeOnTemporal(address, g, workers) }})
	}
	if err := b.printOverheads(places); err != nil {
		return err
	}
	return b.printSpeedUps(places)
}

func (b *bench) sweptModel() string { return b.dir + "/swept.synod" }

func (b *bench) printOverheads(places []place) error {
	fmt.Printf("| %d cells of twophase, N=%d, one at a time | Time | For each cell | Overhead for each cell |\n", lightGrid.cells, lightGrid.size)
	fmt.Println("|---|--:|--:|--:|")
	each := func(d time.Duration) float64 { return d.Seconds() * 1000 / float64(lightGrid.cells) }
	direct, err := b.medianTime(func() (time.Duration, error) { return b.timeDirectly(lightGrid) })
	if err != nil {
		return err
	}
	fmt.Printf("| The same commands, directly | %.2f s | %.1f ms | |\n", direct.Seconds(), each(direct))
	for _, p := range places {
		took, err := b.medianTime(func() (time.Duration, error) { return p.time(lightGrid, 1) })
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.2f s | %.1f ms | %.1f ms |\n", p.name, took.Seconds(), each(took), each(took-direct))
	}
	return nil
}

func (b *bench) printSpeedUps(places []place) error {
	fmt.Printf("\n| %d cells of twophase, N=%d | 1 worker | 2 workers | Speed-up |\n", heavyGrid.cells, heavyGrid.size)
	fmt.Println("|---|--:|--:|--:|")
	for _, p := range places {
		var seconds []float64
		for _, workers := range []int{1, 2} {
			took, err := b.medianTime(func() (time.Duration, error) { return p.time(heavyGrid, workers) })
			if err != nil {
				return err
			}
			seconds = append(seconds, took.Seconds())
		}
		fmt.Printf("| %s | %.2f s | %.2f s | %.2f |\n", p.name, seconds[0], seconds[1], seconds[0]/seconds[1])
	}
	return nil
}

func (b *bench) medianTime(measure func() (time.Duration, error)) (_ time.Duration, err error) {
	times := make([]time.Duration, max(b.runs, 1))
	for i := range times {
		if times[i], err = measure(); err != nil {
			return 0, err
		}
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

func (b *bench) timeDirectly(g grid) (total time.Duration, err error) {
	for i := range g.cells {
		m, err := execute(".", append([]string{b.synod()}, g.check(b.sweptModel(), strconv.Itoa(i+1))...)...)
		if err != nil {
			return 0, err
		}
		total += m.time
	}
	return total, nil
}

func (b *bench) timeSweep(g grid, flags ...string) (time.Duration, error) {
	m, err := execute(".", slices.Concat([]string{b.synod(), "sweep"}, g.check(b.sweptModel(), fmt.Sprint("1..", g.cells)), []string{"--fresh", "--cache", b.dir + "/cells"}, flags)...)
	if err != nil {
		return 0, err
	}
	var answer struct {
		Kept  int
		Cells []json.RawMessage
	}
	_, printed, _ := strings.Cut(string(m.output), "{") // after the notes
	if err := json.Unmarshal([]byte("{"+printed), &answer); err != nil {
		return 0, err
	}
	if ran := len(answer.Cells) - answer.Kept; ran != g.cells {
		return 0, fmt.Errorf("the sweep ran %d cells of %d", ran, g.cells)
	}
	return m.time, nil
}

// timeOnTemporal starts its workers first, on a task queue that no earlier worker has polled.
func (b *bench) timeOnTemporal(address string, g grid, workers int) (time.Duration, error) {
	flags := []string{"--temporal", address, "--namespace", "default", "--tls=false", "--task-queue", fmt.Sprint(time.Now().UnixNano())}
	for range workers {
		stop, err := startUntil("Polling", slices.Concat([]string{b.synod(), "worker", "--jobs", "1"}, flags)...)
		if err != nil {
			return 0, err
		}
		defer stop()
	}
	return b.timeSweep(g, flags...)
}

func startTemporal() (address string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	listener.Close()
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	stop, err = startUntil("Server:", "temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port)
	return listener.Addr().String(), stop, err
}

// startUntil leaves a command running, once it has printed that it is ready.
func startUntil(ready string, command ...string) (stop func(), err error) {
	cmd := exec.Command(command[0], command[1:]...)
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	said := []string{strings.Join(command, " ") + " has ended:"}
	for lines := bufio.NewScanner(output); lines.Scan(); said = append(said, lines.Text()) {
		if strings.Contains(lines.Text(), ready) {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return stop, nil
		}
	}
	stop()
	return nil, errors.New(strings.Join(said, "\n"))
}
