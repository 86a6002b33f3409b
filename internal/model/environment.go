package model

import (
	"slices"

	"github.com/synod/synod/internal/source"
)

// NetworkKind is a network's name in the language.
type NetworkKind string

// The networks.
const (
	Lockstep   NetworkKind = "lockstep"
	Reliable   NetworkKind = "reliable"
	FIFO       NetworkKind = "fifo"
	Lossy      NetworkKind = "lossy"
	Unreliable NetworkKind = "unreliable"
)

// NetworkKinds lists every network.
func NetworkKinds() []NetworkKind { return []NetworkKind{Lockstep, Reliable, FIFO, Lossy, Unreliable} }

// Network says how messages travel.
type Network struct {
	source.Span
	Kind NetworkKind

	Rounds      int // lock-step: the run ends after this round; 0 is never
	StableAfter int // lock-step: messages up to this round may be lost or late

	Capacity           int // messages on one link; 0 is the default
	EventuallyTimely   bool
	MinDelay, MaxDelay Expr // of type Time, or nil
}

// FaultKind is a fault's name in the language.
type FaultKind string

// The faults.
const (
	Crash           FaultKind = "crash"
	AtomicCrash     FaultKind = "atomic_crash"
	SendOmission    FaultKind = "send_omission"
	ReceiveOmission FaultKind = "receive_omission"
	GeneralOmission FaultKind = "general_omission"
	Restart         FaultKind = "restart"
	Byzantine       FaultKind = "byzantine"
)

// FaultKinds lists every fault.
func FaultKinds() []FaultKind {
	return []FaultKind{Crash, AtomicCrash, SendOmission, ReceiveOmission, GeneralOmission, Restart, Byzantine}
}

// Fault allows one kind of failure. A model has each kind at most once.
type Fault struct {
	source.Span
	Kind  FaultKind
	Max   int     // faulty agents, or for Restart the restarts in a run; may be 0
	Among []*Role // whose agents it can strike
}

// IsBetrayed reports whether some agent may be Byzantine.
func (m *Model) IsBetrayed() bool {
	return slices.ContainsFunc(m.Faults, func(fault Fault) bool { return fault.Kind == Byzantine && fault.Max > 0 })
}
