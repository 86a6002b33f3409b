package synod

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/synod/synod/internal/engine/explicit"
	"github.com/synod/synod/internal/report"
	"github.com/synod/synod/internal/report/page"
	"github.com/synod/synod/internal/report/terminal"
	"github.com/synod/synod/internal/result"
	"github.com/synod/synod/internal/trace"
)

// Verdict is the answer for a property.
type Verdict string

// The verdicts.
const (
	Holds        Verdict = "holds"
	Violated     Verdict = "violated"
	Inconclusive Verdict = "inconclusive" // the work was cut short, or was of a kind that proves nothing
	Unsupported  Verdict = "unsupported"  // it cannot be answered in the way that was asked
)

// Report is the answer to one question. The counts that belong to other questions are zero.
type Report struct {
	Results []Result // in the model's order; a fault of the model itself, such as an overflow, is last

	// Of Check and Synth.
	States      *big.Int // up to symmetry; never nil
	Transitions uint64
	Depth       int  // every run of up to this many steps was checked; -1 if not even the starts
	Complete    bool // every state within the model's limits was checked
	AtDepth     bool // nothing but a System's Depth ended the search
	// LimitsReached names the limits that kept some state out. That of a link is "capacity".
	LimitsReached []string

	// Of Attack.
	Episodes int

	// Of Simulate.
	Runs          int
	Violations    int      // the runs that violated something
	Interventions int      // how often a guard interfered
	Predictions   []*Trace // what the guards foresaw in the only run, or in the first with an intervention
	Run           *Trace   // the run, if just one was asked for; also that of Replay

	Stopped  string // what cut the work short, if anything did
	Warnings []string
	Elapsed  time.Duration

	words      *report.Report
	answer     any  // as it is written in JSON
	exhaustive bool // all that was asked about was looked at, so that finding nothing means something
}

// Result is what is known of one property.
type Result struct {
	Name       string
	Kind       string // its keyword in a model, such as "invariant"; a System's goal is "reachable"
	Verdict    Verdict
	Reason     string   // why there is no verdict, or no Trace; or what the model's fault is
	Within     []string // the model's limits that the verdict depends on, by name
	Condition  string   // of Synth: the rule of a when; if roles differ, a line "Role: rule" for each
	Constraint string   // of Synth: the timing parameters for which it is known to hold
	Trace      *Trace   // a counterexample, or the witness of a reachable; else nil
}

// Verdict sums the results up. It is [Violated] if any is, and [Holds] only if all hold and nothing was cut short.
// Otherwise it is [Unsupported] if some result is and none is [Inconclusive], and else Inconclusive.
func (r *Report) Verdict() Verdict {
	for _, worst := range []Verdict{Violated, Inconclusive, Unsupported} {
		if slices.ContainsFunc(r.Results, func(res Result) bool { return res.Verdict == worst }) {
			return worst
		}
	}
	if r.Stopped != "" || len(r.Results) == 0 && !r.exhaustive {
		return Inconclusive
	}
	return Holds
}

// Counterexample is the first run that violates a property, or nil.
func (r *Report) Counterexample() *Trace {
	for _, res := range r.Results {
		if res.Verdict == Violated && res.Trace != nil {
			return res.Trace
		}
	}
	return nil
}

// String is what the command prints, without colour. It is for people, and its wording may change.
func (r *Report) String() string {
	if r == nil || r.words == nil {
		return ""
	}
	var text strings.Builder
	_ = terminal.Write(&text, r.words, terminal.Options{}) // a Builder never fails
	return text.String()
}

// WriteHTML writes a self-contained page, with a diagram of each run.
func (r *Report) WriteHTML(w io.Writer) error {
	if r == nil || r.words == nil {
		return errors.New("the Report is empty")
	}
	return page.Write(w, r.words)
}

// MarshalJSON is the object that the command prints with --json.
func (r *Report) MarshalJSON() ([]byte, error) {
	if r == nil {
		return []byte("null"), nil
	}
	var text bytes.Buffer
	err := terminal.WriteJSON(&text, r.answer)
	return text.Bytes(), err
}

