//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

// printEtcd times the search of etcd's raft, with the handler cache and without.
func (b *bench) printEtcd() error {
	for _, version := range []string{"v3.6.0", "v3.7.0"} {
		if _, err := execute("examples/etcdraft", "go", "build", "-modfile", version+".mod", "-o", b.dir+"/"+version, "."); err != nil {
			return err
		}
	}
	fmt.Println("| Raft | Handler cache | Verdict | States | Time | Memory | Transitions a second |")
	fmt.Println("|---|---|---|--:|--:|--:|--:|")
	var rates []float64
	for _, r := range []struct {
		version, cache string
		flags          []string
	}{{"v3.6.0", "on", nil}, {"v3.6.0", "off, to depth 8", []string{"-no-cache", "-depth", "8"}}, {"v3.6.0", "on, to depth 8", []string{"-depth", "8"}}, {"v3.7.0", "on", nil}} {
		m, err := b.median(".", synodStates, append([]string{b.dir + "/" + r.version, "-json"}, r.flags...))
		if err != nil {
			return err
		}
		var answer struct {
			Transitions float64 `json:",string"`
			Depth       int
			Results     []struct{ Verdict string }
		}
		if err := json.Unmarshal(m.output, &answer); err != nil {
			return err
		}
		verdict := "a stale read"
		if answer.Results[0].Verdict != "violated" {
			verdict = fmt.Sprintf("none in %d steps", answer.Depth)
		}
		rates = append(rates, answer.Transitions*float64(time.Second)/float64(m.time))
		fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", r.version, r.cache, verdict, humanize.Comma(m.states), m, humanize.Comma(int64(rates[len(rates)-1])))
	}
	fmt.Printf("\nThe cache is worth %.0f times on the same states, and %.0f times over the whole search.\n", rates[2]/rates[1], rates[0]/rates[1])
	return nil
}
