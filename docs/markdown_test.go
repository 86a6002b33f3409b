package docs_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the output and the results shown in the pages")

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// manual lists the README and the pages, by their paths from this folder.
func manual(t *testing.T) []string {
	pages, err := filepath.Glob("*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("found no pages: %v", err)
	}
	return append(pages, "../README.md")
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// prose is a page without its code blocks.
func prose(page string) string { return fencedBlock.ReplaceAllString(page, "") }

// block is a fenced block of a page.
type block struct {
	kind, body string
	lead       string // the paragraph before it
}

func blocks(page string) (list []block) {
	for _, at := range fencedBlock.FindAllStringSubmatchIndex(page, -1) {
		before := strings.TrimSpace(page[:at[0]])
		lead := before[strings.LastIndex(before, "\n\n")+1:]
		list = append(list, block{kind: page[at[2]:at[3]], body: page[at[4]:at[5]], lead: lead})
	}
	return list
}

// cells splits a row of a table.
func cells(row string) []string { return strings.Split(strings.Trim(row, "| \n"), " | ") }
