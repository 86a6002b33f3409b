package bdd

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

const (
	tableVars = 8
	tableRows = 1 << tableVars
)

// table is a truth table. Bit v of a row's number is the value of variable v.
type table [tableRows]bool

func tabulate(value func(row int) bool) (t table) {
	for row := range t {
		t[row] = value(row)
	}
	return t
}

func tableOf(m *Manager, f Node) table {
	return tabulate(func(row int) bool { return m.Holds(f, func(v Var) bool { return row>>v&1 != 0 }) })
}

func (t table) exists(vars []Var) table {
	for _, v := range vars {
		t = tabulate(func(row int) bool { return t[row] || t[row^1<<v] })
	}
	return t
}

func (t table) support() (vars []Var) {
	for v := range Var(tableVars) {
		if t.exists([]Var{v}) != t {
			vars = append(vars, v)
		}
	}
	return vars
}

// trial is a pool of functions to which random operations are applied.
type trial struct {
	*testing.T
	m      *Manager
	random *rand.Rand
	pool   []Node
	tables []table
}

func (t *trial) operand() (Node, table) {
	i := t.random.IntN(len(t.pool))
	f, values := t.pool[i], t.tables[i]
	if t.random.IntN(4) == 0 {
		v := Var(t.random.IntN(tableVars))
		f, values = t.m.Var(v), tabulate(func(row int) bool { return row>>v&1 != 0 })
	}
	if t.random.IntN(2) == 0 {
		return f.Not(), tabulate(func(row int) bool { return !values[row] })
	}
	return f, values
}

func (t *trial) someVars(count int) (vars []Var) {
	for _, v := range t.random.Perm(tableVars)[:count] {
		vars = append(vars, Var(v))
	}
	return vars
}

// operate gives the result of a random operation and the table it should have.
func (t *trial) operate() (Node, table) {
	m := t.m
	f, a := t.operand()
	g, b := t.operand()
	h, c := t.operand()
	both := tabulate(func(row int) bool { return a[row] && b[row] })
	if m.Intersects(f, g) != (both != table{}) {
		t.Fatal("Intersects is wrong")
	}
	vars := t.someVars(t.random.IntN(4))
	switch t.random.IntN(10) {
	case 0:
		return m.And(f, g), both
	case 1:
		return m.Or(f, g), tabulate(func(row int) bool { return a[row] || b[row] })
	case 2, 3:
		return m.Xor(f, g), tabulate(func(row int) bool { return a[row] != b[row] })
	case 4:
		return m.Exists(f, m.Cube(vars)), a.exists(vars)
	case 5:
		return m.AndExists(f, g, m.Cube(vars)), both.exists(vars)
	case 6:
		before, most := m.Live(), t.random.IntN(10)
		result, ok := m.AndWithin(f, g, most)
		if made := m.Live() - before; made > most+1 || ok != (made <= most) {
			t.Fatalf("AndWithin %d made %d nodes and returned %v", most, made, ok)
		}
		if !ok {
			result = m.And(f, g)
		}
		return result, both
	case 7:
		to := t.someVars(len(vars))
		return m.Rename(f, m.NewRenaming(vars, to)), tabulate(func(row int) bool {
			source := row
			for i, v := range vars {
				source = source&^(1<<v) | row>>to[i]&1<<v
			}
			return a[source]
		})
	}
	return m.Ite(f, g, h), tabulate(func(row int) bool { return a[row] && b[row] || !a[row] && c[row] })
}

func (t *trial) check(f Node, want table) {
	m := t.m
	if tableOf(m, f) != want {
		t.Fatal("the truth table is wrong")
	}
	for i, g := range t.pool {
		if (f == g) != (want == t.tables[i]) {
			t.Fatal("one function has two nodes")
		}
	}
	if got := m.Support(f); !slices.Equal(got, want.support()) {
		t.Fatalf("support %v, want %v", got, want.support())
	}
	rows := int64(0)
	for _, value := range want {
		if value {
			rows++
		}
	}
	if got := m.Count(f, t.someVars(tableVars)); got.Int64() != rows {
		t.Fatalf("count %v, want %d", got, rows)
	}
	if f != False {
		path := True
		m.Pick(f, func(v Var, value bool) {
			if value && m.Intersects(f, m.And(path, m.Var(v).Not())) {
				t.Fatal("Pick passed over false")
			}
			path = m.And(path, literal(m, v, value))
		})
		if m.Intersects(path, f.Not()) {
			t.Fatal("Pick left the function")
		}
	}
}

func literal(m *Manager, v Var, value bool) Node {
	if value {
		return m.Var(v)
	}
	return m.Var(v).Not()
}

func TestOperationsAgreeWithTruthTables(t *testing.T) {
	for seed := range uint64(20) {
		const size, kept = 12, 6
		r := trial{t, New(Limits{}), rand.New(rand.NewPCG(seed, 0)), make([]Node, size), make([]table, size)}
		m := r.m
		starts := 1 | r.random.UintN(tableRows) | tableRows
		for rest := starts; rest > 1; {
			width := bits.TrailingZeros(rest &^ 1)
			m.NewVars(width)
			rest >>= width
		}
		for range 600 {
			f, want := r.operate()
			r.check(f, want)
			i := r.random.IntN(size)
			if i < kept {
				m.Drop(r.pool[i])
				m.Keep(f)
			}
			r.pool[i], r.tables[i] = f, want
			switch r.random.IntN(40) {
			case 0:
				m.Collect(r.pool[kept:]...)
			case 1:
				m.Collect(r.pool[kept:]...)
				before := m.Live()
				m.Sift(r.pool[kept:]...)
				after := m.Live()
				if m.Collect(r.pool[kept:]...); after > before || after != m.Live() {
					t.Fatalf("sifting took %d nodes to %d, of which %d are reached", before, after, m.Live())
				}
			}
		}
		for v := range Var(tableVars) {
			if starts>>v&1 == 0 && m.Level(v) != m.Level(v-1)+1 {
				t.Fatalf("variable %d left its block", v)
			}
		}
	}
}
