package node_test

import (
	"errors"
	"testing"
	"time"

	"github.com/synod/synod/internal/live/guard"
	"github.com/synod/synod/internal/live/node"
)

func TestWhatWaitsForAClockHappensWhenItsTimeComes(t *testing.T) {
	b := newBench(t, `
		message Note
		message Vote
		role Node {
			clock since
			var rang = false
			var read = false
			var counted = false
			timer alarm after 10ms when since >= 1 { rang = true }
			defer Note when since < 2
			on Note { read = true }
			on 1 Vote votes when since >= 3 { counted = true }
			external action arm { start alarm; send Note to self; send Vote to self }
		}`, guard.Options{Level: guard.Step})
	_ = b.do(0, "arm")
	b.wait(10 * time.Millisecond)
	for _, variable := range []string{"rang", "read", "counted"} {
		b.wait(980 * time.Millisecond)
		b.expect(0, variable, "false")
		b.wait(20 * time.Millisecond)
		b.expect(0, variable, "true")
	}
}

func TestANodeSleepsUnlessAClockKeepsAnActionBack(t *testing.T) {
	b := newBench(t, `
		role Node {
			clock since
			var granted = false
			external action grant { granted = true; since = 0 }
			action expire when granted and since >= 1 { granted = false }
		}`, guard.Options{Level: guard.Off})
	_ = b.do(0, "grant")
	b.wait(990 * time.Millisecond)
	b.expect(0, "granted", "true")
	b.wait(20 * time.Millisecond)
	b.expect(0, "granted", "false")
	if wake := b.nodes[0].Wake(); wake != node.Never {
		t.Errorf("with nothing to wait for at %v, the node wakes at %v", b.now, wake)
	}
}

func TestVotesLeftOverFromQuorumsAreNotSearchedAgain(t *testing.T) {
	b := newBench(t, `
		network fifo
		message Ask { n: int }
		message Ack { n: int }
		role Leader {
			var asked = 0
			var done = 0
			external action ask { asked += 1; broadcast Ask{asked} to Follower }
			on majority(Follower) Ack acks by n { done += 1 }
		}
		role Follower[3] { on Ask m { reply Ack{m.n} } }`, guard.Options{Level: guard.Off})
	// Searching them all at each step takes minutes, and this a fraction of a second.
	for began, asked := time.Now(), 0; asked < 1500; asked++ {
		_ = b.do(0, "ask")
		if b.wait(2 * time.Millisecond); time.Since(began) > 15*time.Second {
			t.Fatalf("only %d quorums in 15 s", asked)
		}
	}
	b.expect(0, "done", "1500")
}

func TestAnInvariantNeedsOnlyTheAgentsThatItReads(t *testing.T) {
	const roles = `
		role Counter { var n = 0; external action add { n += 1 } }
		role Lamp[2] { var lit = false; external action light { lit = true } }
		role Coin { var heads: bool = any }
		invariant small: Counter.n <= 1
		`
	b := newBench(t, roles, guard.Options{Level: guard.Step, Hold: true})
	if first, second := b.do(0, "add"), b.do(0, "add"); first != nil || !errors.Is(second, node.ErrBlocked) {
		t.Errorf("with no word from others, adding gave %v and then %v", first, second)
	}
	b = newBench(t, roles+"invariant dark: count(l in Lamp: l.lit) == 0", guard.Options{Level: guard.Step})
	if !errors.Is(b.do(1, "light"), node.ErrBlocked) {
		t.Error("a lamp was lit because the coin had not been heard from")
	}
}

func TestTheClaimOfAClientThatGaveUpLapses(t *testing.T) {
	b := newBench(t, `
		network unreliable
		message Go
		role Starter { external action fire(l: Lamp) { send Go to l } }
		role Lamp[2] { var lit = false; on Go { lit = true }; external action light { lit = true }; external action dim { lit = false } }
		invariant one_lit: no a, b in Lamp: a != b and a.lit and b.lit`, guard.Options{Level: guard.Steer})
	for i, lamp := range []string{"Lamp[1]", "Lamp[2]"} {
		_ = b.do(0, "fire", lamp)
		b.wait(100 * time.Millisecond)
		b.expect(1+i, "lit", "true")
		_ = b.do(1+i, "dim")
		b.wait(100 * time.Millisecond)
	}
	if !errors.Is(b.do(1, "light"), node.ErrBlocked) {
		t.Fatal("a step went ahead that a copy of Go could turn into a violation")
	}
	b.wait(100 * time.Millisecond)
	_ = b.do(0, "fire", "Lamp[2]")
	b.wait(11 * time.Second)
	b.expect(2, "lit", "true")
}

// relay passes a number down a chain, in which no link may be ahead of the one before it.
const relay = `
	message Pass { n: int }
	role Link[i in 1..3] {
		var n = 0
		external action add { n += 1; send Pass{n} to Link[2] }
		external action forge { send Pass{n + 1} to Link[2] }
		on Pass m { n = m.n; if i == 2 { send Pass{n} to Link[3] } }
	}
	invariant ordered: all a, b in Link: a < b => a.n >= b.n`

func TestAMessageThatOutrunsItsSnapshotsIsNotDropped(t *testing.T) {
	b := newBench(t, relay, guard.Options{Level: guard.Step})
	for range 20 {
		_ = b.do(0, "add")
		b.wait(time.Millisecond)
	}
	b.wait(50 * time.Millisecond)
	if b.expect(2, "n", "20"); len(b.notes) > 0 {
		t.Errorf("the guard %s a step of a correct protocol", b.notes[0].Action)
	}
}

func TestAMessageThatDoesHarmIsDroppedOnceThePeersAnswerOrStaySilent(t *testing.T) {
	for cut, within := range map[bool]time.Duration{false: 20 * time.Millisecond, true: guard.StaleAfter + 20*time.Millisecond} {
		b := newBench(t, relay, guard.Options{Level: guard.Step})
		_ = b.do(0, "forge")
		b.wait(time.Millisecond)
		b.cut = cut
		b.wait(within)
		if b.expect(1, "n", "0"); len(b.notes) != 1 || b.notes[0].Action != guard.Blocked {
			t.Errorf("with the links cut: %t, the guard's notes are %v, want one step blocked", cut, b.notes)
		}
	}
}
