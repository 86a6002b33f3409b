package trace_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/synod/synod/internal/trace"
)

func sample(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
}

// The sample stands for the files that users have saved, so it must never be edited.
func TestAVersion1FileOpensWithNothingLost(t *testing.T) {
	text := string(sample(t))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, saved := range map[string]string{"as it was": text, "by Notepad": "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"), "as UTF-16": wide} {
		file, err := trace.Decode(strings.NewReader(saved))
		if err != nil {
			t.Fatal(err)
		}
		file.Format, file.Version = "", 0
		again, err := trace.Encode(*file)
		if err != nil || !bytes.Equal(again, sample(t)) {
			t.Errorf("saved %s, saving it again gave %v:\n%s", name, err, again)
		}
	}
}

func TestBadFilesAreRefusedWithTheCause(t *testing.T) {
	const header = `{"format": "synod-trace", "version": 1`
	const start = header + `, "trace": {"start": {"kind": "start"}`
	for text, want := range map[string]string{
		" \n":                                 "it is empty",
		"const N = 3":                         "not a trace file: bad JSON on line 1",
		header + ",\n\n":                      "bad JSON on line 2",
		header + "} {}":                       "bad JSON",
		strings.Repeat("[", 1_000_000):        "bad JSON",
		"{\x00}\x00":                          "UTF-16 with no byte order mark",
		`[1]`:                                 `it lacks "format"`,
		`null`:                                `it lacks "format"`,
		`{"engine": "explicit"}`:              `it lacks "format"`,
		`{"format": {}, "version": 1}`:        `it lacks "format"`,
		`{"format": "synod-trace"}`:           `"version" must be 1`,
		header + `2, "trace": "a new shape"}`: "has version 12, and this synod reads version 1",
		header + `}`:                          `it has no "trace"`,
		header + `, "trace": {}}`:             `"start" must have the kind`,
		start + ",\n\"steps\": 3}}":           `line 2: "trace.steps" cannot be a JSON number`,
		start + `, "steps": [{"kind": "jump"}]}}`: `step 1: "jump" is not a kind of step`,
		start + `, "loop": 1}}`:                   `"loop" is 1, outside 0..0`,
		start + `, "opens": -1}}`:                 `"opens" is -1, outside 0..0`,
	} {
		if _, err := trace.Decode(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s\ngave %v, want %q", text, err, want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestTheSizeLimitHoldsBothWays(t *testing.T) {
	if _, err := trace.Decode(endless{}); err == nil || !strings.Contains(err.Error(), "at most 64 MiB") {
		t.Errorf("reading an endless file gave %v", err)
	}
	if _, err := trace.Encode(trace.File{Model: strings.Repeat("x", trace.MaxBytes)}); err == nil {
		t.Error("a file that could not be read back was saved")
	}
}

func TestTinyStepsCannotFillTheMemory(t *testing.T) {
	const start = `{"format": "synod-trace", "version": 1, "trace": {"start": {"kind": "start"}, `
	many := strings.Repeat("{},", 2_000_000)
	if _, err := trace.Decode(strings.NewReader(start + `"steps": [` + many + `{}]}}`)); err == nil || !strings.Contains(err.Error(), "at most 2000000 items") {
		t.Errorf("too many steps gave %v", err)
	}
	if _, err := trace.Decode(strings.NewReader(start + `"title": "` + many + `"}}`)); err != nil {
		t.Errorf("the same text in a string gave %v", err)
	}
}
