package main

import (
	"io"
	"log"
	"slices"
	"strconv"
	"sync"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"

	"github.com/synod/synod/node"
)

// message is raft's own. The network says whom it is from and to.
type message = *raftpb.Message

// server is what an application keeps around a raft.RawNode.
type server struct {
	raft    *raft.RawNode
	storage *raft.MemoryStorage

	commit             uint64
	reads              []read
	campaigns, retries int
}

type read struct {
	Committed uint64 // somewhere, when it began
	Index     uint64 // at which raft lets it be served; 0 until then
}

// Start takes this node through its part in an election, so that runs begin from a settled cluster.
func (s *server) Start(env node.Env[message], _ bool) {
	s.boot(env.Self())
	for _, m := range election() {
		if receiver(m) == env.Self() {
			must(step(s.raft, m))
			s.ready()
		}
	}
}

// election is all the messages by which node 0 comes to lead, and the others to know its log.
var election = sync.OnceValue(func() (messages []message) {
	var cluster [members]server
	for id := range cluster {
		messages = append(messages, cluster[id].boot(id)...)
	}
	for i := 0; i < len(messages); i++ {
		to := &cluster[receiver(messages[i])]
		must(step(to.raft, messages[i]))
		messages = append(messages, to.ready()...)
	}
	return messages
})

// quiet spares raft the time of wording what no one reads.
type quiet struct{ raft.Logger }

func (quiet) Infof(string, ...any) {}

var silent = quiet{&raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)}}

func (s *server) boot(id int) []message {
	var err error
	s.storage = raft.NewMemoryStorage()
	must(call(s.storage.ApplySnapshot, firstSnapshot()))
	s.raft, err = raft.NewRawNode(&raft.Config{
		ID: raftID(id), Storage: s.storage, Logger: silent, ElectionTick: 10, HeartbeatTick: 1, MaxSizePerMsg: 1 << 20, MaxInflightMsgs: 16,
	})
	if must(err); id == 0 {
		must(s.raft.Campaign())
	}
	return s.ready()
}

// Receive gives raft a message.
func (s *server) Receive(env node.Env[message], from int, m message) {
	address(m, raftID(from), raftID(env.Self()))
	must(step(s.raft, m))
	s.flush(env)
}

func (s *server) leads() bool { return s.raft.BasicStatus().RaftState == raft.StateLeader }

// Timeout is never called: raft's own election timer is random, so campaign stands for it.
func (*server) Timeout(node.Env[message], string) {}

func (s *server) campaign(env node.Env[message], _ string) {
	s.campaigns++
	must(s.raft.Campaign())
	s.flush(env)
}

func (s *server) read(env node.Env[message], committed string) {
	index, err := strconv.ParseUint(committed, 10, 64)
	must(err)
	s.reads = append(s.reads, read{Committed: index})
	s.ask(env, len(s.reads)-1)
}

// retry asks again for the first read, as etcd does when an answer seems slow.
func (s *server) retry(env node.Env[message], _ string) {
	s.retries++
	s.ask(env, 0)
}

func (s *server) ask(env node.Env[message], read int) {
	s.raft.ReadIndex(readName(s.raft.BasicStatus().ID, read))
	s.flush(env)
}

// readName is unique in the cluster, as raft requires.
func readName(id uint64, number int) []byte { return []byte{byte('a' + id - 1), byte('1' + number)} }

func (s *server) flush(env node.Env[message]) {
	for _, m := range s.ready() {
		to := receiver(m)
		address(m, 0, 0)
		env.Send(to, m)
	}
}

// ready does all that raft asks for, but for sending.
func (s *server) ready() (messages []message) {
	for s.raft.HasReady() {
		ready := s.raft.Ready()
		if !raft.IsEmptyHardState(ready.HardState) {
			s.commit = number(ready.Commit)
			must(s.storage.SetHardState(ready.HardState))
		}
		must(s.storage.Append(ready.Entries))
		for _, answer := range ready.ReadStates {
			for i := range s.reads {
				if s.reads[i].Index == 0 && slices.Equal(answer.RequestCtx, readName(s.raft.BasicStatus().ID, i)) {
					s.reads[i].Index = answer.Index
				}
			}
		}
		messages = append(messages, messagesIn(ready)...)
		s.raft.Advance(ready)
	}
	return messages
}

// Raft numbers its nodes from 1.
func raftID(id int) uint64 { return uint64(id) + 1 }

func must(err error) {
	if err != nil {
		panic(err)
	}
}
