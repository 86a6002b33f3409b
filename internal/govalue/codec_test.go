package govalue

import (
	"errors"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"
)

type kind int8

// String panics on a kind that it does not know.
func (k kind) String() string { return []string{"MsgHup", "MsgApp", "two words"}[k] }

type ping struct{ N int }

type box[T any] struct{ item T }

type stamped struct {
	time.Time
	N int
}

type message struct {
	Kind    kind
	Term    *uint64
	Entries []ping
	Data    []byte
	Pair    [2]bool
	Votes   map[any]string
	Body    any
	Next    *message
	Real    float32
	Complex complex128
	Address netip.Addr
	Maybe   **[]int
	Held    *any
	Call    func()
	private string
}

var testCodec = NewCodec(
	reflect.TypeFor[*ping](), reflect.TypeFor[kind](), reflect.TypeFor[[]int](), reflect.TypeFor[time.Time](), reflect.TypeFor[message](),
)

var roundTrips = []struct {
	value any
	text  string
}{
	{message{}, "{}"},
	{&ping{N: 1}, "{N: 1}"},
	{(*ping)(nil), "nil"},
	{message{Kind: 1, Term: new(uint64(0)), private: "a\n}"}, `{Kind: MsgApp(1), Term: 0, private: "a\n}"}`},
	{[]kind{0, 2, -9}, "[MsgHup(0), 2, -9]"},
	{message{Entries: []ping{}, Data: []byte{}, Votes: map[any]string{}}, `{Entries: [], Data: "", Votes: {}}`},
	{message{Data: []byte{0xff}, Pair: [2]bool{true}}, `{Data: "\xff", Pair: [true, false]}`},
	{map[int][]int{10: nil, 9: {}}, "{9: [], 10: nil}"},
	{message{Votes: map[any]string{ping{1}: "a", 2: "", nil: ""}}, `{Votes: {int(2): "", nil: "", ping{N: 1}: "a"}}`},
	{[]any{&ping{}, (*ping)(nil), kind(1), []int{1}, new("a")}, `[&ping{}, &ping(nil), kind(MsgApp(1)), []int([1]), &string("a")]`},
	{message{Maybe: new(new([]int(nil))), Held: new(any(&ping{}))}, "{Maybe: &&nil, Held: &ping{}}"},
	{message{Maybe: new((*[]int)(nil)), Held: new(any(nil))}, "{Maybe: &nil, Held: &nil}"},
	{message{Real: 0.1, Complex: complex(math.Inf(1), -1e-300)}, "{Real: 0.1, Complex: complex(+Inf, -1e-300)}"},
	{box[float64]{math.Copysign(0, -1)}, "{item: -0}"},
	{[]float64{math.NaN(), math.Float64frombits(0xfff8000000000000)}, "[NaN, NaN(0xfff8000000000000)]"},
	{message{Body: time.Unix(1, 0).UTC(), Address: netip.IPv6Loopback()}, `{Body: Time("1970-01-01T00:00:01Z"), Address: "::1"}`},
	{box[*big.Int]{big.NewInt(-5)}, `{item: "-5"}`},
	{stamped{time.Unix(1, 0).UTC(), 2}, `{Time: "1970-01-01T00:00:01Z", N: 2}`},
	{box[*sync.Mutex]{new(sync.Mutex)}, "{item: {}}"},
}

func TestRoundTrips(t *testing.T) {
	i := NewInspector(nil)
	for _, c := range roundTrips {
		if text, err := testCodec.Format(c.value); text != c.text {
			t.Errorf("got %s, %v; want %s", text, err, c.text)
		}
		back := reflect.New(reflect.TypeOf(c.value))
		if err := testCodec.Parse(c.text, back.Interface()); err != nil {
			t.Errorf("%s: %v", c.text, err)
		} else if lines := i.Differences(c.value, back.Elem().Interface(), 3); lines != nil {
			t.Errorf("%s: %q", c.text, lines)
		}
	}
}

func TestFormatLeavesOutLocksAndBookkeepingButNoTaggedField(t *testing.T) {
	b := &box[replica]{replica{cache: []int{1}, XXX_sizecache: 1}}
	b.item.mu.Lock()
	if text, err := testCodec.Format(b); text != "{item: {cache: [1]}}" {
		t.Errorf("got %s, %v", text, err)
	}
}

