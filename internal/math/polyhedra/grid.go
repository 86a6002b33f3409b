package polyhedra

import "github.com/synod/synod/internal/budget"

// grid is rows of one width, in one array.
type grid[Row ~[]Cell, Cell any] struct {
	cells       Row
	rows, width int
}

func (g *grid[Row, Cell]) row(i int) Row { return g.cells[i*g.width : (i+1)*g.width] }

// add appends a row of zeros.
func (g *grid[Row, Cell]) add(meter *budget.Meter) Row {
	resize(meter, &g.cells, len(g.cells)+g.width)
	g.rows++
	row := g.row(g.rows - 1)
	clear(row)
	return row
}

// remove puts the last row in the place of another.
func (g *grid[Row, Cell]) remove(i int) {
	g.rows--
	copy(g.row(i), g.row(g.rows))
	g.cells = g.cells[:g.rows*g.width]
}

func (g *grid[Row, Cell]) reset(meter *budget.Meter, rows, width int) {
	g.rows, g.width = rows, width
	resize(meter, &g.cells, rows*width)
}

// resize sets a buffer's length. It seldom writes the pointer, which would cost a barrier during a collection.
func resize[S ~[]T, T any](meter *budget.Meter, items *S, n int) {
	if n > cap(*items) {
		*items = budget.Grow(meter, *items, n-len(*items))
	}
	*items = (*items)[:n]
}
