package polyhedra

import "github.com/synod/synod/internal/budget"

// matrix is rows in homogeneous coordinates. Column 0 is a constraint's constant or a generator's denominator, and
// column d+1 is dimension d.
type matrix struct{ grid[[]cell, cell] }

// load copies a matrix, with zeros in any further columns.
func (m *matrix) load(meter *budget.Meter, from matrix, width int) {
	m.reset(meter, from.rows, width)
	if width == from.width {
		copy(m.cells, from.cells)
		return
	}
	clear(m.cells)
	for i := range from.rows {
		copy(m.row(i), from.row(i))
	}
}

// lastColumn is that of the last cell that is not 0, or -1.
func lastColumn(row []cell) int {
	column := len(row) - 1
	for column >= 0 && row[column] == 0 {
		column--
	}
	return column
}
