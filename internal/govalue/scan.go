package govalue

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// A scanner reads the words, strings and numbers of a text.
type scanner struct {
	text   string
	offset int
}

const (
	spaces      = " \t\r\n"
	punctuation = spaces + `(){},:&"`
)

// excerpt quotes the start of a text that may be of any length.
func excerpt(text string) string {
	const most = 60
	if len(text) > most {
		return strconv.Quote(text[:most]) + "…"
	}
	return strconv.Quote(text)
}

func failAt(offset int, format string, args ...any) error {
	return fmt.Errorf("offset %d: %w", offset, fmt.Errorf(format, args...))
}

// start skips spaces, and is the offset of what follows.
func (s *scanner) start() int {
	for s.offset < len(s.text) && strings.IndexByte(spaces, s.text[s.offset]) >= 0 {
		s.offset++
	}
	return s.offset
}

func (s *scanner) sees(c byte) bool {
	return s.start() < len(s.text) && s.text[s.offset] == c
}

func (s *scanner) accept(c byte) bool {
	if !s.sees(c) {
		return false
	}
	s.offset++
	return true
}

func (s *scanner) expect(c byte) error {
	if s.accept(c) {
		return nil
	}
	return s.expected(s.offset, strconv.Quote(string(c)))
}

func (s *scanner) expected(offset int, what string) error {
	if offset == len(s.text) {
		return failAt(offset, "expected %s, but the text ends", what)
	}
	return failAt(offset, "expected %s, found %s", what, excerpt(s.text[offset:]))
}

// until reads up to the first of the given characters.
func (s *scanner) until(stops string) string {
	start := s.start()
	for s.offset < len(s.text) && strings.IndexByte(stops, s.text[s.offset]) < 0 {
		s.offset++
	}
	return s.text[start:s.offset]
}

// word reads a name or a number.
func (s *scanner) word() string {
	return s.until(punctuation + "[]")
}

func (s *scanner) acceptNil() bool {
	start := s.start()
	if strings.HasPrefix(s.text[start:], "nil") && s.word() == "nil" && !s.sees('(') && !s.sees('{') {
		return true
	}
	s.offset = start
	return false
}

func (s *scanner) quoted() (string, error) {
	if !s.sees('"') {
		return "", s.expected(s.offset, "a quoted string")
	}
	literal, err := strconv.QuotedPrefix(s.text[s.offset:])
	if err != nil {
		return "", failAt(s.offset, "malformed string")
	}
	s.offset += len(literal)
	return strconv.Unquote(literal)
}

func (s *scanner) boolean(v reflect.Value) error {
	start, word := s.start(), s.word()
	if word != "true" && word != "false" {
		return s.expected(start, "true or false")
	}
	v.SetBool(word == "true")
	return nil
}

func (s *scanner) integer(v reflect.Value) (err error) {
	start, word := s.start(), s.word()
	labelled := v.Type().PkgPath() != "" && isLabel(word) && s.accept('(')
	if labelled {
		start, word = s.start(), s.word()
	}
	if v.CanInt() {
		var n int64
		n, err = strconv.ParseInt(word, 10, v.Type().Bits())
		v.SetInt(n)
	} else {
		digits, negative := strings.CutPrefix(word, "-")
		var n uint64
		if n, err = strconv.ParseUint(digits, 10, v.Type().Bits()); err == nil && negative {
			err = strconv.ErrRange
		}
		v.SetUint(n)
	}
	switch {
	case errors.Is(err, strconv.ErrRange):
		return failAt(start, "%s is out of range for %s", excerpt(word), v.Type())
	case err != nil:
		return s.expected(start, "an integer")
	case labelled:
		return s.expect(')')
	}
	return nil
}

func (s *scanner) float(bits int) (float64, error) {
	start, word := s.start(), s.word()
	if word == "NaN" && s.accept('(') {
		start = s.start()
		pattern, err := strconv.ParseUint(s.word(), 0, 64)
		if err != nil || !math.IsNaN(math.Float64frombits(pattern)) {
			return 0, s.expected(start, "the bits of a NaN")
		}
		return math.Float64frombits(pattern), s.expect(')')
	}
	f, err := strconv.ParseFloat(word, bits)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, failAt(start, "%s is out of range for float%d", excerpt(word), bits)
	case err != nil:
		return 0, s.expected(start, "a number")
	}
	return f, nil
}

func (s *scanner) complex(v reflect.Value) (err error) {
	if start := s.start(); s.word() != "complex" || !s.accept('(') {
		return s.expected(start, "a complex number")
	}
	var parts [2]float64
	for k, end := range []byte{',', ')'} {
		if parts[k], err = s.float(v.Type().Bits() / 2); err != nil {
			return err
		}
		if err := s.expect(end); err != nil {
			return err
		}
	}
	v.SetComplex(complex(parts[0], parts[1]))
	return nil
}
