package docs_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/synod/synod/examples"
	"github.com/synod/synod/internal/cli"
)

var update = flag.Bool("update", false, "rewrite the output and the results shown in the pages")

var (
	fencedBlock  = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")
	resultsTable = regexp.MustCompile(`(?m)^\| Protocol \| N \| T \|.*\n(\|.*\n)+`)
	timeTaken    = regexp.MustCompile(` (in|took) [\d.]+ ?(ms|s)\b`)
	pipe         = regexp.MustCompile(`^(.*) \| (head|tail) -n (\d+)$`)
)

func TestTheTutorialShowsWhatSynodPrints(t *testing.T) {
	r := open(t, "tutorial.md", "lock.synod")
	r.follow("[1 0 0 1 2 0 1 1 0 1 0]")
	if _, err := os.Stat("bug.html"); err != nil {
		t.Error(err)
	}
}

func TestTheGuidesShowWhatSynodPrints(t *testing.T) {
	for page, exits := range map[string]string{"knowledge.md": "[0 0 0 1 0 1 0 0 1 0 0 1 0]", "time.md": "[1 0 0 0 0 1]", "attack.md": "[1 0 0]", "guard.md": "[1 0]"} {
		t.Run(page, func(t *testing.T) {
			r := open(t, page, "question.synod")
			for _, example := range examples.All() {
				if err := os.WriteFile(example.Name+".synod", []byte(example.Text), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			r.follow(exits)
		})
	}
}

// reader is someone who follows a page, in a folder of their own.
type reader struct {
	t         *testing.T
	page      string // its path
	modelFile string
	model     string
	exits     []int // of each synod command so far
}

func open(t *testing.T, page, modelFile string) *reader {
	path, err := filepath.Abs(page)
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	return &reader{t: t, page: path, modelFile: modelFile}
}

// follow does as the page says: a synod block is the model, unless it quotes an example,
// a diff block edits it, and a console block is commands with all that they print.
// The prose relies on the commands' exit codes, so -update does not change them.
func (r *reader) follow(exits string) {
	data, err := os.ReadFile(r.page)
	if err != nil {
		r.t.Fatal(err)
	}
	page := fencedBlock.ReplaceAllStringFunc(strings.ReplaceAll(string(data), "\r\n", "\n"), func(block string) string {
		parts := fencedBlock.FindStringSubmatch(block)
		switch kind, body := parts[1], parts[2]; kind {
		case "synod":
			if !slices.ContainsFunc(examples.All(), func(e examples.Example) bool { return strings.Contains(e.Text, body) }) {
				r.save(body)
			}
		case "diff":
			r.edit(body)
		case "console":
			return "```console\n" + r.compare(body, r.transcript(body)) + "```"
		case "sh": // live nodes, whose output differs from run to run
		default:
			r.t.Errorf("cannot follow a %s block", kind)
		}
		return block
	})
	page = resultsTable.ReplaceAllStringFunc(page, func(table string) string { return r.compare(table, r.results(table)) })

	if got := fmt.Sprint(r.exits); got != exits {
		r.t.Fatalf("the commands exit with %s, want %s", got, exits)
	}
	if *update {
		if err := os.WriteFile(r.page, []byte(page), 0o644); err != nil {
			r.t.Fatal(err)
		}
	}
}

// compare returns what the page should show.
func (r *reader) compare(shown, got string) string {
	if timeTaken.ReplaceAllString(got, "") == timeTaken.ReplaceAllString(shown, "") {
		return shown
	}
	if !*update {
		r.t.Errorf("the page shows\n%s\nbut synod prints\n%s\nIf that is right, run go test ./docs -update", shown, got)
	}
	return got
}

// results writes a table anew. Its rows begin with an example, N and T, and its other columns are faults.
func (r *reader) results(table string) string {
	cells := func(line string) []string { return strings.Split(strings.Trim(line, "| \n"), " | ") }
	lines := slices.Collect(strings.Lines(table))
	faults := cells(lines[0])[3:]
	for i := 2; i < len(lines); i++ {
		row := cells(lines[i])[:3]
		for _, fault := range faults {
			model := fmt.Sprintf("%s.synod -D N=%s -D T=%s --faults %s", row[0], row[1], row[2], fault)
			row = append(row, r.cell(strings.ReplaceAll(model, "`", "")))
		}
		lines[i] = "| " + strings.Join(row, " | ") + " |\n"
	}
	return strings.Join(lines, "")
}

// cell is the verdict of a model's agreement, and the rule for its can_decide.
func (r *reader) cell(model string) string {
	mark := "✓"
	if verdict, _ := r.ask("check " + model + " -p agreement"); verdict == "violated" {
		mark = "✗"
	}
	verdict, condition := r.ask("synth " + model + " -p can_decide")
	if verdict == "violated" {
		return mark + " no rule"
	}
	return mark + " `" + condition + "`"
}

// ask runs a command about one property, which must hold or be violated.
func (r *reader) ask(command string) (verdict, condition string) {
	output, exit := synod(command + " --json")
	var answer struct {
		Results []struct{ Verdict, Condition string }
	}
	if err := json.Unmarshal([]byte(output), &answer); err != nil || exit > 1 || len(answer.Results) != 1 {
		r.t.Fatalf("synod %s exits with %d:\n%s", command, exit, output)
	}
	return answer.Results[0].Verdict, answer.Results[0].Condition
}

func (r *reader) save(model string) {
	r.model = model
	if err := os.WriteFile(r.modelFile, []byte(model), 0o644); err != nil {
		r.t.Fatal(err)
	}
	if output, exit := synod("fmt --check " + r.modelFile); exit != 0 {
		r.t.Errorf("the model is not tidy: %s\n%s", output, model)
	}
}

func (r *reader) edit(diff string) {
	var before, after strings.Builder
	for line := range strings.Lines(diff) {
		mark, text := line[0], line[1:]
		if mark == '\n' {
			text = line
		}
		if mark != '+' {
			before.WriteString(text)
		}
		if mark != '-' {
			after.WriteString(text)
		}
	}
	if n := strings.Count(r.model, before.String()); n != 1 {
		r.t.Fatalf("this edit fits the model in %d places:\n%s", n, diff)
	}
	r.save(strings.Replace(r.model, before.String(), after.String(), 1))
}

// transcript runs the commands of a console block, and writes the block anew.
func (r *reader) transcript(block string) string {
	var text strings.Builder
	for line := range strings.Lines(block) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			text.WriteString(line)
			text.WriteString(r.run(strings.TrimSpace(command)))
		}
	}
	return text.String()
}

