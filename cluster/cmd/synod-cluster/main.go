// Synod-cluster spreads the cells of a sweep over many machines, through a Temporal server. Synod finds it on PATH.
package main

import (
	"os"

	"github.com/synod/synod/cluster/internal/dispatch"
)

func main() {
	os.Exit(dispatch.Main(os.Args[1:]))
}
