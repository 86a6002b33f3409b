package sweep_test

import (
	"bytes"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/synod/synod/internal/report"
	"github.com/synod/synod/internal/report/page"
	"github.com/synod/synod/internal/report/tabulate"
	"github.com/synod/synod/internal/report/terminal"
	"github.com/synod/synod/internal/result"
	"github.com/synod/synod/internal/sweep"
)

func sample(t testing.TB) string {
	data, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestVersion1OpensWholeHoweverItWasSaved(t *testing.T) {
	clean, err := sweep.Decode(strings.NewReader(sample(t)))
	if err != nil {
		t.Fatal(err)
	}
	var exits []sweep.Exit
	for _, cell := range clean.Cells {
		exits = append(exits, cell.Exit)
	}
	broken := clean.Cells[1].Answer
	if !reflect.DeepEqual(exits, []sweep.Exit{0, 1, 2, 2}) || clean.Files[0] != "inondé.synod" || clean.Grid.At(3)[0] != "3" || clean.Limits.Timeout.Minutes() != 1 ||
		broken.States != "38" || broken.Results[0] != (sweep.Finding{Name: "agreement", Verdict: result.Violated}) || !strings.Contains(clean.Cells[2].Error, "every agent") {
		t.Errorf("got %+v, with %+v", clean, broken)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample(t))
	for _, text := range []string{"\uFEFF" + sample(t), strings.ReplaceAll(sample(t), "\n", "\r\n\r\n"), wide} {
		if got, err := sweep.Decode(strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, clean) {
			t.Errorf("%.20q: got %v", text, err)
		}
	}
}

func TestAFileThatIsNoSweepIsRefusedWithTheCause(t *testing.T) {
	with := func(old, changed string) string { return strings.Replace(sample(t), old, changed, 1) }
	for text, want := range map[string]string{
		"":                                    "not the JSON of a sweep",
		`{"engine": "explicit"}`:              "not the JSON of a sweep",
		sample(t)[:len(sample(t))/2]:          "damaged near byte",
		sample(t) + sample(t):                 "goes on past its end",
		with(`"version": 1`, `"version": 2`):  "install a newer one",
		with(`"send_omission"`, `"crash"`):    "its axes make 2 cells, and it has 4",
		with(`"exit": 0`, `"exit": 7`):        "7 is no exit code",
		with(`"exit": 0,`, ""):                "no exit code",
		with(`"cells": [`, `"cells": [null,`): "no exit code",
		with(`"kept": 0`, `"kept": "a few"`):  "damaged",
	} {
		if _, err := sweep.Decode(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func FuzzWhateverOpensCanBeShown(f *testing.F) {
	f.Add([]byte(sample(f)))
	f.Add([]byte(`{"format":"synod-sweep","version":1,"command":"attack","axes":[{"name":"a","values":["1..2"]}],"cells":[{"answer":{"episodes":3,"success_rate":1}},{"exit":3}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		study, err := sweep.Decode(bytes.NewReader(data))
		if err != nil {
			return
		}
		words := report.OfSweep(study)
		for _, err := range []error{terminal.WriteSweep(io.Discard, words, terminal.Options{}), page.WriteSweep(io.Discard, words), tabulate.Write(io.Discard, study)} {
			if err != nil {
				t.Error(err)
			}
		}
	})
}