// run runs "synod ARG...", perhaps followed by "| head -n COUNT" or "| tail -n COUNT",
// which standard error goes past.
func (r *reader) run(command string) string {
	filter := pipe.FindStringSubmatch(command)
	piped := filter != nil
	if piped {
		command = filter[1]
	}
	args, ok := strings.CutPrefix(command, "synod ")
	if !ok {
		r.t.Fatalf("cannot run %q", command)
	}
	var output, unpiped strings.Builder
	stdout := &unpiped
	if piped {
		stdout = &output
	}
	r.exits = append(r.exits, cli.Run(words(args), strings.NewReader(""), stdout, &unpiped))
	if !piped {
		return unpiped.String()
	}
	n, err := strconv.Atoi(filter[3])
	if err != nil {
		r.t.Fatal(err)
	}
	lines := strings.SplitAfter(output.String(), "\n") // the last is empty
	if filter[2] == "head" {
		return unpiped.String() + strings.Join(lines[:min(n, len(lines))], "")
	}
	return unpiped.String() + strings.Join(lines[max(0, len(lines)-1-n):], "")
}

// words splits a command as a shell does, with single quotes.
func words(command string) (list []string) {
	for _, word := range regexp.MustCompile(`'[^']*'|\S+`).FindAllString(command, -1) {
		list = append(list, strings.Trim(word, "'"))
	}
	return list
}

func synod(args string) (output string, exit int) {
	var text strings.Builder
	exit = cli.Run(strings.Fields(args), strings.NewReader(""), &text, &text)
	return text.String(), exit
}

func TestTheGoGuideQuotesItsExample(t *testing.T) {
	read := func(paths ...string) (text string) {
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			text += strings.ReplaceAll(string(data), "\r\n", "\n")
		}
		return text
	}
	example, quotes := read("../examples/election/election.go", "../examples/election/election_test.go"), 0
	for _, block := range fencedBlock.FindAllStringSubmatch(read("go.md"), -1) {
		for declaration := range strings.SplitSeq(block[2], "\n\n") {
			if quoted, _, _ := strings.Cut(declaration, "…"); strings.HasPrefix(quoted, "//") || strings.HasPrefix(quoted, "func ") {
				if quotes++; !strings.Contains(example, quoted) {
					t.Errorf("the example has no\n%s", quoted)
				}
			}
		}
	}
	if quotes == 0 {
		t.Error("the guide quotes nothing")
	}
}
