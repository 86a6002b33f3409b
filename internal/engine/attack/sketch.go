package attack

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/synod/synod/internal/model"
	"github.com/synod/synod/internal/value"
)

// shape is a value with every agent alike, and with the numbers that a focus is about set apart.
type shape struct {
	hash    uint64
	numbers []int64
}

func shapeOf(t model.Type, v value.Value) (s shape) {
	s.hash = s.add(t, v)
	return s
}

func (s *shape) add(t model.Type, v value.Value) (h uint64) {
	if v.IsNone() {
		return 1
	}
	switch t := t.(type) {
	case model.Agent:
		return 2
	case model.Int:
		if uint64(t.Max-t.Min) > 1 {
			s.numbers = append(s.numbers, v.Int())
			return 2
		}
		return mix(3, uint64(v.Int()))
	case model.Bool, *model.Enum:
		if text, isText := v.Text(); isText {
			return xxh3.HashString(text)
		}
		return mix(3, uint64(v.Int()))
	case model.Optional:
		return s.add(t.Elem, v)
	case model.Set:
		for _, item := range v.Items() {
			h += mix(4, s.add(t.Elem, item))
		}
	case model.Map:
		for entry := range slices.Chunk(v.Items(), 2) {
			h += mix(s.add(t.Key, entry[0]), s.add(t.Elem, entry[1]))
		}
	default:
		for i, item := range v.Items() {
			h = mix(h, s.add(model.ItemType(t, i), item))
		}
	}
	return h
}

// through hashes a shape. The scale is all the numbers in sight, in ascending order.
func (s *shape) through(f focus, scale []int64) uint64 {
	h := s.hash
	for _, n := range s.numbers {
		switch f {
		case exact:
			h = mix(h, uint64(n))
		case ranked:
			rank, _ := slices.BinarySearch(scale, n)
			h = mix(h, uint64(rank))
		}
	}
	return h
}

// anonymous hashes a value with every agent alike.
func anonymous(t model.Type, v value.Value) uint64 {
	s := shapeOf(t, v)
	return s.through(exact, nil)
}

// sketcher hashes what lenses show of a lane's state.
type sketcher struct {
	*lane
	known  [][][]shape // by role and local state: each variable's
	proofs []shape     // the latest certificate of each kind
	scale  []int64
	agents []uint64
}

func (s *sketcher) shapesOf(agent int) []shape {
	if s.known == nil {
		s.known = make([][][]shape, len(s.model.Roles))
	}
	role, local := s.model.Agents[agent].Role, int(s.State[agent])
	known := &s.known[role.Index]
	if local >= len(*known) {
		*known = append(*known, make([][]shape, local+1-len(*known))...)
	}
	if (*known)[local] == nil {
		for i, v := range s.env.World.Vars(agent) {
			(*known)[local] = append((*known)[local], shapeOf(role.Vars[i].Type, v))
		}
	}
	return (*known)[local]
}

// setting hashes what every lens shows: the phase, the shared variables, and the oracles while they last.
func (s *sketcher) setting() (h uint64) {
	h = uint64(s.env.Phase)
	for i, v := range s.model.Shared {
		h = mix(h, anonymous(v.Type, s.env.Shared[i]))
	}
	if s.env.Phase+1 == len(s.model.Phases) {
		return h
	}
	for i, oracle := range s.model.Oracles {
		v := s.env.Oracles[i]
		if _, isAgent := oracle.Type.(model.Agent); isAgent {
			h = mix(h, uint64(flag(slices.Contains(s.traitors, int(v.Int())))))
		} else {
			h = mix(h, anonymous(oracle.Type, v))
		}
	}
	return h
}

func (s *sketcher) findProofs() {
	s.proofs = s.proofs[:0]
	hoard := s.Holdings()
	if hoard == nil {
		return
	}
	for i, t := range hoard.Types {
		if _, isCert := t.(model.Cert); !isCert {
			continue
		}
		for _, cert := range hoard.Copies(t) {
			proof := shapeOf(t, cert)
			proof.hash += uint64(i)
			s.proofs = append(slices.DeleteFunc(s.proofs, func(older shape) bool { return older.hash == proof.hash }), proof)
		}
	}
}

// sketch adds a hash for each lens.
func (s *sketcher) sketch(hashes []uint64, lenses []lens) []uint64 {
	s.watcher.Show(&s.env, s.State)
	if slices.ContainsFunc(lenses, func(l lens) bool { return l.hoard }) {
		s.findProofs()
	}
	setting := s.setting()
	for i := range lenses {
		hashes = append(hashes, mix(setting, s.through(&lenses[i])))
	}
	s.outcome.cost += 1 + len(lenses)/4
	return hashes
}

func (s *sketcher) through(l *lens) (h uint64) {
	proofs := s.proofs[:len(s.proofs)*flag(l.hoard)]
	switch l.focus {
	case ranked:
		s.findScale(l, proofs)
	case exact:
		h = uint64(s.env.Round)
	}
	for i := range proofs {
		h += mix(6, proofs[i].through(l.focus, s.scale))
	}
	s.agents = s.agents[:0]
	for _, agent := range s.honest {
		_, _, running := s.Standing(agent)
		role, vars := s.model.Agents[agent].Role.Index, s.shapesOf(agent)
		seen := uint64(2*role + flag(running))
		for _, v := range l.vars[role] {
			seen = mix(seen, vars[v].through(l.focus, s.scale))
		}
		if l.counts || !slices.Contains(s.agents, seen) {
			s.agents, h = append(s.agents, seen), h+mix(5, seen)
		}
	}
	return h
}

func (s *sketcher) findScale(l *lens, proofs []shape) {
	s.scale = s.scale[:0]
	for _, proof := range proofs {
		s.scale = append(s.scale, proof.numbers...)
	}
	for _, agent := range s.honest {
		vars := s.shapesOf(agent)
		for _, v := range l.vars[s.model.Agents[agent].Role.Index] {
			s.scale = append(s.scale, vars[v].numbers...)
		}
	}
	slices.Sort(s.scale)
	s.scale = slices.Compact(s.scale)
}
