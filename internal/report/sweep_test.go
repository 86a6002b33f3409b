package report_test

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/synod/synod/internal/report"
	"github.com/synod/synod/internal/report/page"
	"github.com/synod/synod/internal/report/tabulate"
	"github.com/synod/synod/internal/report/terminal"
	"github.com/synod/synod/internal/result"
	"github.com/synod/synod/internal/sweep"
)

// studyOf is a sweep in which every cell holds, and cell i has 10^(i mod 3) states.
func studyOf(axes ...string) *sweep.Study {
	study := &sweep.Study{Question: sweep.Question{Command: "check", Files: []string{"m.synod"}}}
	for i, text := range axes {
		values, _ := sweep.ParseValues(text)
		study.Grid = append(study.Grid, sweep.Axis{Name: string(rune('A' + i)), Flag: sweep.Define, Values: values})
	}
	for i := range study.Grid.Size() {
		study.Cells = append(study.Cells, sweep.Cell{Answer: &sweep.Digest{States: "100"[:1+i%3]}})
	}
	return study
}

func TestAHeatMapPutsTheLastAxisThatVariesAcross(t *testing.T) {
	study := studyOf("1..2", "7", "a,b,c", "9")
	study.Cells[4].Exit = sweep.Violated
	m := report.OfSweep(study).HeatMap()
	var got []string
	for _, row := range m.Rows {
		for _, tile := range row.Tiles {
			got = append(got, fmt.Sprintf("%s %s %.1f", row.Settings, tile.Word, tile.Heat))
		}
	}
	want := []string{"[1] holds 0.0", "[1] holds 0.5", "[1] holds 1.0", "[2] holds 0.0", "[2] violated 0.5", "[2] holds 1.0"}
	if m.Across != "C" || !slices.Equal(m.Columns, []string{"a", "b", "c"}) || !slices.Equal(got, want) || m.Folded {
		t.Errorf("got %q in %+v", got, m)
	}
}

func TestOneViolationAmongManyCellsStaysInSight(t *testing.T) {
	study := studyOf("1..1000", "1..100")
	study.Cells[54321].Exit = sweep.Violated
	var html strings.Builder
	if err := page.WriteSweep(&html, report.OfSweep(study)); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`<td class="violated"`, `href="#cell-54322"`, `id="cell-54322"`, "<b>✗</b> 1/90", "-D A=544 -D B=22<"} {
		if n := strings.Count(html.String(), want); n != 1 {
			t.Errorf("%s is there %d times", want, n)
		}
	}
	if html.Len() > 4<<20 {
		t.Errorf("the page has %d bytes", html.Len())
	}
}

func TestUsersTextStaysTextInEveryFormOfASweep(t *testing.T) {
	study := studyOf("=1+2,-3,-A1,@x,<b>'$x'\x1b")
	study.Cells[0].Answer.Results = []sweep.Finding{{Name: "+p", Verdict: result.Holds, Rule: "-x < y"}}
	study.Cells[4].Exit = sweep.Violated
	var text, html, table strings.Builder
	words := report.OfSweep(study)
	for _, err := range []error{terminal.WriteSweep(&text, words, terminal.Options{}), page.WriteSweep(&html, words), tabulate.Write(&table, study)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if !strings.Contains(text.String(), `-D 'A=<b>'\''$x'\''\x1b'`) || strings.Contains(text.String()+html.String()+table.String(), "\x1b") || strings.Contains(html.String(), "<b>'") {
		t.Errorf("got\n%s\n%s", &text, &html)
	}
	rows, err := csv.NewReader(strings.NewReader(table.String())).ReadAll()
	if err != nil || len(rows) != 6 {
		t.Fatalf("got %q and %v", rows, err)
	}
	for _, field := range slices.Concat(rows...) {
		if field != "" && field != "-3" && strings.ContainsAny(field[:1], "=+-@") {
			t.Errorf("a spreadsheet would compute %q", field)
		}
	}
	if rows[2][0] != "-3" {
		t.Errorf("the number became %q", rows[2][0])
	}
}
