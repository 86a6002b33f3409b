package sweep_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/synod/synod/internal/sweep"
)

func TestListsAndRangesGiveEachValueOnce(t *testing.T) {
	for text, want := range map[string]string{
		"3":                            "3",
		"3..6":                         "3|4|5|6",
		" -1 .. 1, 7 ,0":               "-1|0|1|7",
		"1/2,true":                     "1/2|true",
		"{1, 2},[3,4],{1..3}":          "{1, 2}|[3,4]|{1..3}",
		`"a,(b",c`:                     `"a,(b"|c`,
		"crash(max: 1, among: A),none": "crash(max: 1, among: A)|none",
		"9223372036854775807..9223372036854775807": "9223372036854775807",
	} {
		if got, err := sweep.ParseValues(text); err != nil || strings.Join(got, "|") != want {
			t.Errorf("%s: got %q and %v", text, got, err)
		}
	}
}

func TestABadListIsRefusedWithItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                    "empty",
		"1,,2":                "empty",
		"6..3":                "write it as 3..6",
		"1..N":                "no range",
		"1..2..3":             "no range",
		"0..1000000":          "at most 1,000,000",
		"1..600000,1..600000": "at most 1,000,000",
		"-9223372036854775808..9223372036854775807": "at most 1,000,000",
	} {
		if _, err := sweep.ParseValues(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func FuzzValuesSurviveJSON(f *testing.F) {
	for _, text := range []string{"1..5,9,10,a,11", "007,8,9", "+1,2,3", "-2..2", "2147483646..2147483650", "f(1..2),3"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		values, err := sweep.ParseValues(text)
		if err != nil {
			return
		}
		var back sweep.Values
		data, err := json.Marshal(values)
		if err == nil {
			err = json.Unmarshal(data, &back)
		}
		if err != nil || !slices.Equal(back, values) {
			t.Errorf("%q became %s, then %q and %v", values, data, back, err)
		}
	})
}

func TestCellsAreNumberedAsNestedLoopsWouldMeetThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var grid sweep.Grid
		plain := [][]string{{}}
		for range random.IntN(5) {
			values, _ := sweep.ParseValues("0.." + strconv.Itoa(random.IntN(4)))
			grid = append(grid, sweep.Axis{Values: values})
			var longer [][]string
			for _, start := range plain {
				for _, value := range values {
					longer = append(longer, append(slices.Clone(start), value))
				}
			}
			plain = longer
		}
		if grid.Size() != len(plain) {
			t.Fatalf("%v has %d cells", grid, grid.Size())
		}
		for cell, want := range plain {
			if got := grid.At(cell); !slices.Equal(got, want) {
				t.Fatalf("cell %d of %v is %v", cell, grid, got)
			}
		}
	}
}

func TestAPlusCombinesOnlyFaultsAndLabels(t *testing.T) {
	without, _ := sweep.Axis{Flag: sweep.Without, Values: sweep.Values{"none", "a"}}.With(sweep.Values{"none", "b"})
	q := sweep.Question{Grid: sweep.Grid{
		{Name: "N", Flag: sweep.Define, Values: sweep.Values{"1+2"}},
		{Name: "faults", Flag: sweep.Faults, Values: sweep.Values{"crash(max: T+1)+restart"}},
		{Name: "without", Flag: sweep.Without, Values: without},
	}}
	for cell, want := range []string{"", "|b", "|a", "|a|b"} {
		var got []string
		for _, flag := range q.FlagsAt(cell) {
			got = append(got, flag.Value)
		}
		if strings.Join(got, "|") != "N=1+2|crash(max: T+1)|restart"+want {
			t.Errorf("cell %d has %q", cell, got)
		}
	}
}
