package node

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/synod/synod/internal/live/guard"
	"github.com/synod/synod/internal/live/program"
	"github.com/synod/synod/internal/live/wire"
	"github.com/synod/synod/internal/model"
	"github.com/synod/synod/internal/source"
	"github.com/synod/synod/internal/trace"
	"github.com/synod/synod/internal/value"
)

// urge is a timer or a plain action.
type urge struct {
	*program.Handler
	due     time.Duration
	overdue bool // its time has come, and its guard condition or the guard has kept it back
	idle    int  // how often in a row an action has changed nothing
}

// An enabled action fires after a pause of up to shortPause, which doubles up to longPause while it changes nothing.
// Conditions that read clocks are looked at this often.
const (
	shortPause    = 10 * time.Millisecond
	longPause     = 2 * time.Second
	clockInterval = time.Millisecond
	// A repeating timer of no duration must not take all the time there is.
	leastPeriod = 100 * time.Microsecond
)

func (n *Node) startUrges() {
	n.rounds.ends = Never
	for _, h := range slices.Concat(n.role.Timers, n.role.Actions) {
		if h.Timer != nil || !n.role.IsDriven(h) {
			n.urges = append(n.urges, urge{Handler: h, due: Never})
		}
	}
	for i := range n.urges {
		if u := &n.urges[i]; u.Timer != nil && u.Timer.Repeats {
			n.wind(u)
		}
	}
	n.reschedule(nil, true)
}

// Postpone puts off all that is due, as if the node had started later.
func (n *Node) Postpone(by time.Duration) {
	for i := range n.urges {
		if n.urges[i].due != Never {
			n.urges[i].due += by
		}
	}
}

func (n *Node) wind(u *urge) {
	u.due, u.overdue = n.now+max(leastPeriod, n.runner.Duration(n.Agent, n.vars, u.Handler, n.random)), false
}

func (n *Node) runs(t *model.Timer) bool { return t.Running == nil || n.vars[t.Running.Index].Bool() }

func (n *Node) reschedule(started []*model.Timer, changed bool) {
	for i := range n.urges {
		switch u := &n.urges[i]; {
		case u.Timer != nil && !n.runs(u.Timer):
			u.due, u.overdue = Never, false
		case u.Timer != nil && slices.Contains(started, u.Timer):
			n.wind(u)
		case u.Timer == nil && changed:
			// What has changed may be what it was waiting for, so it is patient no longer.
			if u.idle > 0 || u.due == Never {
				u.idle = 0
				n.pause(u)
			}
		}
	}
}

func (n *Node) pause(u *urge) {
	n.runner.ReadClock = false
	if _, enabled := n.runner.Enabled(n.Agent, n.vars, u.Handler, n.random); enabled {
		longest := min(shortPause<<min(u.idle, 16), longPause)
		u.due = min(u.due, n.now+longest/10+time.Duration(n.random.Int64N(int64(longest*9/10))))
	} else if n.runner.ReadClock {
		u.due = n.now + clockInterval
	}
}

// watchClocks has all that waits tried again soon, if what was just tried read a clock.
func (n *Node) watchClocks() {
	if n.runner.ReadClock {
		n.retryAt = min(n.retryAt, n.now+clockInterval)
	}
}

func (n *Node) nextUrge() time.Duration {
	next := Never
	for _, u := range n.urges {
		next = min(next, u.due)
	}
	return next
}

func (n *Node) fireUrges() {
	for i := range n.urges {
		if u := &n.urges[i]; u.due <= n.now {
			n.fire(u)
		}
	}
}

func (n *Node) retryUrges() {
	for i := range n.urges {
		if u := &n.urges[i]; u.overdue {
			n.fire(u)
		}
	}
}

func (n *Node) fire(u *urge) {
	before, verdict := n.vars, guard.Block
	e, enabled := program.Event{Kind: trace.Timer, Agent: n.Agent, Handler: u.Handler}, false
	n.runner.ReadClock = false
	if u.due, u.overdue = Never, false; u.Timer == nil {
		e, enabled = n.runner.Enabled(n.Agent, n.vars, u.Handler, n.random)
	} else if enabled = n.runner.Accepts(n.vars, &e); u.Timer.Repeats {
		n.wind(u)
	}
	if enabled {
		verdict = n.try(&e)
	}
	switch {
	case verdict == guard.Wait:
		u.overdue = true
	case u.Timer == nil:
		if slices.EqualFunc(before, n.vars, value.Equal) {
			u.idle++
		}
		n.pause(u)
	case !u.Timer.Repeats && !enabled:
		u.overdue = n.runs(u.Timer) // it has run out, and fires once its condition holds
		n.watchClocks()
	case !u.Timer.Repeats && verdict == guard.Block:
		n.wind(u)
	}
}

