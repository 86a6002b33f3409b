package page

import (
	_ "embed" // for the template and its style
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/synod/synod/internal/report"
)

// mostRows keeps the page of a large sweep quick to open.
const mostRows = 2000

var (
	//go:embed sweep.html
	sweepLayout string
	//go:embed sweep.css
	sweepStyle string
)

var parsedSweep = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("sweep").Funcs(template.FuncMap{
		"style":   func() template.CSS { return template.CSS(style + sweepStyle) },
		"mark":    report.Mark,
		"visible": report.Visible,
		"lower":   strings.ToLower,
		"shade":   func(heat float64) int { return int(12 + 43*heat) }, // in percent, and pale enough to read on
	}).Parse(sweepLayout))
})

// WriteSweep writes a heat map and a table. That of a large sweep has its first cells, and each that a tile links to.
func WriteSweep(w io.Writer, s *report.Sweep) error {
	heat, linked := s.HeatMap(), map[int]bool{}
	for _, row := range heat.Rows {
		for _, tile := range row.Tiles {
			linked[tile.Cell] = true
		}
	}
	var shown []report.SweepRow
	for row := range s.Rows() {
		if row.Number <= mostRows || linked[row.Number] {
			shown = append(shown, row)
		}
	}
	return parsedSweep().Execute(w, struct {
		*report.Sweep
		Heat  report.HeatMap
		Shown []report.SweepRow
	}{s, heat, shown})
}
