package main

import (
	"fmt"
	"strconv"

	"github.com/synod/synod"
)

// The bounds, over all the nodes of a run. A follower may campaign, and clients read at a node that takes itself to lead.
const (
	members   = 3
	campaigns = 1
	reads     = 2
	retries   = 1
)

// The log of a settled cluster has its configuration and its leader's empty entry. Each new leader adds one.
const settledCommit = 2

func newSystem() *synod.System[*server, message] {
	var commits []string
	for commit := settledCommit; commit <= settledCommit+campaigns; commit++ {
		commits = append(commits, strconv.Itoa(commit))
	}
	return &synod.System[*server, message]{
		Nodes:   members,
		New:     func(int) *server { return &server{} },
		Network: synod.Reliable, // in any order, and a message that is put off for the whole run is as good as lost
		Actions: []synod.Action[*server, message]{
			{Name: "campaign", Do: (*server).campaign, When: func(s *server) bool { return !s.leads() && s.campaigns < campaigns }},
			// The argument is a commit index that the client may have learned of from any node.
			{Name: "read", Do: (*server).read, Args: commits, When: func(s *server) bool { return s.leads() && len(s.reads) < reads }},
			{Name: "retry", Do: (*server).retry, When: func(s *server) bool { return s.leads() && s.retries < retries && len(s.reads) > 0 }},
		},
		Invariants: map[string]func([]*server) error{"fresh_reads": freshReads},
		Limits:     map[string]func([]*server) bool{"bounds": withinBounds},
		Ignore: []string{
			"raft.randomizedElectionTimeout", // drawn at random, and read only by Tick, in place of which there is campaign
			"raft.tick",                      // follows from the role
			"raft.logger", "raftLog.logger", "unstable.logger", "MemoryStorage.callStats",
		},
		Show: map[string]func(*server) any{
			"role":   func(s *server) any { return s.raft.BasicStatus().RaftState },
			"term":   func(s *server) any { return number(s.raft.BasicStatus().Term) },
			"commit": func(s *server) any { return s.commit },
			"reads":  func(s *server) any { return s.reads },
		},
	}
}

// freshReads is the property: a read's index is at least any commit index that a node had when the read began.
func freshReads(servers []*server) error {
	for id, s := range servers {
		for _, r := range s.reads {
			if r.Index != 0 && r.Index < r.Committed {
				return fmt.Errorf("a read that began after index %d was committed is served at index %d, by Node[%d]", r.Committed, r.Index, id)
			}
		}
	}
	return nil
}

// withinBounds also keeps a client from learning of a commit before there is one. Commit indexes only grow, so that it
// holds just after a read begins is all that it says.
func withinBounds(servers []*server) bool {
	var campaigned, begun, retried int
	var committed, learned uint64
	for _, s := range servers {
		campaigned, begun, retried, committed = campaigned+s.campaigns, begun+len(s.reads), retried+s.retries, max(committed, s.commit)
		for _, r := range s.reads {
			learned = max(learned, r.Committed)
		}
	}
	return campaigned <= campaigns && begun <= reads && retried <= retries && learned <= committed
}
