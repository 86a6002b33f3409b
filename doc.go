// Package synod checks, attacks, simulates and runs distributed protocols from Go.
//
// A protocol is either a [Model], which [Load] reads from a file, or a [System] of your own Go code, whose nodes
// implement [node.Node]. Each answers with a [Report], which has a [Trace] for each violation.
// Package [github.com/synod/synod/synodtest] makes a test of that.
//
// The guide is docs/go.md in the module.
package synod
