package model_test

import (
	"testing"

	"github.com/synod/synod/internal/lang"
	"github.com/synod/synod/internal/lang/types"
	"github.com/synod/synod/internal/live/wire"
	"github.com/synod/synod/internal/model"
	"github.com/synod/synod/internal/value"
)

// written has a value of each sort of type.
var written = [][2]string{
	{"bool", "true"}, {"-1..3", "-1"}, {"Color?", "none"}, {"set[agent]", "{Boss, Node[2]}"}, {"list[list[int]]", "[[], [7, -7]]"},
	{"map[Node]Pair", "{Node[1]: Pair{n: 2, color: red}}"}, {"{ a: opaque(2) }", `{a: "é\n"}`}, {"set[Stop]", "{Stop from Boss}"},
	{"Vote", "Vote{yes: true} from Node[1]"}, {"cert[Vote, 2]?", "cert Vote{yes: false}"}, {"map[set[Color]]int?", "{{red}: none, {}: 1}"},
}

// fuzzValues checks that whatever is read can be written, as text and as bytes, and comes back the same.
func fuzzValues(f *testing.F, seed func(*model.Model, model.Type, string) string, read func(*model.Model, model.Type, string) (value.Value, error)) {
	var models []*model.Model
	typeOf := func(m *model.Model) model.Type {
		return m.Roles[2].Handlers[0].Guard.(*model.Call).Func.Params[0].Type.(model.List).Elem
	}
	for i, w := range written {
		m, err := lang.Load("test.synod", []byte(declarations+"role R { action a when f([]) {} }\nfunc f(x: list["+w[0]+"]) = true"), types.Options{})
		if err != nil {
			f.Fatal(err)
		}
		models = append(models, m)
		f.Add(uint8(i), seed(m, typeOf(m), w[1]))
	}
	f.Fuzz(func(t *testing.T, which uint8, input string) {
		m := models[int(which)%len(models)]
		typ := typeOf(m)
		v, err := read(m, typ, input)
		if err != nil {
			return
		}
		text := m.Format(typ, v)
		if back, err := m.Parse(typ, text); err != nil || !value.Equal(v, back) {
			t.Errorf("%s does not come back from its text: %v", text, err)
		}
		if back, err := fromWire(m, typ, string(wire.Append(nil, typ, v))); err != nil || !value.Equal(v, back) {
			t.Errorf("%s does not come back from its bytes: %v", text, err)
		}
	})
}

func fromWire(m *model.Model, t model.Type, data string) (value.Value, error) {
	r := &wire.Reader{Model: m, Rest: []byte(data)}
	v := r.Value(t)
	return v, r.End()
}

func FuzzValueText(f *testing.F) {
	fuzzValues(f, func(_ *model.Model, _ model.Type, text string) string { return text }, (*model.Model).Parse)
}

func FuzzValueBytes(f *testing.F) {
	fuzzValues(f, func(m *model.Model, t model.Type, text string) string {
		v, err := m.Parse(t, text)
		if err != nil {
			f.Fatal(err)
		}
		return string(wire.Append(nil, t, v))
	}, fromWire)
}
