package cli_test

import (
	"cmp"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"

	"github.com/synod/synod/internal/cli"
)

// accented has a file of each format, with an accent in a name that another file or a flag uses too.
var accented = map[string]string{
	"m.synod":   "import \"lib.synod\"\n// déjà vu\ninvariant calm: not Zoé.été\n",
	"lib.synod": "role Zoé {\n\tvar été = false\n\taction go { été = true }\n}\n",
	"m.ispl": "-- déjà vu\nAgent Zoé Vars: i : 0..1; end Vars Actions = {a}; Protocol: Other : {a}; end Protocol\nEvolution: i = 1 if i = 0; end Evolution end Agent\n" +
		"Evaluation p if Zoé.i = 0; end Evaluation InitStates Zoé.i = 0; end InitStates\nFormulae AG p; end Formulae\n",
	"m.mck":     "-- déjà vu\nété : Bool\nagent Zoé \"p\" (été)\nspec_obs = X neg été\nprotocol \"p\" (b : Bool) begin b := True end\n",
	"m.tck":     "# déjà vu\nsystem:s\nevent:e\nprocess:P\nlocation:P:a{initial:}\nlocation:P:b{labels:été}\nedge:P:a:b:e\n",
	"m.imi":     "(* déjà vu *)\nvar x : clock;\n#include \"lib.imi\";\ninit := loc[Zoé] = a & x = 0;\n",
	"lib.imi":   "automaton Zoé\nloc a: invariant True when x >= 1 goto été;\nloc été: invariant True end\n",
	"m.imiprop": "property := #synth AGnot(loc[Zoé] = été);\n",
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Chdir(t.TempDir())
	commands := map[string]string{
		"m.synod": "check m.synod", "lib.synod": "check m.synod", "m.ispl": "check m.ispl", "m.mck": "check m.mck", "m.tck": "check m.tck --labels été",
		"m.imi": "check m.imi m.imiprop", "lib.imi": "check m.imi m.imiprop", "m.imiprop": "check m.imi m.imiprop",
	}
	encoded := func(encode func(string) (string, error)) func(string) string {
		return func(text string) string {
			saved, _ := encode(text) // the text has only letters that each of them has
			return saved
		}
	}
	verdict := regexp.MustCompile(`(?s)✗ violated.*Checked \d+ `)
	answer := func(t *testing.T, name, text string) string {
		var err error
		for other, clean := range accented {
			err = errors.Join(err, os.WriteFile(other, []byte(clean), 0o644))
		}
		if err := errors.Join(err, os.WriteFile(name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
		var said strings.Builder
		cli.Run(strings.Fields(commands[name]), nil, &said, &said)
		return cmp.Or(norm.NFC.String(verdict.FindString(said.String())), said.String())
	}
	for name, text := range accented {
		clean := answer(t, name, text)
		if !strings.Contains(clean, "✗ violated") {
			t.Fatalf("%s gives %s", name, clean)
		}
		// The names of a .synod model are in traces and data folders as they were written, so they are not composed.
		mixed := map[bool]string{true: "accents are encoded differently"}[strings.HasSuffix(name, ".synod")]
		for how, c := range map[string]struct {
			save    func(string) string
			refusal string
		}{
			"by Notepad":         {save: func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }},
			"with CR":            {save: strings.NewReplacer("\n", "\r").Replace},
			"with blanks":        {save: strings.NewReplacer("\n", " \t\n\n").Replace},
			"with no last break": {save: strings.TrimSpace},
			"decomposed":         {norm.NFD.String, mixed},
			"as UTF-16LE":        {save: encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String)},
			"as UTF-16BE":        {save: encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String)},
			"as bare UTF-16":     {encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String), "UTF-16 with no byte order mark"},
			"as Windows-1252":    {encoded(charmap.Windows1252.NewEncoder().String), "0xE9 is not valid UTF-8"},
		} {
			if got := answer(t, name, c.save(text)); c.refusal == "" && got != clean || !strings.Contains(got, c.refusal) {
				t.Errorf("%s, saved %s, gives\n%s", name, how, got)
			}
		}
	}
}
