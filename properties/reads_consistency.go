package properties

import (
	"cmp"
	"maps"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// watchConsistency checks the part of each answer that rests on no account of who holds what.
// No earlier fault can excuse that, so its violations name no subjects by which one could taint them.
func watchConsistency(c *Checker) {
	p := rememberPast(c)
	var states []stateRead
	On(c, func(e model.StateRead) {
		if state := partsOf(e.Response); state != (master.Response_GetState{}) && !c.Start.Abridged {
			states = append(states, stateRead{name: Fact("read", e.Call), state: &state})
		}
	})
	onOperatorEvent(c, func(e *master.Event) {
		if state := e.GetSubscribed().GetGetState(); state != nil && !c.Start.Abridged {
			states = append(states, stateRead{name: snapshotName, state: state})
		}
	})
	On(c, func(e model.Settled) {
		for _, read := range states {
			err := p.inconsistency(read.state)
			c.Require(err == nil, e.At, "inconsistent", "%v %v", read.name, withoutSubjects(err))
		}
		states = nil
	})
}

// partsOf returns those parts of a state that an answer has.
func partsOf(r *master.Response) master.Response_GetState {
	if r.GetState != nil {
		return *r.GetState
	}
	return master.Response_GetState{
		GetAgents: r.GetAgents, GetFrameworks: r.GetFrameworks, GetTasks: r.GetTasks, GetExecutors: r.GetExecutors,
	}
}

func withoutSubjects(err error) error {
	if err == nil {
		return nil
	}
	var v Violation
	v.note(err)
	args := []any{err.Error()}
	for _, name := range slices.Sorted(maps.Keys(v.Facts)) {
		args = append(args, Fact(name, v.Facts[name]))
	}
	return Wrong("%[1]s", args...)
}

// inconsistency finds where a state contradicts itself, or what was declared of something that it lists.
func (p *past) inconsistency(state *master.Response_GetState) (err error) {
	agents := state.GetAgents.GetAgents()
	for i := range agents {
		if a := p.Agent(agents[i].AgentInfo.GetID().GetValue()); a != nil {
			err = cmp.Or(err, entryOf(a, p.identityDiffers(a, &agents[i])))
		}
	}
	for _, info := range state.GetAgents.GetRecoveredAgents() {
		err = cmp.Or(err, lacksIf(info.GetID().GetValue() == "", "recovered_agents.id"))
	}
	frameworks := state.GetFrameworks.GetFrameworks()
	for i := range frameworks {
		if f := p.FrameworkWithID(frameworks[i].FrameworkInfo.GetID().GetValue()); f != nil {
			err = cmp.Or(err, entryOf(f, p.frameworkInconsistency(f, &frameworks[i])))
		}
	}
	for _, entry := range state.GetExecutors.GetExecutors() {
		err = cmp.Or(err, p.executorInconsistency(entry))
	}
	for _, entry := range state.GetTasks.GetTasks() {
		if key := keyIn(&entry); len(p.launches[key]) > 0 && !slices.ContainsFunc(p.launches[key], flawed) {
			differs := func(t *model.Task) error { return entryOf(t, launchDiffers(t, &entry)) }
			err = cmp.Or(err, matchesAny(p.launches[key], differs))
		}
	}
	if whole(state) {
		err = cmp.Or(err, p.sumsDiffer(state))
	}
	return err
}

func flawed(t *model.Task) bool { return t.Flaw != "" }

func (p *past) frameworkInconsistency(f *model.Framework, got *listedFramework) error {
	var sum []mesos.Resource
	for _, entry := range got.Offers {
		sum = append(sum, entry.Resources...)
		if o := p.Offer(entry.ID.Value); o != nil && o.Framework == f {
			if err := cmp.Or(offerDiffers(entry, o), illFormed("resources", entry.Resources, false)); err != nil {
				return Wrong("has the offer %v that %v", o, err)
			}
		}
	}
	offered := got.OfferedResources
	if keptAll := len(f.Offers) == len(f.Held()) && len(f.Streams) == 1 && !f.Offline(); !keptAll {
		offered = withRangesOf(sum, offered)
	}
	return cmp.Or(
		p.infoDiffers(f, &got.FrameworkInfo, 0),
		standingDiffers(got),
		illFormed("allocated_resources", got.AllocatedResources, true),
		illFormed("offered_resources", got.OfferedResources, true),
		sumDiffers("offered_resources", offered, sum, "its offers"))
}

// executorInconsistency compares an executor with each that its framework has asked for under the same id.
func (p *past) executorInconsistency(got master.Response_GetExecutors_Executor) error {
	info := got.ExecutorInfo
	f := p.FrameworkWithID(info.GetFrameworkID().GetValue())
	if f == nil {
		return lacksIf(info.FrameworkID == nil, "executor_info.framework_id")
	}
	namesakes := slices.Collect(where(f.Executors, func(e *model.Executor) bool {
		return e.ID == info.ExecutorID.Value && e.Agent.ID == got.AgentID.Value
	}))
	if len(namesakes) == 0 && !p.ranInvalid(f) {
		return Wrong("lists an executor %q on %q, which %v never launched",
			Fact("executor", info.ExecutorID.Value), got.AgentID.Value, f)
	}
	return matchesAny(namesakes, func(e *model.Executor) error {
		want := e.Info
		want.FrameworkID, want.Resources = info.FrameworkID, allocatedTo(e.Role, want.Resources)
		var free []string
		if !e.Played() {
			free = append(free, "command") // an agent fills it in, and reports it so to a new master
		}
		return entryOf(e, cmp.Or(compareFields(info, want, free...), illFormed("resources", info.Resources, false)))
	})
}

// ranInvalid reports whether the master may have launched an invalid task of a framework.
func (p *past) ranInvalid(f *model.Framework) bool {
	return slices.ContainsFunc(p.Tasks, func(t *model.Task) bool {
		return t.Framework == f && flawed(t) && !refusedByMaster(t)
	})
}

// illFormed finds what a sum of resources does not show. Totals come in the format of endpoints,
// in which a single reservation is given both in the present fields and in the older ones.
func illFormed(field string, list []mesos.Resource, total bool) (err error) {
	for _, r := range list {
		volume := r.GetDisk().GetVolume()
		writable := volume != nil && volume.Mode != nil && *volume.Mode == mesos.RW
		_, malformed := resources.FromProto([]mesos.Resource{r})
		wrong := cmp.Or(
			lacksIf(r.Type == nil, field+".type"),
			wrongIf(malformed != nil || r.Name == "", "has a malformed item in %s", Fact("field", field)),
			wrongIf(r.GetDisk().GetPersistence() != nil && volume != nil && !writable,
				"has a %s other than RW", Fact("field", field+".disk.volume.mode")))
		if total {
			unallocated := field != "total_resources" && r.AllocationInfo.GetRole() == ""
			wrong = cmp.Or(wrong, formatsDiffer(field, r), lacksIf(unallocated, field+".allocation_info.role"))
		}
		err = cmp.Or(err, wrongIf(wrong != nil, "%v for %s", wrong, r.Name))
	}
	return err
}

func formatsDiffer(field string, r mesos.Resource) error {
	if len(r.Reservations) != 1 {
		older := r.GetRole() != "*" || r.Reservation != nil
		return wrongIf(older, "has a role in %s that its reservations do not give", Fact("field", field))
	}
	only := r.Reservations[0]
	want := mesos.Resource{Role: only.Role}
	if only.GetType() == mesos.Resource_ReservationInfo_DYNAMIC {
		want.Reservation = &mesos.Resource_ReservationInfo{Principal: only.Principal, Labels: only.Labels}
	}
	return inPart("an item of "+field, compareFields(mesos.Resource{Role: r.Role, Reservation: r.Reservation}, want))
}

// sumsDiffer compares the parts of one state with each other. They are all of one moment, whichever that was.
func (p *past) sumsDiffer(state *master.Response_GetState) (err error) {
	used, offered := map[string][]mesos.Resource{}, map[string][]mesos.Resource{} // by agent, and by framework
	use := func(agent mesos.AgentID, framework string, list []mesos.Resource) {
		used[agent.Value], used[framework] = append(used[agent.Value], list...), append(used[framework], list...)
	}
	for t := range where(state.GetTasks.Tasks, func(t mesos.Task) bool { return runs(t.GetState()) }) {
		use(t.AgentID, t.FrameworkID.Value, t.Resources)
	}
	for _, e := range state.GetExecutors.Executors {
		use(e.AgentID, e.ExecutorInfo.GetFrameworkID().GetValue(), e.ExecutorInfo.Resources)
	}
	const users = "its tasks and executors"
	for _, entry := range state.GetFrameworks.Frameworks {
		for _, o := range entry.Offers {
			offered[o.AgentID.Value] = append(offered[o.AgentID.Value], o.Resources...)
		}
		if f := p.FrameworkWithID(entry.FrameworkInfo.GetID().GetValue()); f != nil {
			allocated := withRangesOf(used[f.ID], entry.AllocatedResources)
			err = cmp.Or(err, entryOf(f, sumDiffers("allocated_resources", allocated, used[f.ID], users)))
		}
	}
	for _, entry := range state.GetAgents.Agents {
		if a := p.Agent(entry.AgentInfo.GetID().GetValue()); a != nil {
			err = cmp.Or(err, entryOf(a, cmp.Or(
				sumDiffers("allocated_resources", entry.AllocatedResources, used[a.ID], users),
				sumDiffers("offered_resources", entry.OfferedResources, offered[a.ID], "its offers"))))
		}
	}
	return err
}