func (r *Report) setWarnings(warnings []string) {
	r.Warnings, r.words.Warnings = warnings, slices.Clone(warnings)
	switch answer := r.answer.(type) {
	case *result.Check:
		answer.Warnings = slices.Clone(warnings)
	case *result.Attack:
		answer.Warnings = slices.Clone(warnings)
	case *result.Simulation:
		answer.Warnings = slices.Clone(warnings)
	}
}

func reportOfCheck(subject report.Subject, c *result.Check) *Report {
	return reportOfSearch(report.OfCheck(subject, c), c)
}

func reportOfSynth(subject report.Subject, c *result.Check) *Report {
	return reportOfSearch(report.OfSynth(subject, c), c)
}

func reportOfSearch(words *report.Report, c *result.Check) *Report {
	r := newReport(words, c, c.Results, c.Warnings)
	r.States.Set(c.AllStates())
	r.Transitions, r.Depth, r.Complete = c.Transitions, c.Depth, c.Complete
	r.Stopped, r.Elapsed, r.exhaustive = c.Stopped, durationOf(c.Seconds), true
	r.AtDepth = c.Stopped == explicit.ErrDepth.Error()
	r.LimitsReached = c.LimitsReached()
	return r
}

func reportOfAttack(subject report.Subject, seed uint64, a *result.Attack) *Report {
	r := newReport(report.OfAttack(subject, seed, a), a, a.Results, a.Warnings)
	r.Episodes, r.Stopped, r.Elapsed = a.Episodes, a.Stopped, durationOf(a.Seconds)
	return r
}

// reportOfSimulation leaves Elapsed to its caller, since the answer has no time.
func reportOfSimulation(subject report.Subject, seed uint64, s *result.Simulation) *Report {
	r := newReport(report.OfSimulation(subject, seed, s), s, s.Results, s.Warnings)
	r.Runs, r.Violations, r.Stopped, r.Run = s.Runs, s.Violations, s.Stopped, traceIn(subject, "", s.Run)
	if s.Guard != nil {
		r.Interventions = s.Guard.Interventions()
		for _, note := range s.Guard.Log {
			if note.Trace != nil {
				r.Predictions = append(r.Predictions, traceIn(subject, note.Property, note.Trace))
			}
		}
	}
	return r
}

// reportOfReplay leaves Elapsed to its caller, since the answer has no time.
func reportOfReplay(subject report.Subject, recorded string, p *result.Replay) *Report {
	r := newReport(report.OfReplay(subject, recorded, p), p, p.Results, p.Warnings)
	r.Run, r.exhaustive = traceIn(subject, "", p.Run), true
	return r
}

func newReport(words *report.Report, answer any, results []result.Result, warnings []string) *Report {
	r := &Report{States: new(big.Int), Warnings: slices.Clone(warnings), words: words, answer: answer}
	for _, res := range results {
		r.Results = append(r.Results, resultOf(words.Subject, res))
	}
	return r
}

func resultOf(subject report.Subject, res result.Result) Result {
	r := Result{Name: res.Name, Kind: res.Kind, Verdict: Verdict(res.Verdict), Reason: res.Reason, Within: slices.Clone(res.Within)}
	if res.Rule != nil {
		r.Condition = conditionOf(res.Rule)
	}
	if res.Region != nil {
		r.Constraint = res.Constraint
	}
	if r.Trace = traceIn(subject, res.Name, res.Trace); r.Trace == nil {
		r.Trace = traceIn(subject, "", res.Witness)
	}
	if r.Trace != nil {
		r.Trace.shows = &res
	}
	return r
}

func conditionOf(rule *result.Rule) string {
	if len(rule.Conditions) == 0 {
		return rule.Condition
	}
	var lines []string
	for _, role := range slices.Sorted(maps.Keys(rule.Conditions)) {
		lines = append(lines, role+": "+rule.Conditions[role])
	}
	return strings.Join(lines, "\n")
}

// traceIn is nil if there is no run.
func traceIn(subject report.Subject, violated string, run *trace.Trace) *Trace {
	if run == nil {
		return nil
	}
	return traceOf(trace.File{Model: subject.Model, Settings: subject.Settings, Property: violated, Trace: run})
}

func durationOf(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }
