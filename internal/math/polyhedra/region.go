package polyhedra

import (
	"iter"
	"slices"

	"github.com/synod/synod/internal/math/linear"
)

// Region is a union of polyhedra. With none it is empty.
type Region []*Polyhedron

// Add is the union of r and p. It drops the pieces that p contains and merges it with those that it can, and leaves
// r's array as it was.
func (c *Calculator) Add(r Region, p *Polyhedron) Region {
	if p == nil || c.anyContains(r, p) {
		return r
	}
	rest := append(make(Region, 0, len(r)+1), r...)
	for grown := true; grown; {
		grown = false
		rest = slices.DeleteFunc(rest, func(piece *Polyhedron) bool {
			union := c.Merge(p, piece)
			if union != nil && union != p {
				p, grown = union, true
			}
			return union != nil
		})
	}
	return append(rest, p)
}

func (c *Calculator) anyContains(r Region, p *Polyhedron) bool {
	return slices.ContainsFunc(r, func(piece *Polyhedron) bool { return c.Contains(piece, p) })
}

// Covers reports whether every point of p is in r.
func (c *Calculator) Covers(r Region, p *Polyhedron) bool {
	if p == nil || c.anyContains(r, p) {
		return true
	}
	return len(r) > 1 && c.coversInParts(r, p)
}

func (c *Calculator) coversInParts(r Region, p *Polyhedron) bool {
	// One point often refutes it, and else names the pieces that are sure to take something away.
	rays := p.rays()
	c.chosen = c.chosen.Emptied(rays.rows)
	c.chosen.Fill(rays.rows)
	centre := c.other.setSum(rays, c.chosen, p.large)
	best, fewest := -1, []bound(nil)
	for i, piece := range r {
		if piece == nil || !c.has(piece, centre) {
			continue
		}
		crossed := c.crossedBounds(p, piece)
		if len(crossed) == 0 {
			return true
		}
		if best < 0 || len(crossed) < len(fewest) {
			best, fewest = i, crossed
		}
	}
	if best < 0 {
		return false
	}
	others := slices.Delete(slices.Clone(r), best, best+1)
	for part := range c.outside(p, fewest) {
		if !c.coversInParts(others, part) {
			return false
		}
	}
	return true
}

// crossedBounds is the constraints of q that p does not entail.
func (c *Calculator) crossedBounds(p, q *Polyhedron) (crossed []bound) {
	for is := range q.bounds(&c.vector) {
		c.meter.Poll()
		if !c.entails(p, bound{&c.vector, is}) {
			crossed = append(crossed, bound{c.vector.clone(), is})
		}
	}
	return crossed
}

func (c *Calculator) has(p *Polyhedron, point *vector) bool {
	if !p.closureHas(point) {
		return false
	}
	facets, holes := p.facets(), p.holes()
holes:
	for h := range holes.rows {
		for facet := range holes.row(h).Members() {
			if point.side(facets.row(facet), p.large) != 0 {
				continue holes
			}
		}
		return false
	}
	return true
}

// outside lists disjoint parts that make up the points of p that break some bound.
func (c *Calculator) outside(p *Polyhedron, bounds []bound) iter.Seq[*Polyhedron] {
	return func(yield func(*Polyhedron) bool) {
		for i, b := range bounds {
			if i > 0 {
				p = c.meetBounds(p, bounds[i-1])
			}
			for _, negation := range b.negations() {
				if part := c.meetBounds(p, negation); part != nil && !yield(part) {
					return
				}
			}
		}
	}
}

func (b bound) negations() []bound {
	opposite := b.clone()
	opposite.negate()
	switch b.is {
	case linear.NonNegative:
		return []bound{{opposite, linear.Positive}}
	case linear.Positive:
		return []bound{{opposite, linear.NonNegative}}
	}
	return []bound{{opposite, linear.Positive}, {b.vector, linear.Positive}}
}

// Subtract is the points of r that are not in minus.
func (c *Calculator) Subtract(r, minus Region) (rest Region) {
	for _, p := range r {
		for _, part := range c.subtract(p, minus, nil) {
			rest = c.Add(rest, part)
		}
	}
	return rest
}

// subtract appends disjoint parts that make up p without minus.
func (c *Calculator) subtract(p *Polyhedron, minus, parts Region) Region {
	if p == nil || c.anyContains(minus, p) {
		return parts
	}
	for i, q := range minus {
		if q == nil {
			continue
		}
		if crossed := c.crossedBounds(p, q); c.meetBounds(p, crossed...) != nil {
			for part := range c.outside(p, crossed) {
				parts = c.subtract(part, minus[i+1:], parts)
			}
			return parts
		}
	}
	return append(parts, p)
}
