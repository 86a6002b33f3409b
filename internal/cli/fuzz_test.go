package cli_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/synod/synod/internal/cli"
)

// FuzzReplay replays any trace on a model of each kind, and draws it. The seeds are the models' own counterexamples.
func FuzzReplay(f *testing.F) {
	models, err := txtar.ParseFile("testdata/seeds/models.txtar")
	if err != nil {
		f.Fatal(err)
	}
	dir := f.TempDir()
	for which, file := range models.Files {
		model, saved := filepath.Join(dir, file.Name), filepath.Join(dir, file.Name+".json")
		if err := os.WriteFile(model, file.Data, 0o644); err != nil {
			f.Fatal(err)
		}
		args := []string{"check", model, "--trace", saved}
		if filepath.Ext(model) == ".tck" {
			args = append(args, "--labels", "bad")
		}
		var said, seed bytes.Buffer
		cli.Run(args, nil, io.Discard, &said)
		if data, _ := os.ReadFile(saved); json.Compact(&seed, data) != nil {
			f.Fatalf("%s gave no trace: %s", file.Name, &said)
		}
		f.Add(uint8(which), strings.ReplaceAll(seed.String(), dir, ""))
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		model := filepath.Join(dir, models.Files[int(which)%len(models.Files)].Name)
		var out, said strings.Builder
		code := cli.Run([]string{"replay", model, "-", "--timeout", "1s", "--report", filepath.Join(dir, "run.html")}, strings.NewReader(text), &out, &said)
		if (code < 2) != (out.Len() > 0) || said.Len() == 0 || strings.Contains(said.String(), "a bug in synod") {
			t.Errorf("it exits %d with\n%s%s", code, &out, &said)
		}
	})
}
