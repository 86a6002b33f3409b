package main

import (
	"encoding/json"
	"sync"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
)

// Where v3.6 has a value, v3.7 has a pointer to it. These let one harness build with both.

func step(node *raft.RawNode, m message) error { return call(node.Step, m) }

func call[Param, T any](f func(Param) error, arg *T) error {
	if pointer, ok := any(arg).(Param); ok {
		return f(pointer)
	}
	return f(*any(arg).(*Param))
}

// pointerAt is the T that a field holds, or points to.
func pointerAt[T, Field any](field *Field) *T {
	if pointer, ok := any(field).(*T); ok {
		return pointer
	}
	return any(*field).(*T)
}

func number[Field any](field Field) uint64 {
	if pointer := pointerAt[uint64](&field); pointer != nil {
		return *pointer
	}
	return 0
}

func setNumber[Field any](field *Field, n uint64) {
	switch field := any(field).(type) {
	case *uint64:
		*field = n
	case **uint64:
		if *field = &n; n == 0 {
			*field = nil
		}
	}
}

func messagesIn(ready raft.Ready) (messages []message) {
	for i := range ready.Messages {
		messages = append(messages, pointerAt[raftpb.Message](&ready.Messages[i]))
	}
	return messages
}

func receiver(m message) int { return int(number(m.To)) - 1 }

func address(m message, from, to uint64) {
	setNumber(&m.From, from)
	setNumber(&m.To, to)
}

// firstSnapshot has the configuration, at index 1.
var firstSnapshot = sync.OnceValue(func() *raftpb.Snapshot {
	var voters []uint64
	for id := range members {
		voters = append(voters, raftID(id))
	}
	text, err := json.Marshal(map[string]any{"metadata": map[string]any{"index": 1, "term": 1, "conf_state": map[string]any{"voters": voters}}})
	must(err)
	snapshot := new(raftpb.Snapshot)
	must(json.Unmarshal(text, snapshot))
	return snapshot
})
