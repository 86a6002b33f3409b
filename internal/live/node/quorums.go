package node

import (
	"slices"

	"github.com/synod/synod/internal/live/guard"
	"github.com/synod/synod/internal/live/program"
	"github.com/synod/synod/internal/trace"
)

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
