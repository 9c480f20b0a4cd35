package properties

import (
	"maps"
	"slices"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A span is the views of the model around a read. The master answered at some moment between the first and the last,
// so what holds in all of them must be in its answer, and what holds in none must not.
type span struct {
	*past
	views []model.View
	since int // the record of the first view
}

// now is the span of a cluster in which nothing is under way.
func (p *past) now() span { return span{p, []model.View{p.View()}, p.At} }

// A difference is one wrong entry of an answer. Its error reads on from the name of the answer: "lacks agent-0".
type difference struct {
	kind string
	err  error
}

// The kinds of difference.
const (
	wrongAgent     = "wrong-agent"
	wrongFramework = "wrong-framework"
	wrongTask      = "wrong-task"
	wrongExecutor  = "wrong-executor"
	wrongSetting   = "wrong-setting"
	malformedRead  = "malformed"
)

type differences []difference

func (d *differences) add(kind string, err error) {
	if err != nil {
		*d = append(*d, difference{kind, err})
	}
}

// entryOf words what is wrong with the entry for some subject, if anything is.
func entryOf(subject any, err error) error {
	return wrongIf(err != nil, "has an entry for %v that %v", subject, err)
}

// inPart words what is wrong with a part of an entry, if anything is.
func inPart(part string, err error) error { return wrongIf(err != nil, "has %s that %v", part, err) }

// differences compares those parts of a state that are not nil.
func (s span) differences(state *master.Response_GetState) (found differences) {
	if state.GetAgents != nil {
		s.compareAgents(state.GetAgents, &found)
	}
	if state.GetFrameworks != nil {
		s.compareFrameworks(state.GetFrameworks, &found)
	}
	if state.GetTasks != nil {
		s.compareTasks(state, &found)
	}
	if state.GetExecutors != nil {
		s.compareExecutors(state, &found)
	}
	return found
}

func whole(state *master.Response_GetState) bool {
	return state.GetGetAgents() != nil && state.GetFrameworks != nil &&
		state.GetTasks != nil && state.GetExecutors != nil
}

// stateDifferences compares a state that must have all of its parts.
func (s span) stateDifferences(state *master.Response_GetState) differences {
	if !whole(state) {
		parts := Fact("field", "get_agents, get_frameworks, get_tasks and get_executors")
		return differences{{malformedRead, Wrong("lacks one of %s", parts)}}
	}
	return s.differences(state)
}

// ever reports whether something holds of an agent in some view that has it.
func (s span) ever(a *model.Agent, holds func(model.AgentView) bool) bool {
	return slices.ContainsFunc(s.views, func(v model.View) bool {
		seen, known := v.Agents[a]
		return known && holds(seen)
	})
}

// always reports whether every view has an agent, and something holds of it in each.
func (s span) always(a *model.Agent, holds func(model.AgentView) bool) bool {
	_, old := s.views[0].Agents[a]
	return old && !s.ever(a, func(v model.AgentView) bool { return !holds(v) })
}

// steady reports whether an agent was connected throughout.
func (s span) steady(a *model.Agent) bool {
	return a.LinkAt <= s.since && s.always(a, func(v model.AgentView) bool { return v.Link == model.Connected })
}

// holdings lists what may have been taken on an agent. Those that are Sure were taken throughout.
func (s span) holdings(a *model.Agent) []model.Holding {
	var all []model.Holding
	sureIn := map[any]int{}
	add := func(h model.Holding) {
		if _, seen := sureIn[h.Owner]; !seen {
			all, sureIn[h.Owner] = append(all, h), 0
		}
		if h.Sure {
			sureIn[h.Owner]++
		}
	}
	for _, v := range s.views {
		for _, h := range v.Agents[a].Holdings {
			add(h)
		}
	}
	recent, _ := slices.BinarySearchFunc(a.Launched, s.since, func(t *model.Task, at int) int { return t.At - at })
	for _, t := range slices.Concat(s.revenants(a), a.Launched[recent:]) {
		if t.At > s.since || mayComeBack(t) {
			add(model.Holding{Owner: t, Framework: t.Framework, Role: t.Role, Resources: t.Resources})
		}
		if e := t.Executor; e != nil && e.At > s.since || executorMayComeBack(e) {
			add(model.Holding{Owner: e, Framework: e.Framework, Role: e.Role, Resources: e.Resources})
		}
	}
	for o := range where(s.Round.Offers, func(o *model.Offer) bool { return o.Agent == a && o.At > s.since }) {
		add(model.Holding{Owner: o, Framework: o.Framework, Role: o.Role, Resources: o.Resources, Offered: true})
	}
	for i := range all {
		all[i].Sure = sureIn[all[i].Owner] == len(s.views)
	}
	return all
}

// bounds are the least and the most of some sum of resources.
type bounds struct {
	least, most allocations
	open        bool // there may be more than the most
}

func newBounds() *bounds { return &bounds{least: allocations{}, most: allocations{}} }

func (b *bounds) add(h model.Holding) {
	b.most[h.Role] = b.most[h.Role].Plus(h.Resources)
	if h.Sure {
		b.least[h.Role] = b.least[h.Role].Plus(h.Resources)
	}
}

func (b *bounds) differs(field string, got allocations) error {
	if missing := b.least.beyond(got); len(missing) > 0 {
		return Wrong("lacks %v in %s", Fact("missing", missing), Fact("field", field))
	}
	extra := got.beyond(b.most)
	return wrongIf(len(extra) > 0 && !b.open, "should not have %v in %s", Fact("extra", extra), Fact("field", field))
}

func (all allocations) beyond(others allocations) allocations {
	rest := allocations{}
	for role, set := range all {
		rest[role] = set.Beyond(others[role])
	}
	maps.DeleteFunc(rest, func(_ string, set resources.Set) bool { return len(set) == 0 })
	return rest
}

// onAnyAgent makes every agent a subject of an error about a sum over them all.
func (s span) onAnyAgent(err error) error {
	if err == nil {
		return nil
	}
	args := []any{err}
	for _, a := range s.Agents {
		args = append(args, a)
	}
	return Wrong("%[1]v", args...)
}

// matchesAny returns nil if one of some candidates fits, and otherwise what is wrong with the last.
func matchesAny[T any](candidates []T, wrong func(T) error) (err error) {
	for _, candidate := range slices.Backward(candidates) {
		this := wrong(candidate)
		if this == nil {
			return nil
		}
		if err == nil {
			err = this
		}
	}
	return err
}

// flagDiffers compares a flag that may have been on, off or either.
func flagDiffers(field string, got, mayBeOn, mayBeOff bool) error {
	return wrongIf(got && !mayBeOn || !got && !mayBeOff, "has %s %v, which should be %v",
		Fact("field", field), Fact("got", got), !got)
}

func lacksIf(absent bool, field string) error {
	return wrongIf(absent, "lacks %s", Fact("field", field))
}

func hasIf(present bool, field string) error {
	return wrongIf(present, "should not have %s", Fact("field", field))
}
