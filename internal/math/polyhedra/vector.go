package polyhedra

import (
	"slices"

	"github.com/synod/synod/internal/math/bitset"
	"github.com/synod/synod/internal/math/linear"
)

// vector is a sparse row that belongs to no polyhedron.
type vector struct {
	entries []entry
	large   table
	weight  int64 // the sum of the magnitudes; at least heavy if one is in the table
}

type entry struct {
	column int32
	value  cell
}

// Below this weight, a product with small cells fits in 64 bits.
const heavy = 1 << 32

func (v *vector) reset() {
	v.entries = v.entries[:0]
	v.large = v.large[:0]
	v.weight = 0
}

func (v *vector) clone() *vector {
	return &vector{slices.Clone(v.entries), slices.Clone(v.large), v.weight}
}

func (v *vector) putSmall(column int, x cell) {
	if x != 0 {
		v.entries = append(v.entries, entry{int32(column), x})
		v.weight += int64(max(x, -x))
	}
}

func (v *vector) put(column int, whole linear.Number) {
	if n, ok := whole.Int64(); ok && isSmall(n) {
		v.putSmall(column, cell(n))
		return
	}
	v.putSmall(column, v.large.cell(whole))
	v.weight += heavy
}

func (v *vector) negate() {
	for i := range v.entries {
		v.entries[i].value *= -1
	}
}

func (v *vector) setRow(row []cell, large table) *vector {
	v.reset()
	for column, x := range row {
		if isSmall(int64(x)) {
			v.putSmall(column, x)
		} else {
			v.put(column, large.number(x))
		}
	}
	return v
}

// setSum makes the vector the sum of the chosen rows.
func (v *vector) setSum(m matrix, chosen bitset.Set, large table) *vector {
	v.reset()
	for column := range m.width {
		var small int64
		var rest linear.Number
		for i := range chosen.Members() {
			if x := m.cells[i*m.width+column]; isSmall(int64(x)) {
				small += int64(x)
			} else {
				rest = rest.Add(large.number(x))
			}
		}
		v.put(column, rest.Add(linear.Int(small)))
	}
	return v
}

// setForm makes the vector a positive multiple of a form.
func (v *vector) setForm(f linear.Form) *vector {
	whole := f.Const.IsInt()
	for i := range f.Terms {
		whole = whole && f.Terms[i].Coeff.IsInt()
	}
	if !whole {
		f = linear.Constraint{Form: f}.Whole().Form
	}
	v.reset()
	v.put(0, f.Const)
	for _, term := range f.Terms {
		v.put(int(term.Var)+1, term.Coeff)
	}
	return v
}

// form is the vector without its common factor.
func (v *vector) form() (f linear.Form) {
	var factor linear.Number
	for _, e := range v.entries {
		factor = factor.GCD(v.large.number(e.value))
	}
	for _, e := range v.entries {
		if n := v.large.number(e.value).Div(factor); e.column == 0 {
			f.Const = n
		} else {
			f.Terms = append(f.Terms, linear.Term{Var: linear.Var(e.column - 1), Coeff: n})
		}
	}
	return f
}

// isLight reports whether dot is right for rows that use the table.
func (v *vector) isLight(large table) bool { return v.weight < heavy && len(large) == 0 }

func (v *vector) dot(row []cell) (sum int64) {
	for _, e := range v.entries {
		sum += int64(e.value) * int64(row[e.column])
	}
	return sum
}

func (v *vector) exactDot(row []cell, large table) (sum linear.Number) {
	for _, e := range v.entries {
		sum = sum.Add(v.large.number(e.value).Mul(large.number(row[e.column])))
	}
	return sum
}

// side has the sign of the product with a row.
func (v *vector) side(row []cell, large table) int64 {
	if v.isLight(large) {
		return v.dot(row)
	}
	return int64(v.exactDot(row, large).Sign())
}

func (v *vector) isOrthogonal(m matrix, large table) bool {
	for i := range m.rows {
		if v.side(m.row(i), large) != 0 {
			return false
		}
	}
	return true
}

// isRowOf reports whether the vector is one of some rows. It may miss one with large numbers.
func (v *vector) isRowOf(m matrix, large table) bool {
	if !v.isLight(large) {
		return false
	}
rows:
	for i := range m.rows {
		row := m.row(i)
		for _, e := range v.entries {
			if row[e.column] != e.value {
				continue rows
			}
		}
		var weight int64
		for _, x := range row {
			weight += int64(max(x, -x))
		}
		if weight == v.weight {
			return true
		}
	}
	return false
}
