package curves

import (
	"fmt"
	"io"
	"strings"

	"github.com/synod/synod/internal/report"
)

// pen is how a line is drawn. Each has its own dashes and marker, so none is told by colour alone.
type pen struct{ class, dashes, marker string }

// Markers are paths around the current point.
const (
	cross    = "m-4,-4 l8,8 m0,-8 l-8,8"
	circle   = "m-3.5,0 a3.5,3.5 0 1 0 7,0 a3.5,3.5 0 1 0 -7,0"
	square   = "m-3.2,-3.2 h6.4 v6.4 h-6.4 z"
	triangle = "m0,-4.5 l4.2,7.5 h-8.4 z"
	diamond  = "m0,-4.5 l4.5,4.5 l-4.5,4.5 l-4.5,-4.5 z"
)

var rewardPen = pen{"reward", "none", circle}

// penFor is that of an outcome. The first is the violation's, and the rest go through their lists at different paces.
func penFor(outcome int) pen {
	if outcome == 0 {
		return pen{"violation", "none", cross}
	}
	const tints = 5
	dashes, markers, i := []string{"8 4", "2 3", "10 3 2 3"}, []string{circle, square, triangle, diamond}, outcome-1
	return pen{fmt.Sprint("tint", i%tints), dashes[i%len(dashes)], markers[i%len(markers)]}
}

func (p pen) draw(w io.Writer, name string, line, marks []point) {
	var points, markers []string
	for _, at := range line {
		points = append(points, at.String())
	}
	for _, at := range marks {
		markers = append(markers, "M"+at.String()+" "+p.marker)
	}
	fmt.Fprintf(w, `<g class="%s"><title>%s</title><polyline class="line" stroke-dasharray="%s" points="%s"/><path class="marker" d="%s"/></g>`+"\n",
		p.class, report.Markup(name), p.dashes, strings.Join(points, " "), strings.Join(markers, " "))
}

const markersOnALine = 6

// marksOn picks a few points of the nth of some lines. They take turns, so that lines that coincide all show.
func marksOn(line []point, n, lines int) (marks []point) {
	if len(line) < 2 {
		return line
	}
	for i := range markersOnALine {
		along := (float64(i) + (float64(n)+0.5)/float64(lines)) / markersOnALine * float64(len(line)-1)
		from, to, share := line[int(along)], line[int(along)+1], along-float64(int(along))
		marks = append(marks, point{from.x + (to.x-from.x)*share, from.y + (to.y-from.y)*share})
	}
	return marks
}
