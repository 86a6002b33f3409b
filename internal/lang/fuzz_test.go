package lang_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/synod/synod/internal/lang"
	"github.com/synod/synod/internal/lang/types"
	"github.com/synod/synod/internal/source"
)

// FuzzFlags gives any text to -D, --network, --faults and --assume.
func FuzzFlags(f *testing.F) {
	const text = `
		type Color = enum { red, green }
		const N = 2
		const Tint = red
		const Sizes = {1, 2}
		const Drift = 0.5
		param T
		network lossy(capacity: N)
		faults crash(max: 1)
		message M { c: Color }
		role Node[N] {
			var n: 0..N = 0
			clock c
			action a(k in Sizes) when c >= T + Drift { @tell broadcast M{Tint} }
			on M { n = 1 }
		}
		invariant small: all a in Node: a.n < 2`
	if _, err := lang.Load("test.synod", []byte(text), types.Options{}); err != nil {
		f.Fatal(err)
	}
	for flag, values := range [][]string{
		{"N=3", "Tint=green", "Sizes={n * 2 for n in 1..3}", "Drift=1/3", "T=2.5", "N=if Tint == red then 1 else max(Sizes)"},
		{"fifo", "reliable(capacity: 2, delay: 1..T)", "lockstep(rounds: N + 1)", "unreliable"},
		{"none", "crash(max: N - 1), restart(max: 1)", "byzantine(max: 1)", "omission"},
		{"T >= 2 * Drift and T < N", "T == 1"},
	} {
		for _, value := range values {
			f.Add(uint8(flag), value)
		}
	}
	f.Fuzz(func(t *testing.T, flag uint8, given string) {
		name, value, _ := strings.Cut(given, "=")
		options := []types.Options{{Defines: map[string]string{name: value}}, {Network: given}, {Faults: given}, {Assume: []string{given}}}
		m, err := lang.Load("test.synod", []byte(text), options[int(flag)%len(options)])
		if err == nil {
			wantWellFormed(t, m)
		} else if _, ok := errors.AsType[*source.Error](err); !ok || err.Error() == "" {
			t.Errorf("%v is not a *source.Error", err)
		}
	})
}