func chain(length int) (first *message) {
	for range length {
		first = &message{Next: first}
	}
	return first
}

func TestFormatRefuses(t *testing.T) {
	for want, value := range map[string]any{
		"Next.Call: cannot write a func":   message{Next: &message{Call: func() {}}},
		`["a"].inbox: cannot write a chan`: map[string]*replica{"a": {inbox: make(chan int)}},
		"next.next: cannot write a cycle":  ring(2),
		"nested more than 1000 deep":       chain(maxNesting + 1),
	} {
		if _, err := testCodec.Format(value); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 300 {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	_, err := testCodec.Format([]message{{Body: &peer{}}})
	if unknown, ok := errors.AsType[*UnknownTypeError](err); !ok || *unknown != (UnknownTypeError{reflect.TypeFor[*peer](), "[0].Body"}) {
		t.Errorf("got %v", err)
	}
	clashing := NewCodec(reflect.TypeFor[box[int]](), reflect.TypeFor[box[bool]]())
	if _, err := clashing.Format([]any{box[int]{}}); err == nil || !strings.Contains(err.Error(), "could mean") {
		t.Errorf("got %v", err)
	}
}

var badTexts = map[string]string{
	"":                          `offset 0: expected "{", but the text ends`,
	"{} x":                      `offset 3: expected the end, found "x"`,
	"{Trem: 1}":                 `offset 1: govalue.message has no field "Trem"`,
	"{Kind: 1, Kind: 1}":        "offset 10: the field Kind is given twice",
	"{Kind: 1 Term: 1}":         `offset 9: expected "," or "}"`,
	"{Kind: MsgApp(128)}":       `offset 14: "128" is out of range for govalue.kind`,
	"{Term: -1}":                "out of range for uint64",
	"{Real: 1e99}":              "out of range for float32",
	"{Pair: [true]}":            "must have 2 items",
	"{Pair: [true,true,true]}":  "must have 2 items",
	`{Data: "a}`:                "offset 7: malformed string",
	"{Body: peer{}}":            `unknown type "peer"`,
	`{Votes: {[]int([]): ""}}`:  "cannot be a map's key",
	`{Votes: {nil:"", nil:""}}`: "given twice",
	`{Address: "x"}`:            "offset 10: not a netip.Addr",
	"{Call: 1}":                 "expected nil",

	strings.Repeat("{Next: ", 2*maxNesting): "offset 7000: nested more than 1000 deep",
}

func TestParseRefuses(t *testing.T) {
	for text, want := range badTexts {
		m := message{Kind: 2}
		if err := testCodec.Parse(text, &m); err == nil || !strings.Contains(err.Error(), want) || m.Kind != 2 {
			t.Errorf("%.40s: got %v and kind %d, want %s", text, err, m.Kind, want)
		}
	}
	type endless *endless
	for _, into := range []any{nil, 1, (*int)(nil), new(endless)} {
		if testCodec.Parse("1", into) == nil {
			t.Errorf("parsed into a %T", into)
		}
	}
}

func TestParseReplacesItsTarget(t *testing.T) {
	m := message{private: "old"}
	if err := testCodec.Parse(" { Kind : 1 } ", &m); err != nil || !reflect.DeepEqual(m, message{Kind: 1}) {
		t.Errorf("got %v, %v", m, err)
	}
}

func TestDeepestRoundTrip(t *testing.T) {
	text, err := testCodec.Format(chain(maxNesting))
	if err = errors.Join(err, testCodec.Parse(text, new(message))); err != nil {
		t.Error(err)
	}
}

func TestTypeName(t *testing.T) {
	for want, value := range map[string]any{"box": &box[time.Time]{}, "Duration": time.Second, "int": 1, "": []ping{}} {
		if got := TypeName(reflect.TypeOf(value)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range roundTrips {
		f.Add(c.text)
	}
	for text := range badTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var m, back message
		if testCodec.Parse(text, &m) != nil {
			return
		}
		first, err := testCodec.Format(m)
		if err != nil {
			return // time.Time reads some zones that it will not write
		}
		if err := testCodec.Parse(first, &back); err != nil {
			t.Fatalf("%s: %v", first, err)
		}
		if second, err := testCodec.Format(back); second != first {
			t.Fatalf("%s, then %s, %v", first, second, err)
		}
	})
}
