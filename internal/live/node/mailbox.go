package node

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/synod/synod/internal/live/guard"
	"github.com/synod/synod/internal/live/program"
	"github.com/synod/synod/internal/live/wire"
	"github.com/synod/synod/internal/model"
	"github.com/synod/synod/internal/trace"
	"github.com/synod/synod/internal/value"
)

// A payload is one more than the type of its message, then the serial or the round and the message; or 0 for none. The
// rest is the guard's frame.

// mailbox is the messages that have arrived and are deferred, wait for a quorum, or wait for the guard.
type mailbox struct {
	pending   []mail // oldest first
	tried     int    // how many of them have been, since the variables or the guard's view changed
	unsettled bool   // they have changed since
	waiting   bool   // for the guard
	epoch     uint64 // the guard's, at the last pass
}

// mail is a pending message.
type mail struct {
	program.Letter
	// Too few earlier messages match it for a quorum, whatever the variables. That lasts, since none is ever added before it.
	lonely bool
}

// Past this many pending messages, the oldest is dropped.
const mostPending = 1 << 14

func (n *Node) send(letter *program.Letter) {
	n.Counts.Sent++
	serial := letter.Serial
	if n.rounds.number > 0 {
		serial = uint64(n.rounds.number)
	}
	payload := wire.Append(wire.AppendNumbers(make([]byte, 0, 64), uint64(1+letter.Kind.Index), serial), letter.Kind, letter.Message)
	bare := len(payload)
	if n.guard != nil {
		payload = n.guard.Rider(payload, letter.To)
	}
	n.out.Packets = append(n.out.Packets, Packet{letter.To, payload, letter, bare})
}

// Deliver hands the node a packet. If that is malformed, nothing changes, and the connection should be closed.
func (n *Node) Deliver(now time.Duration, from int, payload []byte) error {
	n.advance(now)
	r, letter := &wire.Reader{Model: n.Model, Rest: payload}, program.Letter{From: from, To: n.Agent}
	if kind := r.Below(1 + len(n.Model.Messages)); kind > 0 {
		letter.Kind, letter.Serial = n.Model.Messages[kind-1], uint64(r.Below(1<<62))
		if letter.Message = r.Value(letter.Kind); r.Err == nil && !letter.Kind.Signed && letter.Message.Items()[0].Int() != int64(from) {
			r.Fail(errors.New("it names another sender"))
		}
	}
	if r.Err == nil && len(r.Rest) > 0 && n.guard != nil {
		r.Err = n.guard.Receive(n.now, from, r.Rest)
	}
	if r.Err != nil {
		return fmt.Errorf("a malformed packet: %w", r.Err)
	}
	if letter.Kind != nil {
		n.Counts.Received++
		n.admit(letter)
	}
	n.settle()
	return nil
}

func (n *Node) admit(letter program.Letter) {
	if n.Model.Network.Kind == model.Lockstep {
		n.admitToRound(letter)
		return
	}
	// A copy adds nothing where any message can come again.
	if n.Model.Network.Kind == model.Unreliable && slices.ContainsFunc(n.pending, func(l mail) bool {
		return l.From == letter.From && l.Kind == letter.Kind && value.Equal(l.Message, letter.Message)
	}) {
		return
	}
	if len(n.pending) == mostPending {
		n.pending, n.tried, n.Counts.Dropped = n.pending[1:], max(0, n.tried-1), n.Counts.Dropped+1
	}
	n.pending = append(n.pending, mail{Letter: letter})
}

// settle takes pending messages until no more can be.
func (n *Node) settle() {
	for {
		retries := n.unsettled || n.waiting && n.guard.Epoch != n.epoch
		if !retries && n.tried == len(n.pending) {
			return
		}
		if retries {
			n.tried, n.unsettled, n.waiting = 0, false, false
		}
		if n.guard != nil {
			n.epoch = n.guard.Epoch
		}
		if retries {
			n.trySuspicions()
			n.retryUrges()
		}
		n.pass()
		if retries && !n.unsettled && n.guard != nil {
			n.guard.Retried()
		}
	}
}

// pass tries each message that has not been, until the variables change.
func (n *Node) pass() {
	for n.tried < len(n.pending) && !n.unsettled {
		at := n.tried
		n.runner.ReadClock = false
		if n.isInert(at) || n.isHeldUp(at) || !n.offer(at) {
			n.tried++
			n.watchClocks()
		}
	}
}