// The errors of an action that was understood, and did not run.
var (
	ErrNotEnabled = errors.New("it is not enabled")
	ErrBlocked    = errors.New("the guard blocked it")
	ErrFault      = errors.New("the model faults in it")
)

// Command is an external action with its arguments.
type Command struct {
	handlers []*program.Handler
	args     [][]value.Value // parallel to those
}

// ParseCommand reads an external action of an agent, as a user types it. It is safe for concurrent use.
func (p *Plan) ParseCommand(agent int, name string, args []string) (c Command, err error) {
	role := p.RoleOf(agent)
	var names []string
	for _, h := range role.Actions {
		if !role.IsDriven(h) {
			continue
		}
		if names = append(names, h.Name); h.Name != name {
			continue
		}
		if len(args) != len(h.Params) {
			return c, fmt.Errorf("%s takes %s, not %d", name, parameters(h), len(args))
		}
		values := make([]value.Value, len(args))
		for i, param := range h.Params {
			if values[i], err = wire.Parse(p.Model, param.Local.Type, args[i]); err != nil {
				return c, fmt.Errorf("%s: %w", param.Local.Name, err)
			}
		}
		c.handlers, c.args = append(c.handlers, h), append(c.args, values)
	}
	if len(c.handlers) == 0 {
		hint := source.DidYouMean(name, names)
		if hint == "" && len(names) > 0 {
			hint = "it has " + strings.Join(names, ", ")
		}
		for _, other := range p.Roles {
			if slices.ContainsFunc(other.Actions, func(h *program.Handler) bool { return h.Name == name && other.IsDriven(h) }) {
				hint = "send it to an agent of " + other.Name
			}
		}
		return c, &source.Error{Cause: fmt.Sprintf("%s has no external action %s", p.Model.Agents[agent].Name, name), Hint: hint}
	}
	return c, nil
}

func parameters(h *program.Handler) string {
	var params []string
	for _, param := range h.Params {
		params = append(params, fmt.Sprintf("%s: %s", param.Local.Name, param.Local.Type))
	}
	switch len(params) {
	case 0:
		return "no arguments"
	case 1:
		return "1 argument (" + params[0] + ")"
	}
	return fmt.Sprintf("%d arguments (%s)", len(params), strings.Join(params, ", "))
}

// Do runs an external action. Its error wraps one of the three above.
func (n *Node) Do(now time.Duration, c Command) error {
	n.advance(now)
	refusal := ErrNotEnabled
	for i, h := range c.handlers {
		e := &program.Event{Kind: trace.Action, Agent: n.Agent, Handler: h, Args: c.args[i]}
		if !n.runner.Admits(n.vars, e) {
			continue
		}
		if n.runner.Accepts(n.vars, e) {
			return n.drive(e)
		}
		if unmet := n.runner.Unmet(n.vars, e); unmet != "" {
			refusal = fmt.Errorf("%w, since %s is false", ErrNotEnabled, unmet)
		}
	}
	return refusal
}

// DoAny runs an external action that is enabled, at random, as a simulated client does. It reports whether there was one.
func (n *Node) DoAny(now time.Duration) bool {
	n.advance(now)
	for _, h := range n.shuffled(n.role.Actions) {
		if !n.role.IsDriven(h) {
			continue
		}
		if e, enabled := n.runner.Enabled(n.Agent, n.vars, h, n.random); enabled {
			_ = n.drive(&e) // a client that is refused tries again later
			return true
		}
	}
	return false
}

// The claim for an action that was put off is kept this long for the client's next try. Other agents may be waiting behind it.
const clientPatience = 10 * time.Second

func (n *Node) lapse() {
	if n.lapseAt > n.now {
		return
	}
	// The guard forgets an event after a whole pass without it, and the first may have begun before the last try.
	n.lapseAt = Never
	for range 2 {
		n.unsettled = true
		n.settle()
	}
}

func (n *Node) drive(e *program.Event) error {
	defer n.settle()
	faults := len(n.out.Faults)
	switch n.try(e) {
	case guard.Block:
		return ErrBlocked
	case guard.Wait:
		n.lapseAt = n.now + clientPatience
		return fmt.Errorf("%w for now, until it hears from other agents", ErrBlocked)
	}
	if len(n.out.Faults) > faults {
		return fmt.Errorf("%w: %w", ErrFault, n.out.Faults[faults])
	}
	return nil
}
