package election_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"testing"
	"time"

	"github.com/synod/synod"
	"github.com/synod/synod/examples/election"
	"github.com/synod/synod/synodtest"
)

func newSystem() *synod.System[*election.Voter, election.Message] {
	return &synod.System[*election.Voter, election.Message]{
		Nodes:      3,
		New:        func(int) *election.Voter { return &election.Voter{} },
		Timers:     []synod.Timer{{Name: "election", Min: 10 * time.Millisecond, Max: 50 * time.Millisecond}},
		Network:    synod.Lossy,
		Faults:     map[synod.Fault]int{synod.Restart: 1},
		Invariants: map[string]func([]*election.Voter) error{"one_leader": oneLeader},
		Goals:      map[string]func([]*election.Voter) bool{"elected": elected},
		Limits:     map[string]func([]*election.Voter) bool{"first_term": inFirstTerm},
	}
}

func oneLeader(voters []*election.Voter) error {
	for i, a := range voters {
		for j, b := range voters[:i] {
			if a.Leads && b.Leads && a.Term == b.Term {
				return fmt.Errorf("nodes %d and %d both lead term %d", j, i, a.Term)
			}
		}
	}
	return nil
}

func elected(voters []*election.Voter) bool {
	return slices.ContainsFunc(voters, func(v *election.Voter) bool { return v.Leads })
}

func inFirstTerm(voters []*election.Voter) bool {
	return !slices.ContainsFunc(voters, func(v *election.Voter) bool { return v.Term > 1 })
}

func TestAtMostOneLeads(t *testing.T) {
	synodtest.Check(t, newSystem(), synod.CheckOptions{})
}

func Example_forgetfulVoters() {
	system := newSystem()
	system.New = func(int) *election.Voter { return &election.Voter{Forgetful: true} }
	report, err := system.Check(context.Background(), synod.CheckOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, step := range report.Counterexample().Steps {
		fmt.Println(step.Agent, step.Event)
	}
	// Output:
	// Node[0] fires timer election
	// Node[1] fires timer election
	// Node[2] receives Message{Term: 1} from Node[0]
	// Node[0] receives Message{Term: 1, Granted: true} from Node[2]
	// Node[2] restarts
	// Node[2] receives Message{Term: 1} from Node[1]
	// Node[1] receives Message{Term: 1, Granted: true} from Node[2]
}
