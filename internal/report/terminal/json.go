package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/synod/synod/internal/report"
)

// WriteJSON prints a value as indented JSON.
func WriteJSON(w io.Writer, value any) error {
	var encoded, safe strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// The encoder lets through some characters that a terminal would act on.
	for _, r := range encoded.String() {
		if r != '\n' && report.Hidden(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := io.WriteString(w, safe.String())
	return err
}
