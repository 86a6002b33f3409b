// Etcdraft checks unmodified go.etcd.io/raft/v3 for stale reads. It exits 1 with a trace if it finds one, 0 if there is
// none to the depth that it searched, and 2 if it could not search that far.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/synod/synod"
)

func main() {
	system := newSystem()
	flag.IntVar(&system.Depth, "depth", 14, "check every run of up to this many steps")
	flag.BoolVar(&system.NoCache, "no-cache", false, "call raft again in every state")
	timeout := flag.Duration("timeout", 0, "stop after this long")
	asJSON := flag.Bool("json", false, "print one JSON object")
	flag.Parse()
	log.SetFlags(0)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	report, err := system.Check(ctx, synod.CheckOptions{Budget: synod.Budget{Timeout: *timeout}})
	if stop(); err == nil && *asJSON {
		err = json.NewEncoder(os.Stdout).Encode(report)
	}
	if err != nil {
		log.Print(err)
		os.Exit(2)
	}
	if !*asJSON {
		fmt.Print(report)
	}
	switch {
	case report.Verdict() == synod.Violated:
		os.Exit(1)
	case !report.AtDepth && !report.Complete:
		os.Exit(2)
	case !*asJSON:
		fmt.Printf("\nNo read is stale in any run of up to %d steps.\n", report.Depth)
	}
}
