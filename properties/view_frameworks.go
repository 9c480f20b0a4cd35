package properties

import (
	"cmp"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

type listedFramework = master.Response_GetFrameworks_Framework

func (s span) compareFrameworks(list *master.Response_GetFrameworks, found *differences) {
	listed := map[*model.Framework]bool{}
	for i := range list.Frameworks {
		entry := &list.Frameworks[i]
		switch f := s.FrameworkWithID(entry.FrameworkInfo.GetID().GetValue()); {
		case f == nil:
			found.add(wrongFramework, strangeFramework(entry))
		case listed[f]:
			found.add(wrongFramework, Wrong("lists %v twice", f))
		case !s.everFramework(f, func(model.FrameworkView) bool { return true }) && !f.Forgotten:
			found.add(wrongFramework, Wrong("lists %v, which was removed", f))
		default:
			listed[f] = true
			found.add(wrongFramework, entryOf(f, s.frameworkDiffers(f, entry)))
		}
	}
	for _, f := range s.Frameworks {
		if !listed[f] && s.alwaysFramework(f, func(v model.FrameworkView) bool { return !v.Forgotten }) {
			found.add(wrongFramework, Wrong("lacks %v", f))
		}
	}
}

// strangeFramework says what is wrong with listing a framework whose id the model does not know.
func strangeFramework(got *listedFramework) error {
	info := &got.FrameworkInfo
	if !history.IsWitness(info) {
		return Wrong("lists the framework %q (%s), which never subscribed",
			info.Name, Fact("framework", info.GetID().GetValue()))
	}
	idle := listedFramework{Active: got.Connected, Connected: got.Connected}
	free := []string{"framework_info", "registered_time", "reregistered_time", "unregistered_time"}
	return entryOf(info.Name, compareFields(*got, idle, free...))
}

func (s span) everFramework(f *model.Framework, holds func(model.FrameworkView) bool) bool {
	return slices.ContainsFunc(s.views, func(v model.View) bool {
		seen, registered := v.Frameworks[f]
		return registered && holds(seen)
	})
}

func (s span) alwaysFramework(f *model.Framework, holds func(model.FrameworkView) bool) bool {
	return !slices.ContainsFunc(s.views, func(v model.View) bool {
		seen, registered := v.Frameworks[f]
		return !registered || !holds(seen)
	})
}

// listening reports whether a framework read one and the same stream throughout.
func (s span) listening(f *model.Framework) bool {
	return f.Connected() && !s.mayMissEvents(f) &&
		s.alwaysFramework(f, func(v model.FrameworkView) bool { return v.Stream == f.Stream })
}

// mayMissEvents reports whether some stream of a framework has ended or stalled, perhaps with events in it.
func (s span) mayMissEvents(f *model.Framework) bool {
	return s.everFramework(f, func(v model.FrameworkView) bool {
		return v.Stalled || v.Stream != nil && v.Stream != f.Stream
	})
}

// infoDiffers requires a FrameworkInfo that a framework has had since some record.
func (p *past) infoDiffers(f *model.Framework, got *mesos.FrameworkInfo, since int) error {
	infos := p.infos[f]
	from, _ := slices.BinarySearchFunc(infos, since, func(info frameworkInfo, at int) int { return info.at - at })
	return matchesAny(infos[from:], func(want frameworkInfo) error { return p.sameInfo(got, want.FrameworkInfo) })
}

func (p *past) sameInfo(got *mesos.FrameworkInfo, want mesos.FrameworkInfo) error {
	var free []string
	if want.Principal == nil {
		free = append(free, "principal") // the master fills in whom it has authenticated
	}
	if !p.Has(history.OfferFilters) {
		free = append(free, "offer_filters") // an older master may drop a field that it does not know
	}
	return inPart("a framework_info", compareFields(*got, want, free...))
}

func (s span) frameworkDiffers(f *model.Framework, got *listedFramework) error {
	since := s.views[0].Frameworks[f].InfoAt
	if got.Recovered {
		since = 0 // its agent may have missed the later ones
	}
	connected := s.everFramework(f, func(v model.FrameworkView) bool { return v.Stream != nil })
	stayed := f.Connected() && s.alwaysFramework(f, func(v model.FrameworkView) bool { return v.Stream == f.Stream })
	forgotten := f.Forgotten || s.everFramework(f, func(v model.FrameworkView) bool { return v.Forgotten })
	known := s.everFramework(f, func(v model.FrameworkView) bool { return !v.Forgotten })
	used := newBounds()
	for _, a := range s.Agents {
		for h := range where(s.holdings(a), func(h model.Holding) bool { return h.Framework == f && !h.Offered }) {
			h.Sure = h.Sure && s.surelyListed(a)
			used.add(h)
		}
	}
	ranges := func(i resources.Item) bool { return len(i.Ranges) > 0 }
	for role, least := range used.least { // see [withRangesOf]
		used.least[role] = slices.DeleteFunc(slices.Clone(least), ranges)
	}
	return cmp.Or(
		s.infoDiffers(f, &got.FrameworkInfo, since),
		flagDiffers("connected", got.Connected, connected, !stayed),
		flagDiffers("recovered", got.Recovered, forgotten, known),
		s.offersDiffer(f, got),
		s.inverseOffersDiffer(f, got.InverseOffers),
		s.onAnyAgent(used.differs("allocated_resources", allocationsOf(got.AllocatedResources))))
}

// standingDiffers compares a framework's flags and times with each other. On the HTTP API, connected is active.
func standingDiffers(got *listedFramework) error {
	return cmp.Or(
		flagDiffers("active", got.Active, got.Connected, !got.Connected),
		flagDiffers("recovered", got.Recovered, !got.Connected, true),
		lacksIf(got.Connected && got.RegisteredTime.GetNanoseconds() == 0, "registered_time"),
		lacksIf(got.Connected && got.ReregisteredTime.GetNanoseconds() == 0, "reregistered_time"),
		hasIf(got.UnregisteredTime.GetNanoseconds() != 0, "unregistered_time"))
}

func (s span) offersDiffer(f *model.Framework, got *listedFramework) error {
	listed := map[*model.Offer]bool{}
	for _, entry := range got.Offers {
		onlyShared := !slices.ContainsFunc(entry.Resources, func(r mesos.Resource) bool { return r.Shared == nil })
		switch o := s.Offer(entry.ID.Value); {
		case o == nil && (onlyShared || s.mayMissEvents(f)):
		case o == nil || o.Framework != f:
			return Wrong("has the offer %q, which it was not made", Fact("offer", entry.ID.Value))
		case listed[o]:
			return Wrong("has %v twice", o)
		case o.Ended != "" && o.EndedAt < s.since:
			return Wrong("has %v, which has ended", o)
		default:
			listed[o] = true
		}
	}
	for o := range where(f.Held(), func(o *model.Offer) bool { return o.At < s.since && !listed[o] }) {
		return Wrong("lacks %v", o)
	}
	return nil
}

// offerDiffers compares a listed offer with the one that was sent. That has no allocation
// if its framework lacks MULTI_ROLE, and leaves out the ephemeral ports.
func offerDiffers(got mesos.Offer, o *model.Offer) error {
	want := *o.Wire
	want.AllocationInfo = &mesos.Resource_AllocationInfo{Role: &o.Role}
	want.Resources = allocatedTo(o.Role, want.Resources)
	got.Resources = slices.DeleteFunc(slices.Clone(got.Resources), func(r mesos.Resource) bool {
		return r.Name == "ephemeral_ports"
	})
	return compareFields(got, want)
}

// inverseOffersDiffer lets an unknown inverse offer pass if its agent is scheduled, since no settle waits for it.
func (s span) inverseOffersDiffer(f *model.Framework, got []mesos.InverseOffer) error {
	listed := map[string]bool{}
	for _, entry := range got {
		id := entry.OfferID.Value
		held := func(v model.FrameworkView) bool {
			return slices.ContainsFunc(v.Inverse, func(o *model.InverseOffer) bool { return o.ID == id })
		}
		a, sent := s.Agent(entry.GetAgentID().GetValue()), s.inverse[id]
		switch {
		case listed[id]:
			return Wrong("has the inverse offer %q twice", Fact("offer", id))
		case a == nil || entry.FrameworkID.Value != f.ID || sent == nil && !s.mayBeScheduled(a):
			return Wrong("has the inverse offer %q, which it was not made", Fact("offer", id))
		case sent == nil:
		case !s.everFramework(f, held) && s.inverseAt[id] < s.since:
			return Wrong("has an inverse offer for %v, which has ended", a)
		case compareFields(entry, *sent) != nil:
			return Wrong("has an inverse offer for %v that %v", a, compareFields(entry, *sent))
		}
		listed[id] = true
	}
	for _, o := range f.Inverse {
		if s.inverseAt[o.ID] < s.since && !listed[o.ID] && s.listening(f) {
			return Wrong("lacks its inverse offer for %v", o.Agent)
		}
	}
	return nil
}

func (s span) mayBeScheduled(a *model.Agent) bool {
	window, sure := s.Window(a)
	return window != nil || !sure || a.WindowAt > s.since
}

// withRangesOf adds to a framework's total the ranges that it may lack. The total spans agents, so a port that
// the framework gives up on one agent leaves it though it is still held on another. Mesos's source warns of this.
func withRangesOf(parts, total []mesos.Resource) []mesos.Resource {
	ranges := where(parts, func(r mesos.Resource) bool { return r.Ranges != nil })
	return slices.AppendSeq(slices.Clone(total), ranges)
}

func sumDiffers(field string, got, sum []mesos.Resource, of string) error {
	return wrongIf(compareFields(got, sum) != nil, "has %s %v, though %s add up to %v",
		Fact("field", field), orNothing(got), of, orNothing(sum))
}

func orNothing(list []mesos.Resource) string { return cmp.Or(allocationsOf(list).String(), "nothing") }
