package node

import (
	"errors"
	"fmt"
	"time"

	"github.com/synod/synod/internal/live/program"
	"github.com/synod/synod/internal/live/wire"
)

// A payload is one more than the type of its message, then the serial or the round and the message; or 0 for none. The
// rest is the guard's frame.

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
