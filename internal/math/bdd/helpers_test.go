package bdd

import "math"

// Collect frees all but the kept nodes, the roots and what they reach.
func (m *Manager) Collect(roots ...Node) { m.sweep(m.reached(roots)) }

// Sift collects, then tries to move every block to a better place, whatever that costs.
func (m *Manager) Sift(roots ...Node) {
	m.Collect(roots...)
	m.sift(roots, math.MaxInt/2)
}

// Holds evaluates f.
func (m *Manager) Holds(f Node, value func(Var) bool) bool {
	for !f.constant() {
		level, low, high := m.open(f)
		if f = low; value(m.order[level]) {
			f = high
		}
	}
	return f == True
}
