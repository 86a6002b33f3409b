package source

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest file that Decode accepts.
const MaxBytes = 4 << 20

// Decode turns a file's bytes into text. They are UTF-8, or UTF-16 with a byte order mark, with any line ending.
func Decode(name string, data []byte) (*File, error) {
	if len(data) > MaxBytes {
		return nil, &Error{Cause: fmt.Sprintf("%s is larger than the limit of %d MiB", name, MaxBytes>>20)}
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, &Error{Cause: fmt.Sprintf("%s is not text: %v", name, err), Hint: "save it as UTF-8"}
	}
	file := NewFile(name, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded)))
	for i, r := range file.Text {
		at := Span{File: file, Start: i, End: i + 1}
		if r == 0 {
			return nil, Errorf(at, "a NUL byte: this is not a text file, or it is UTF-16 with no byte order mark").
				WithHint("save it as UTF-8")
		}
		if r == utf8.RuneError && !strings.HasPrefix(file.Text[i:], string(utf8.RuneError)) {
			return nil, Errorf(at, "the byte 0x%02X is not valid UTF-8", file.Text[i]).WithHint("save the file as UTF-8")
		}
	}
	return file, nil
}
