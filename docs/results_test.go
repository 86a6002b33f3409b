package docs_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/synod/synod/internal/cli"
)

var resultsTable = regexp.MustCompile(`(?m)^\| Protocol \| N \| T \|.*\n(\|.*\n)+`)

func TestTheKnowledgeGuideHasTheResultsThatSynodGives(t *testing.T) {
	page := read(t, "knowledge.md")
	tables := resultsTable.FindAllString(page, -1)
	if len(tables) == 0 {
		t.Fatal("the guide has no table of results")
	}
	for _, shown := range tables {
		switch got := results(t, shown); {
		case got == shown:
		case *update:
			page = strings.Replace(page, shown, got, 1)
			write(t, "knowledge.md", page)
		default:
			t.Errorf("the page shows\n%s\nbut synod gives\n%s\nIf that is right, run go test ./docs -update", shown, got)
		}
	}
}

// results writes a table anew. Its rows begin with an example, N and T, and its other columns are faults.
func results(t *testing.T, table string) string {
	lines := slices.Collect(strings.Lines(table))
	faults := cells(lines[0])[3:]
	for i := 2; i < len(lines); i++ {
		row := cells(lines[i])[:3]
		for _, fault := range faults {
			model := fmt.Sprintf("../examples/sba/%s.synod -D N=%s -D T=%s --faults %s", row[0], row[1], row[2], fault)
			row = append(row, result(t, strings.ReplaceAll(model, "`", "")))
		}
		lines[i] = "| " + strings.Join(row, " | ") + " |\n"
	}
	return strings.Join(lines, "")
}

// result is the verdict of a model's agreement, and the rule for its can_decide.
func result(t *testing.T, model string) string {
	mark := "✓"
	if verdict, _ := ask(t, "check "+model+" -p agreement"); verdict == "violated" {
		mark = "✗"
	}
	verdict, condition := ask(t, "synth "+model+" -p can_decide")
	if verdict == "violated" {
		return mark + " no rule"
	}
	return mark + " `" + condition + "`"
}

// ask runs a command about one property, which must hold or be violated.
func ask(t *testing.T, command string) (verdict, condition string) {
	output, exit := synod("", strings.Fields(command+" --json")...)
	var answer struct {
		Results []struct{ Verdict, Condition string }
	}
	if err := json.Unmarshal([]byte(output), &answer); err != nil || exit > 1 || len(answer.Results) != 1 {
		t.Fatalf("synod %s exits with %d:\n%s", command, exit, output)
	}
	return answer.Results[0].Verdict, answer.Results[0].Condition
}

// synod runs a command in this process.
func synod(stdin string, args ...string) (output string, exit int) {
	var text strings.Builder
	exit = cli.Run(args, strings.NewReader(stdin), &text, &text)
	return text.String(), exit
}
