// Package election is a small protocol in plain Go, for docs/go.md: nodes elect at most one leader in each term.
package election

import "github.com/synod/synod/node"

// Message asks for a vote, or grants one.
type Message struct {
	Term    int
	Granted bool
}

// Voter is one node.
type Voter struct {
	Term  int // the latest in which it has voted
	Votes map[int]bool
	Leads bool

	Forgetful bool `synod:"-"` // the planted bug: it does not save its vote
}

// Start takes up the saved vote.
func (v *Voter) Start(env node.Env[Message], _ bool) {
	env.Load("term", &v.Term)
	env.StartTimer("election")
}

// Timeout stands for the next term.
func (v *Voter) Timeout(env node.Env[Message], _ string) {
	v.vote(env, v.Term+1)
	v.Votes = map[int]bool{env.Self(): true}
	env.Broadcast(Message{Term: v.Term})
}

// Receive grants one vote in each term, and counts its own.
func (v *Voter) Receive(env node.Env[Message], from int, m Message) {
	switch {
	case !m.Granted && m.Term > v.Term:
		v.vote(env, m.Term)
		env.Send(from, Message{Term: m.Term, Granted: true})
	case m.Granted && m.Term == v.Term && v.Votes != nil:
		v.Votes[from] = true
		if v.Leads = len(v.Votes) > env.Nodes()/2; v.Leads {
			env.StopTimer("election")
		}
	}
}

func (v *Voter) vote(env node.Env[Message], term int) {
	v.Term, v.Votes, v.Leads = term, nil, false
	if !v.Forgetful {
		env.Save("term", term)
	}
}
