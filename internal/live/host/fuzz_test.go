package host

import (
	"slices"
	"strings"
	"testing"

	"github.com/synod/synod/internal/source"
	"github.com/synod/synod/internal/trace"
	"github.com/synod/synod/internal/verify"
)

func FuzzPeers(f *testing.F) {
	m, err := verify.Load("model.synod", strings.NewReader(ledger), trace.Settings{})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(`{"agents": {"Clerk[1]": "a:1", "Clerk[2]": "[::1]:2"}}`)
	f.Add("# the clerks\nClerk[1] a:1\r\nClerk[2]\t[::1]:2")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := source.Decode("peers", []byte(text))
		if err != nil {
			return
		}
		if addresses, err := ReadPeers(m, file); err != nil && !strings.HasPrefix(err.Error(), "peers") {
			t.Errorf("an error that does not name the file: %v", err)
		} else if err == nil && (slices.Contains(addresses, "") || addresses[0] == addresses[1]) {
			t.Errorf("the addresses are %q", addresses)
		}
	})
}
