package host

import (
	"context"
	"slices"
	"sort"
	"time"

	"github.com/synod/synod/internal/live/node"
	"github.com/synod/synod/internal/live/transport"
	"github.com/synod/synod/internal/model"
)

// A batch of inputs shares one write to the disk. Its bounds keep timers on time.
const (
	mostInBatch  = 1024
	longestBatch = 10 * time.Millisecond
	mostOwn      = 1 << 16 // packets that a node has sent to itself and not yet had
)

// request is a command, or else a reading.
type request struct {
	command node.Command
	read    func(*node.Node)
	answer  chan error
	outcome error
}

type delayed struct {
	node.Packet
	due time.Duration
}

// loop is what only the node's own goroutine touches.
type loop struct {
	core      *node.Node
	origin    time.Time
	unreached map[int]bool // the peers that the first round waits for

	// These wait for the batch to be saved.
	arrivals []transport.Event
	asked    []request

	own     [][]byte
	delayed []delayed // the soonest first
	notes   []*note   // the latest last
	disk    Disk
}

func (n *Node) now() time.Duration { return time.Since(n.origin) }

func (n *Node) run(ctx context.Context) error {
	n.origin = time.Now()
	n.awaitPeers()
	for _, agent := range n.core.Suspectable(n.agent) {
		n.transport.Connect(agent)
	}
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		if err := n.commit(); err != nil {
			return err
		}
		if wait := n.nextDue() - n.now(); wait > 0 {
			timer.Reset(wait)
			select {
			case e := <-n.transport.Events():
				n.handle(e)
			case r := <-n.requests:
				n.accept(r)
			case <-timer.C:
			case <-ctx.Done():
			}
		}
		if ctx.Err() != nil {
			return nil
		}
		n.takeWaiting()
		// Messages come first, so that a node that was held up does not time out on what has arrived.
		if now := n.now(); n.core.Wake() <= now {
			n.core.Tick(now)
		}
	}
}

func (n *Node) nextDue() time.Duration {
	switch {
	case len(n.own) > 0:
		return 0
	case len(n.delayed) > 0:
		return min(n.core.Wake(), n.delayed[0].due)
	}
	return n.core.Wake()
}

func (n *Node) awaitPeers() {
	if n.core.Model.Network.Kind != model.Lockstep {
		return
	}
	n.unreached = map[int]bool{}
	for agent := range n.core.Model.Agents {
		if n.unreached[agent] = true; agent != n.agent {
			n.transport.Connect(agent)
		}
	}
	n.reached(n.agent)
}

func (n *Node) reached(agent int) {
	if delete(n.unreached, agent); n.unreached != nil && len(n.unreached) == 0 {
		n.unreached = nil
		n.core.Begin(n.now())
	}
}

func (n *Node) takeWaiting() {
	own := n.own[:min(len(n.own), mostInBatch)]
	for _, payload := range own {
		n.handle(transport.Event{Kind: transport.Arrived, Peer: n.agent, Payload: payload})
	}
	n.own = slices.Delete(n.own, 0, len(own))
	for taken, ends := 0, n.now()+longestBatch; taken < mostInBatch && n.now() < ends; taken++ {
		select {
		case e := <-n.transport.Events():
			n.handle(e)
		case r := <-n.requests:
			n.accept(r)
		default:
			return
		}
	}
}

func (n *Node) handle(e transport.Event) {
	switch e.Kind {
	case transport.Arrived:
		if err := n.core.Deliver(n.now(), e.Peer, e.Payload); err != nil {
			n.log.Warn("closed a connection", "peer", n.nameOf(e.Peer), "reason", err.Error())
			e.Reject()
		}
		n.arrivals = append(n.arrivals, e)
	case transport.Reached:
		n.reached(e.Peer)
	case transport.Lost:
		n.core.Suspect(n.now(), e.Peer)
	}
}

func (n *Node) nameOf(agent int) string { return n.options.Plan.Model.Agents[agent].Name }

func (n *Node) accept(r request) {
	if r.read == nil {
		r.outcome = n.core.Do(n.now(), r.command)
	}
	n.asked = append(n.asked, r)
}

// commit saves what a batch did, and only then lets anything of it be seen.
func (n *Node) commit() error {
	out := n.core.Drain()
	if n.store != nil && len(out.Writes) > 0 {
		began := time.Now()
		bytes, err := n.store.Save(out.Writes)
		if err != nil {
			return err
		}
		n.disk.add(bytes, time.Since(began))
	}
	for i := range out.Steps {
		n.options.Observe(&out.Steps[i])
	}
	n.sendDue()
	for _, p := range out.Packets {
		n.route(p)
	}
	n.record(out)
	for _, e := range n.arrivals {
		e.Acknowledge()
	}
	for _, r := range n.asked {
		if r.read != nil {
			r.read(n.core)
		}
		r.answer <- r.outcome
	}
	clear(n.arrivals)
	clear(n.asked)
	n.arrivals, n.asked = n.arrivals[:0], n.asked[:0]
	return nil
}

func (n *Node) route(p node.Packet) {
	switch {
	case p.To == n.agent:
		if len(n.own) == mostOwn {
			n.log.Warn("a queue is full, so its oldest packet was dropped", "peer", n.name)
			n.own = n.own[1:]
		}
		n.own = append(n.own, p.Payload)
	case n.options.Interfere != nil:
		if delay, drop := n.options.Interfere(n.agent, p); !drop {
			n.delay(p, n.now()+delay)
		}
	default:
		n.transport.Send(p.To, p.Payload, p.Letter != nil)
	}
}

func (n *Node) delay(p node.Packet, due time.Duration) {
	for _, d := range n.delayed {
		if d.To == p.To && n.core.Model.Network.Kind == model.FIFO {
			due = max(due, d.due)
		}
	}
	at := sort.Search(len(n.delayed), func(i int) bool { return n.delayed[i].due > due })
	n.delayed = slices.Insert(n.delayed, at, delayed{p, due})
	n.sendDue()
}

func (n *Node) sendDue() {
	for ; len(n.delayed) > 0 && n.delayed[0].due <= n.now(); n.delayed = n.delayed[1:] {
		p := n.delayed[0]
		n.transport.Send(p.To, p.Payload, p.Letter != nil)
	}
}
