package formats_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/synod/synod/internal/source"
)

func tckWith(attributes string) string {
	return "system:s\nevent:é\nint:1:0:9:0:i\nprocess:P\nlocation:P:a{initial:}\nedge:P:a:a:é{" + attributes + "}\n"
}

func imiWith(declarations, guard string) string {
	return "var i : int;\n" + declarations + "\nautomaton Pé loc a: invariant True\nwhen " + guard + " goto a; end\ninit := loc[Pé] = a & i = 0;\n"
}

func TestEncodingsDoNotMatter(t *testing.T) {
	for name, text := range map[string]string{"m.tck": tckWith("provided:i==0"), "m.imi": imiWith("", "i = 0")} {
		want := outcome(input{text: text}.read(name))
		dressed := "\ufeff" + strings.Replace(strings.ReplaceAll(text, "\n", "\r\n"), "é", "e\u0301", 1)
		if got := outcome(input{text: dressed}.read(name)); got != want || strings.Contains(got, "error") {
			t.Errorf("%s gives\n%swant\n%s", name, got, want)
		}
	}
}

func TestLimitsAreRefusedByName(t *testing.T) {
	t.Chdir(t.TempDir())
	for i := range 40 {
		if err := os.WriteFile(fmt.Sprint(i), fmt.Appendf(nil, `#include "%d";`, i+1), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	many := func(text string) string { return strings.Repeat(text, 100_000) }
	var calls strings.Builder
	for i := range 300 {
		fmt.Fprintf(&calls, "fn f%d() : int begin return f%d() end\n", i, i+1)
	}
	for name, text := range map[string]string{
		"size.tck":     strings.Repeat("#", source.MaxBytes+1),
		"brackets.tck": tckWith("provided:" + many("(")),
		"not.tck":      tckWith("provided:" + many("!")),
		"blocks.tck":   tckWith("do:" + many("if i then ")),
		"chain.tck":    tckWith("provided:" + many("i+") + "1"),
		"ints.tck":     tckWith("") + "int:2000000000:0:1:0:a",
		"clocks.tck":   tckWith("") + "clock:5000:x",
		"locals.tck":   tckWith("do:local a[2000000000]"),
		"brackets.imi": imiWith("", many("(")),
		"minus.imi":    imiWith("", many("-")),
		"chain.imi":    imiWith("", many("i+")+"1 > 0"),
		"digits.imi":   imiWith("", many("9")+" > i"),
		"array.imi":    imiWith("a : int array(1000) array(1000);", "True"),
		"copies.imi":   imiWith("fn f(b : bool) : int begin return 0 end", strings.Repeat("f(", 99)+"True"+strings.Repeat(") inside [0, 1]", 99)),
		"calls.imi":    imiWith(calls.String(), "True"),
		"includes.imi": imiWith(`#include "0";`, "True"),
	} {
		if _, err := (input{text: text}).read(name); err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%s: got %.300v, want an error that names a limit", name, err)
		}
	}
}

func FuzzTck(f *testing.F) { fuzz(f, ".tck") }

func FuzzImi(f *testing.F) { fuzz(f, ".imi") }

// FuzzImiprop gives any text as the property of a model, and as its -D and --assume.
func FuzzImiprop(f *testing.F) {
	const text = `var i : int; a : bool array(2); x : clock; p, q : parameter; k = 2 : constant;
		fn twice(n : int) : int begin return 2 * n end
		automaton P loc l: invariant x <= p when x >= q + k do {i := 1; a[i] := True} goto m; accepting loc m: invariant True end
		init := loc[P] = l & i = 0 & x = 0 & p >= 0;`
	if _, err := (input{text: text}).read("model.imi"); err != nil {
		f.Fatal(err)
	}
	for as, seeds := range [][]string{
		{"property := #synth EF(loc[P] = m & twice(i) = 2 or not(a[1]));\nprojectresult(p);", "property := #witness AGnot(accepting)", "property := #synth AG(P is in l => i < k); (* so *)"},
		{"p=1/2", "k=-0.5"},
		{"p >= 2*q and q > k / 3"},
	} {
		for _, seed := range seeds {
			f.Add(uint8(as), seed)
		}
	}
	f.Fuzz(func(t *testing.T, as uint8, given string) {
		name, value, _ := strings.Cut(given, "=")
		in := []input{{property: []byte(given)}, {defines: map[string]string{name: value}}, {assume: []string{given}}}[as%3]
		in.text = text
		wantNetworkOrError(t, in, "model.imi")
	})
}

func seedCorpus(f *testing.F, cases map[string]*txtar.Archive, extension string) {
	for _, archive := range cases {
		for _, file := range archive.Files {
			if text, _, _ := strings.Cut(string(file.Data), arrow); filepath.Ext(file.Name) == extension {
				f.Add(text)
			}
		}
	}
}

func fuzz(f *testing.F, extension string) {
	seedCorpus(f, archives(f), extension)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "#include") {
			t.Skip("it could name any file")
		}
		wantNetworkOrError(t, parseCase(text), "model"+extension)
	})
}

// wantNetworkOrError checks that the input gives either a network that can be explored, or an error of the right type.
func wantNetworkOrError(t *testing.T, in input, name string) {
	network, err := in.read(name)
	if err == nil {
		_ = explore(new(strings.Builder), network, 20*time.Millisecond)
	} else if _, ok := errors.AsType[*source.Error](err); !ok || err.Error() == "" {
		t.Errorf("%v is not a *source.Error", err)
	}
}
