package synod_test

import (
	"context"
	"fmt"
	"log"

	"github.com/synod/synod"
	"github.com/synod/synod/node"
)

// Replica copies the values that node 0 is given, and trusts the network to keep their order.
type Replica struct{ Value, Puts int }

func (*Replica) Start(node.Env[int], bool)     {}
func (*Replica) Timeout(node.Env[int], string) {}

func (r *Replica) Receive(_ node.Env[int], _ int, value int) {
	if value < r.Value {
		panic("time runs backwards")
	}
	r.Value = value
}

func (r *Replica) Put(env node.Env[int], _ string) {
	r.Value, r.Puts = r.Value+1, r.Puts-1
	env.Broadcast(r.Value)
}

func newReplicas() *synod.System[*Replica, int] {
	return &synod.System[*Replica, int]{
		Nodes:   2,
		New:     func(id int) *Replica { return &Replica{Puts: []int{2, 0}[id]} },
		Actions: []synod.Action[*Replica, int]{{Name: "put", Do: (*Replica).Put, When: func(r *Replica) bool { return r.Puts > 0 }}},
		Invariants: map[string]func([]*Replica) error{"behind": func(replicas []*Replica) error {
			if replicas[1].Value > replicas[0].Value {
				return fmt.Errorf("the copy is ahead, at %d", replicas[1].Value)
			}
			return nil
		}},
	}
}

func ExampleSystem() {
	system := newReplicas()
	for _, system.Network = range []synod.Network{synod.FIFO, synod.Reliable} {
		report, err := system.Check(context.Background(), synod.CheckOptions{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(system.Network, report.Verdict())
		if run := report.Counterexample(); run != nil {
			for _, step := range run.Steps {
				fmt.Println(" ", step.Agent, step.Event)
			}
		}
	}
	// Output:
	// fifo holds
	// reliable violated
	//   Node[0] does put
	//   Node[0] does put
	//   Node[1] receives int(2) from Node[0]
	//   Node[1] receives int(1) from Node[0]
}

func ExampleSystem_Run() {
	ctx := context.Background()
	cluster, err := newReplicas().Run(synod.RunOptions{Guard: synod.GuardStep})
	if err != nil {
		log.Fatal(err)
	}
	defer cluster.Close()
	fmt.Println(cluster.Do(ctx, 0, "put"))
	fmt.Println(cluster.Do(ctx, 1, "put"))
	_ = cluster.Read(ctx, 0, func(r *Replica) { fmt.Println(r.Value) })
	// Output:
	// <nil>
	// it is not enabled
	// 1
}
