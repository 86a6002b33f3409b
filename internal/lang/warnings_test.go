package lang_test

import (
	"strings"
	"testing"

	"github.com/synod/synod/internal/lang/types"
)

func TestAMessageThatNoOneTakesIsAWarning(t *testing.T) {
	for text, want := range map[string]string{
		"role A { action go { send M to B; send M to B }; on M {} }; role B {}": "M is sent to B (line 2), which never takes it",
		"role A { action go { broadcast M } }; role B {}":                       "M is sent (line 2), but no role takes it",
		"role A[2] { phase p { broadcast M to A } }":                            "M is sent to A (line 2), which never takes it",

		"role A { action go { broadcast M } }; role B { on 1 M {} }":                       "",
		"role A { action go { send M to B } }; external role B {}":                         "",
		"role A { action go { send M to A } }; reachable told: sent(M) != {}":              "",
		"role A[2] { var n = 0; phase p { broadcast M to A } then { n = len(inbox(M)) } }": "",
	} {
		m := load(t, "message M\n"+text, types.Options{})
		if got := strings.Join(m.Warnings, "; "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
