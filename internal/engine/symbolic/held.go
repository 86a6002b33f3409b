package symbolic

import "github.com/synod/synod/internal/math/bdd"

// held is a variable whose node stays kept as it changes.
type held struct {
	manager *bdd.Manager
	bdd.Node
}

func (c *encoding) hold(node bdd.Node) *held { return &held{c.Manager, c.Keep(node)} }

// set reports whether that is a change.
func (h *held) set(node bdd.Node) bool {
	old := h.Node
	h.Node = h.manager.Keep(node)
	h.manager.Drop(old)
	return node != old
}

// release gives the node, which lasts until the next collection.
func (h *held) release() bdd.Node {
	h.manager.Drop(h.Node)
	return h.Node
}
