package plot

import (
	"slices"

	"github.com/synod/synod/internal/math/linear"
)

// axis is the values of one parameter that a plot shows.
type axis struct{ low, high, step linear.Number }

// frame is the part of the plane that a plot shows.
type frame [2]axis

// frameFor has the origin and every corner inside it, with room beyond them to show how the edges go on.
func frameFor(pieces set) (f frame) {
	var low, high, extent point
	for _, corner := range pieces.corners() {
		for v, value := range corner {
			if value.Cmp(low[v]) < 0 {
				low[v] = value
			}
			if value.Cmp(high[v]) > 0 {
				high[v] = value
			}
			extent[v] = high[v].Sub(low[v])
		}
	}
	// Where the corners set no scale, take one at which a slanted edge does not lie along an axis.
	slant := point{linear.Int(1), linear.Int(1)}
	lines := pieces.lines()
	if at := slices.IndexFunc(lines, func(line linear.Form) bool { return len(line.Terms) == 2 }); at >= 0 {
		slant = normal(lines[at])
	}
	if extent.equals(point{}) {
		extent[0] = linear.Int(6)
	}
	for v := range f {
		if extent[v].Sign() == 0 {
			extent[v] = magnitude(extent[1-v].Mul(slant[1-v]).Div(slant[v]))
		}
		f[v] = axisFrom(low[v], extent[v].Add(extent[v].Mul(half)))
	}
	return f
}

func magnitude(n linear.Number) linear.Number { return n.Mul(linear.Int(int64(n.Sign()))) }

const mostTicks = 8

func axisFrom(low, extent linear.Number) axis {
	step := roundUp(extent.Div(linear.Int(mostTicks)))
	margin := step.Mul(half)
	return axis{low: low.Sub(margin), high: low.Add(extent).Add(margin), step: step}
}

// roundUp is the least of 1, 2, 5, 10, 20… or 0.5, 0.2, 0.1… that is no less than a positive number.
func roundUp(n linear.Number) linear.Number {
	ten, power := linear.Int(10), linear.Int(1)
	for power.Cmp(n) > 0 {
		power = power.Div(ten)
	}
	for ; ; power = power.Mul(ten) {
		for _, digit := range []int64{1, 2, 5} {
			if round := power.Mul(linear.Int(digit)); round.Cmp(n) >= 0 {
				return round
			}
		}
	}
}

func (a axis) ticks() (ticks []linear.Number) {
	for tick := a.low.Div(a.step).Floor().Add(linear.Int(1)).Mul(a.step); tick.Cmp(a.high) < 0; tick = tick.Add(a.step) {
		ticks = append(ticks, tick)
	}
	return ticks
}

// share is how far along the axis a value is, from 0 to 1. Everything before this is exact.
func (a axis) share(value linear.Number) float64 {
	return value.Sub(a.low).Div(a.high.Sub(a.low)).Float64()
}

func (f frame) polygon() []point {
	return []point{{f[0].low, f[1].low}, {f[0].high, f[1].low}, {f[0].high, f[1].high}, {f[0].low, f[1].high}}
}

func (f frame) sides() (sides []linear.Constraint) {
	for v, a := range f {
		value := linear.Variable(linear.Var(v))
		sides = append(sides, linear.Above(value, linear.Constant(a.low)), linear.Above(linear.Constant(a.high), value))
	}
	return sides
}