// isInert reports whether only a later message can take this one out of the mailbox.
func (n *Node) isInert(at int) bool {
	return n.pending[at].lonely && len(n.role.Takers[n.pending[at].Kind.Index]) == 0
}

func (n *Node) isDeferred(letter program.Letter) bool {
	return n.runner.Acceptor(n.vars, n.role.Defers[letter.Kind.Index], letter) != nil
}

// IsOffered reports whether a message that came now would be looked at, being neither deferred nor behind another.
func (n *Node) IsOffered(letter program.Letter) bool {
	return !n.isDeferred(letter) && !slices.ContainsFunc(n.pending, func(l mail) bool { return l.From == letter.From })
}

// isHeldUp reports whether a message is behind another on its link that does not just wait for a quorum.
func (n *Node) isHeldUp(at int) bool {
	return n.Model.Network.Kind == model.FIFO && slices.ContainsFunc(n.pending[:at], func(l mail) bool {
		return l.From == n.pending[at].From && (!n.role.Waits[l.Kind.Index] || n.isDeferred(l.Letter) || n.runner.Acceptor(n.vars, n.role.Takers[l.Kind.Index], l.Letter) != nil)
	})
}

// offer reports whether a message has left the mailbox.
func (n *Node) offer(at int) bool {
	letter := n.pending[at].Letter
	if n.isDeferred(letter) {
		return false
	}
	e := n.runner.Acceptor(n.vars, n.shuffled(n.role.Takers[letter.Kind.Index]), letter)
	switch {
	case e == nil && n.role.Waits[letter.Kind.Index]:
		return !n.pending[at].lonely && n.completeQuorum(at)
	case e == nil:
		n.Counts.Dropped++
		n.commit(&program.Event{Kind: trace.Drop, Agent: n.Agent, Letters: []program.Letter{letter}}, &program.Outcome{Vars: n.vars, Clocks: n.runner.Clocks})
	case n.try(e) == guard.Wait:
		return false
	}
	n.pending = slices.Delete(n.pending, at, at+1)
	return true
}

// shuffled lets any of several handlers take a message.
func (n *Node) shuffled(handlers []*program.Handler) []*program.Handler {
	if len(handlers) < 2 {
		return handlers
	}
	first := n.random.IntN(len(handlers))
	return slices.Concat(handlers[first:], handlers[:first])
}

// For one message, at most this many quorums are put to a guard condition.
const mostQuorums = 1 << 10

// completeQuorum looks for a quorum of a message and earlier ones, the latest first.
func (n *Node) completeQuorum(last int) bool {
	kind, lonely := n.pending[last].Kind, true
	for _, h := range n.role.Quorums {
		if h.Message != kind {
			continue
		}
		tries, verdict := 0, guard.Block
		var e *program.Event
		var extend func(chosen []int) []int
		extend = func(chosen []int) []int {
			if len(chosen) == h.Count {
				lonely = false
				if tries, e = tries+1, n.quorumOf(h, chosen); n.runner.Accepts(n.vars, e) {
					return chosen
				}
				return nil
			}
			for at := chosen[len(chosen)-1] - 1; at >= h.Count-len(chosen)-1 && tries < mostQuorums; at-- {
				if !n.matches(h, chosen, at) {
					continue
				}
				if n.isDeferred(n.pending[at].Letter) || n.isHeldUp(at) {
					lonely = false
					continue
				}
				if quorum := extend(append(slices.Clip(chosen), at)); quorum != nil {
					return quorum
				}
				tries++
			}
			return nil
		}
		quorum := extend([]int{last})
		if lonely = lonely && tries < mostQuorums; quorum != nil {
			verdict = n.try(e)
		}
		if verdict == guard.Allow {
			for _, at := range quorum {
				n.pending = slices.Delete(n.pending, at, at+1)
			}
			n.tried -= len(quorum) - 1
			return true
		}
	}
	n.pending[last].lonely = lonely
	return false
}

func (n *Node) matches(h *program.Handler, chosen []int, at int) bool {
	letter := &n.pending[at]
	return letter.Kind == h.Message && !slices.ContainsFunc(chosen, func(other int) bool { return !h.Joins(letter.Message, n.pending[other].Message) })
}

func (n *Node) quorumOf(h *program.Handler, chosen []int) *program.Event {
	e := &program.Event{Kind: trace.Receive, Agent: n.Agent, Handler: h}
	for _, at := range chosen {
		e.Letters = append(e.Letters, n.pending[at].Letter)
	}
	return e
}
