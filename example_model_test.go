package synod_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/synod/synod"
)

func ExampleLoad() {
	// The same as: synod check twophase.synod -D N=4
	model, err := synod.Load("examples/twophase.synod", synod.Settings{Defines: map[string]string{"N": "4"}})
	if err != nil {
		log.Fatal(err)
	}
	report, err := model.Check(context.Background(), synod.CheckOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range report.Results {
		fmt.Println(result.Name, result.Verdict)
	}
	// Output:
	// consistent holds
	// all_commit holds
}

func ExampleModel_Check() {
	model, err := synod.Load("examples/paxos.synod", synod.Settings{Without: []string{"keep_promise"}})
	if err != nil {
		log.Fatal(err)
	}
	report, err := model.Check(context.Background(), synod.CheckOptions{Properties: []string{"agreement"}})
	if err != nil {
		log.Fatal(err)
	}
	run := report.Counterexample()
	fmt.Println(run.Property, "is", report.Verdict(), "in", len(run.Steps), "steps")
	fmt.Println(run.Steps[0].Agent, run.Steps[0].Event, run.Steps[0].Details)
	// Output:
	// agreement is violated in 12 steps
	// Proposer[1] does prepare [sends Prepare{ballot: 1} to Acceptor[1..3]]
}

func ExampleModel_Synth() {
	model, err := synod.Load("examples/fischer.synod", synod.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	report, err := model.Synth(context.Background(), synod.CheckOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Results[0].Name, "holds when", report.Results[0].Constraint)
	// Output: mutex holds when T >= D
}

func ExampleModel_Attack() {
	model, err := synod.Load("examples/paxos.synod", synod.Settings{Without: []string{"keep_promise"}})
	if err != nil {
		log.Fatal(err)
	}
	report, err := model.Attack(context.Background(), synod.AttackOptions{Episodes: 1000})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Counterexample().Property, "is", report.Verdict())
	// Output: agreement is violated
}

func ExampleModel_Simulate() {
	model, err := synod.Load("examples/paxos.synod", synod.Settings{Without: []string{"keep_promise"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, guard := range []synod.Guard{synod.GuardOff, synod.GuardSteer} {
		report, err := model.Simulate(context.Background(), synod.SimulateOptions{Runs: 100, Guard: guard})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("guard %s: %s\n", guard, report.Verdict())
	}
	// Output:
	// guard off: violated
	// guard steer: inconclusive
}

func ExampleModel_Replay() {
	ctx := context.Background()
	broken, err := synod.Load("examples/twophase.synod", synod.Settings{Without: []string{"unanimous"}})
	if err != nil {
		log.Fatal(err)
	}
	report, err := broken.Check(ctx, synod.CheckOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fixed, err := synod.Load("examples/twophase.synod", synod.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	_, err = fixed.Replay(ctx, report.Counterexample())
	fmt.Println("the fix rules the run out:", errors.Is(err, synod.ErrImpossible))
	// Output: the fix rules the run out: true
}
