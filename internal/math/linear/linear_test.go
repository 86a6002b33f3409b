package linear_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/synod/synod/internal/math/linear"
)

// edges are fractions whose parts are near the sizes at which the arithmetic changes.
func edges() (all []*big.Rat) {
	var sizes []*big.Int
	for _, shift := range []uint{1, 31, 32, 63} {
		for step := range int64(3) {
			power := new(big.Int).Lsh(big.NewInt(1), shift)
			sizes = append(sizes, power.Add(power, big.NewInt(step-1)))
		}
	}
	for _, num := range sizes {
		for _, den := range sizes[:10] {
			r := new(big.Rat).SetFrac(num, den)
			all = append(all, r, new(big.Rat).Neg(r))
		}
	}
	return append(all, new(big.Rat))
}

func wantNumber(t *testing.T, got linear.Number, want *big.Rat, about ...any) {
	t.Helper()
	num, den, fits := got.Fraction()
	shouldFit := want.Num().IsInt64() && want.Denom().IsInt64() && want.Num().Int64() != math.MinInt64
	if got.Rat().Cmp(want) != 0 || got.Sign() != want.Sign() || got.IsInt() != want.IsInt() ||
		fits != shouldFit || fits && (num != want.Num().Int64() || den != want.Denom().Int64()) {
		t.Fatalf("%v: got %#v, want %v", about, got, want)
	}
}

func TestArithmeticAgreesWithBigRationals(t *testing.T) {
	all := edges()
	for i, a := range all {
		n := linear.FromRat(a)
		wantNumber(t, n.Neg(), new(big.Rat).Neg(a), "-", a)
		wantNumber(t, n.Floor(), new(big.Rat).SetInt(new(big.Int).Div(a.Num(), a.Denom())), "floor", a)
		for _, b := range all[i:] {
			m := linear.FromRat(b)
			wantNumber(t, n.Add(m), new(big.Rat).Add(a, b), a, "+", b)
			wantNumber(t, n.Sub(m), new(big.Rat).Sub(a, b), a, "-", b)
			wantNumber(t, n.Mul(m), new(big.Rat).Mul(a, b), a, "*", b)
			if n.Cmp(m) != a.Cmp(b) {
				t.Fatalf("%v compares with %v as %d", a, b, n.Cmp(m))
			}
			if b.Sign() != 0 {
				ratio := new(big.Rat).Quo(a, b)
				wantNumber(t, n.Div(m), ratio, a, "/", b)
				wantNumber(t, n.GCD(m), new(big.Rat).Quo(new(big.Rat).Abs(b), new(big.Rat).SetInt(ratio.Denom())), a, "gcd", b)
			}
		}
	}
	wantNumber(t, linear.Int(math.MinInt64).Neg(), new(big.Rat).Neg(big.NewRat(math.MinInt64, 1)))
}

func TestFloat64IsTheNearest(t *testing.T) {
	all, random := edges(), rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		all = append(all, big.NewRat(random.Int64N(1<<55)-1<<54, 1+random.Int64N(1<<54)))
	}
	for _, r := range all {
		if want, _ := r.Float64(); linear.FromRat(r).Float64() != want {
			t.Fatalf("%v gives %v, not %v", r, linear.FromRat(r).Float64(), want)
		}
	}
}

func TestParseReadsWhatStringWrites(t *testing.T) {
	for _, r := range edges() {
		n, _ := linear.Parse(linear.FromRat(r).String())
		wantNumber(t, n, r)
	}
	for _, text := range []string{"", "-", "1/0", "1e9", "0x10", "1.", "1/-2", "1.5/2"} {
		if n, ok := linear.Parse(text); ok {
			t.Errorf("%q was read as %v", text, n)
		}
	}
}

func TestFormsAndConstraintsAgreeWithTheirValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	number := func() linear.Number { return linear.Int(random.Int64N(5) - 2).Div(linear.Int(1 + random.Int64N(3))) }
	form := func() linear.Form {
		f := linear.Constant(number())
		for range 3 {
			f = f.Plus(linear.Variable(linear.Var(random.IntN(3))).Times(number()))
		}
		return f
	}
	for range 2000 {
		f, g, values := form(), form(), []linear.Number{number(), number(), number()}
		point := func(v linear.Var) linear.Number { return values[v] }
		difference := f.Minus(g)
		wantNumber(t, difference.At(point), new(big.Rat).Sub(f.At(point).Rat(), g.At(point).Rat()), f, g)
		wantNumber(t, f.Substitute(func(linear.Var) linear.Form { return g }).At(point),
			f.At(func(linear.Var) linear.Number { return g.At(point) }).Rat(), f, g)
		c := linear.Constraint{Form: difference, Is: linear.Relation(random.IntN(3))}
		whole, holding := c.Whole(), 0
		for i, term := range whole.Terms {
			if !term.Coeff.IsInt() || term.Coeff.Sign() == 0 || i > 0 && whole.Terms[i-1].Var >= term.Var {
				t.Fatalf("bad terms in %v", whole)
			}
		}
		for _, way := range append(c.Negations(), whole) {
			if way.HoldsAt(point) {
				holding++
			}
		}
		if holding != 1 {
			t.Fatalf("%d of %v and its negations hold at %v", holding, c, values)
		}
	}
}

func TestFormat(t *testing.T) {
	a, b, half := linear.Variable(0), linear.Variable(1), linear.Int(1).Div(linear.Int(2))
	for want, pieces := range map[string][][]linear.Constraint{
		"false":                       nil,
		"true":                        {nil},
		"2*a >= b + 1":                {{linear.AtLeast(a, b.Times(half).Plus(linear.Constant(half)))}},
		"2*a < 1 and a == b or b > 0": {{linear.Above(linear.Constant(half), a), linear.Equal(a, b)}, {linear.Above(b, linear.Form{})}},
	} {
		if got := linear.FormatAny(pieces, func(v linear.Var) string { return string('a' + rune(v)) }); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
