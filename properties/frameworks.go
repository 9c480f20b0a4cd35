package properties

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/eligibility"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var frameworkProperties = []Property{{
	ID:        "frameworks.invalid-refused",
	Guarantee: "A SUBSCRIBE with an invalid FrameworkInfo gets a 4xx status or an ERROR, and no subscription.",
	Source:    schedulerAPI + "SUBSCRIBE and ERROR",
	Kinds:     notSubscribedKinds(infoFlaws...),
	Watch:     func(c *Checker) { notSubscribed(c, infoFlaws...) },
}, {
	ID:        "frameworks.principal-fixed",
	Guarantee: "A framework cannot be taken over under another principal.",
	Source:    schedulerAPI + "UPDATE_FRAMEWORK, Disallowed updates",
	Assumes:   OnlyClient,
	Kinds:     notSubscribedKinds(model.OtherPrincipal),
	Watch:     func(c *Checker) { notSubscribed(c, model.OtherPrincipal) },
}, {
	ID:        "frameworks.removal-final",
	Guarantee: "While the same master runs, a removed framework cannot subscribe again.",
	Source:    schedulerAPI + "Disconnections",
	Needs:     needs(history.RemovedFrameworks),
	Assumes:   OnlyClient,
	Kinds:     notSubscribedKinds(model.RemovedID),
	Watch:     func(c *Checker) { notSubscribed(c, model.RemovedID) },
}, {
	ID:        "frameworks.id-stable",
	Guarantee: "A new framework gets a new id, and one that subscribes again keeps its own.",
	Source:    schedulerAPI + "SUBSCRIBE",
	Assumes:   OnlyClient,
	Kinds:     kinds("changed", "not-new"),
	Watch: func(c *Checker) {
		On(c, func(e model.Subscribed) {
			if e.Claimed != nil {
				c.Require(e.ID == e.Claimed.ID, c.At, "changed",
					"%v subscribed as %q and was told it is %q", owner(e.Stream), e.Claimed.ID, Fact("id", e.ID))
			} else {
				c.Require(e.ID != "" && e.Namesake == nil, c.At, "not-new",
					"%v was given the id %q, which is not a new one", owner(e.Stream), Fact("id", e.ID))
			}
		})
	},
}, {
	ID:        "frameworks.takeover-evicts",
	Guarantee: "When a second instance subscribes, the first gets an ERROR and its stream ends.",
	Source:    schedulerAPI + "ERROR and Disconnections",
	Assumes:   Settles,
	Kinds:     kinds("not-evicted"),
	Watch: func(c *Checker) {
		On(c, func(e model.Evicted) {
			c.Await("not-evicted", func() bool { return e.Old.Error != nil && e.Old.EndedAt != 0 },
				"the stream that %v had before the takeover did not get an ERROR and end", e.Old.Framework).
				Unless(func() bool { return e.Old.Stalled })
		})
	},
}, {
	ID:        "frameworks.tasks-survive-disconnect",
	Guarantee: "Within its failover timeout, a disconnected framework stays registered and its tasks go on.",
	Source:    schedulerAPI + "Disconnections",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("not-listed-as-disconnected", "task-ended"),
	Watch: func(c *Checker) {
		staysRegistered(c)
		tasksGoOn(c)
		resourcesStay(c)
	},
}, {
	ID:        "frameworks.failover-timeout",
	Guarantee: "A framework that stays disconnected past its failover timeout is removed.",
	Source:    schedulerAPI + "Disconnections",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("not-removed"),
	Watch: func(c *Checker) {
		On(c, func(e model.Disconnected) {
			if f, timeout := e.Framework, e.FailoverTimeout(); f.Removed {
				c.AwaitRead("not-removed", master.Call_GET_FRAMEWORKS, func(r *master.Response) error {
					return wrongIf(f.In(r.GetFrameworks) != nil, "%v is still listed after its failover timeout of %v",
						f, timeout)
				}).Timer = timeout
			}
		})
	},
}, {
	ID:        "frameworks.teardown-frees",
	Guarantee: "Removing a framework ends its stream, and all that it had is offered again.",
	Source:    schedulerAPI + "TEARDOWN",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("stream-open", "not-offered"),
	Watch: func(c *Checker) {
		On(c, func(e model.FrameworkTornDown) {
			if s := e.Stream; s != nil {
				c.Await("stream-open", func() bool { return s.EndedAt != 0 },
					"%v was torn down, but its stream is still open", e.Framework)
			}
		})
		reoffered(c, "not-offered", model.TornDown)
	},
}, {
	ID: "frameworks.update-validated",
	Guarantee: "UPDATE_FRAMEWORK succeeds if it is valid, " +
		"and is refused if it is not or if it changes the principal, user or checkpoint flag.",
	Source:  schedulerAPI + "UPDATE_FRAMEWORK",
	Needs:   needs(history.UpdateFramework),
	Assumes: OnlyClient,
	Kinds:   validatedKinds(updateFlaws...),
	Watch: func(c *Checker) {
		On(c, func(e model.SchedulerCalled) {
			if e.Flaw == "" && e.Call.Type == scheduler.Call_UPDATE_FRAMEWORK {
				validated(c, e.Exchange, updateFlaw(e.Exchange))
			}
		})
	},
}, {
	ID:        "frameworks.dropped-role-rescinded",
	Guarantee: "When UPDATE_FRAMEWORK drops a role, that role's offers are rescinded and it gets no more.",
	Source:    schedulerAPI + "Updating framework roles",
	Needs:     needs(history.UpdateFramework),
	Assumes:   Settles,
	Kinds:     kinds("not-rescinded"),
	Watch: func(c *Checker) {
		On(c, func(e model.FrameworkUpdated) {
			for o := range where(e.Held(), func(o *model.Offer) bool { return !slices.Contains(e.Roles, o.Role) }) {
				awaitRescind(c, "not-rescinded", o, "its role was dropped")
			}
		})
	},
}, {
	ID: "frameworks.resource-format",
	Guarantee: "Offers use the reservation format that the framework's capabilities call for, " +
		"and name their role if it is MULTI_ROLE.",
	Source: "mesos.proto, Resource and FrameworkInfo.Capability",
	Kinds:  kinds("wrong-format", "no-allocation-info"),
	Benign: true,
	Watch: func(c *Checker) {
		On(c, func(e model.OfferMade) {
			o, f := e.Offer, e.Framework
			if o.Ended != "" {
				return
			}
			refines := f.Can(mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT)
			wrong := slices.ContainsFunc(o.Wire.Resources, func(r mesos.Resource) bool {
				return refines && r.Reservation != nil || !refines && len(r.Reservations) == 1
			})
			c.Require(!wrong, o.At, "wrong-format", "the reservations in %v are not in the format that %v understands",
				o, f)
			if f.Can(mesos.FrameworkInfo_Capability_MULTI_ROLE) && o.Wire.AllocationInfo == nil {
				c.Violation(o.At, "no-allocation-info", "%v does not say which role it is for", o)
			}
		})
	},
}}

var infoFlaws = flaws(model.BadRole, model.DuplicateRole, model.RolesMismatch, model.StraySuppressed,
	model.HugeFailover, model.BadConstraints, model.IDsDiffer)

var updateFlaws = append(flaws(model.OtherPrincipal, model.OtherUser, model.OtherCheckpoint), infoFlaws...)

func infoFlaw(info *mesos.FrameworkInfo, suppressed []string, constraints history.Constraints) model.Flaw {
	roles := eligibility.RolesOf(info)
	switch {
	case len(info.Roles) > 0 && !eligibility.Can(info, mesos.FrameworkInfo_Capability_MULTI_ROLE):
		return model.RolesMismatch
	case slices.ContainsFunc(roles, func(role string) bool { return !eligibility.ValidRole(role) }):
		return model.BadRole
	case len(slices.Compact(slices.Sorted(slices.Values(roles)))) < len(roles):
		return model.DuplicateRole
	case slices.ContainsFunc(suppressed, func(role string) bool { return !slices.Contains(roles, role) }):
		return model.StraySuppressed
	case info.GetFailoverTimeout() > 1e10: // more nanoseconds than 64 bits hold
		return model.HugeFailover
	}
	for _, groups := range constraints {
		if _, err := eligibility.Compile(groups); err != nil {
			return model.BadConstraints
		}
	}
	return ""
}

func subscribeFlaw(c *Checker, s *model.Stream) model.Flaw {
	info := s.Call.Subscribe.FrameworkInfo
	switch flaw := infoFlaw(info, s.Call.Subscribe.SuppressedRoles, s.Constraints); {
	case flaw != "":
		return flaw
	case s.Call.GetFrameworkID().GetValue() != info.GetID().GetValue():
		return model.IDsDiffer
	case s.Claimed == nil:
	case c.RemovedByThisMaster(s.Claimed):
		return model.RemovedID
	case s.Claimed.Removed:
		return model.Unsure // a new master does not know what the last one removed
	case s.Claimed.Info.GetPrincipal() != info.GetPrincipal():
		return model.OtherPrincipal
	}
	return ""
}

func updateFlaw(x *model.Exchange) model.Flaw {
	f, info := x.Framework, &x.Call.UpdateFramework.FrameworkInfo
	switch {
	case info.GetID().GetValue() != f.ID:
		return model.IDsDiffer
	case info.GetPrincipal() != f.Info.GetPrincipal():
		return model.OtherPrincipal
	case info.User != f.Info.User:
		return model.OtherUser
	case info.GetCheckpoint() != f.Info.GetCheckpoint():
		return model.OtherCheckpoint
	}
	return infoFlaw(info, x.Call.UpdateFramework.SuppressedRoles, x.Constraints)
}

// notSubscribed requires that a SUBSCRIBE with one of some flaws is refused, and leaves a running subscription alone.
func notSubscribed(c *Checker, flaws ...model.Flaw) {
	flawed := map[*model.Stream]model.Flaw{}
	invalid := func(s *model.Stream) error { return Wrong("an invalid %v (%s)", s.Exchange, Fact("flaw", flawed[s])) }
	On(c, func(e model.StreamOpened) {
		s, flaw := e.Stream, subscribeFlaw(c, e.Stream)
		if !slices.Contains(flaws, flaw) {
			return
		}
		flawed[s] = flaw
		if s.OK() {
			awaitSubscription(c, s)
		} else {
			c.Require(s.Refused(), s.At, "wrong-status", "%v got %d", invalid(s), Fact("status", s.Status))
		}
	})
	On(c, func(e model.Subscribed) {
		if flaw := flawed[e.Stream]; flaw != "" {
			c.Violation(c.At, "accepted-"+string(flaw), "%v got SUBSCRIBED", invalid(e.Stream))
		}
	})
	On(c, func(e model.Evicted) {
		at, flaw := c.At, flawed[e.New]
		c.Finally(func() {
			if flaw != "" && e.New.Framework == nil {
				c.Violation(at, "accepted-"+string(flaw), "%v ended the framework's subscription", invalid(e.New))
			}
		})
	})
}

func notSubscribedKinds(flaws ...model.Flaw) []string {
	return flawKinds("accepted-", flaws, "unanswered", "wrong-status")
}

func staysRegistered(c *Checker) {
	On(c, func(e model.Disconnected) {
		f, timeout := e.Framework, e.FailoverTimeout()
		if f.Removed {
			return
		}
		c.AwaitRead("not-listed-as-disconnected", master.Call_GET_FRAMEWORKS, func(r *master.Response) error {
			listed := f.In(r.GetFrameworks)
			if listed == nil {
				return Wrong("%v was removed long before its failover timeout of %v", f, timeout)
			}
			return wrongIf(listed.Connected, "%v closed its stream, but is still listed as connected", f)
		}).Uncounted()
	})
}

func tasksGoOn(c *Checker) {
	orphaned := map[*model.Task]bool{}
	On(c, func(e model.Unsubscribed) {
		for t := range where(e.Tasks, (*model.Task).Live) {
			orphaned[t] = true
		}
	})
	On(c, func(u model.TaskUpdated) {
		if t := u.Task; u.Unasked && orphaned[t] && !t.Disturbed() {
			delete(orphaned, t)
			c.Violation(u.At, "task-ended", "%v ended with %v after its framework had been disconnected",
				t, Fact("state", u.State))
		}
	})
	c.Finally(func() {
		for t := range orphaned {
			c.ExercisedIf(!t.Disturbed(), t.At)
		}
	})
}

// resourcesStay requires that what a disconnected framework's task has is not given to anyone else.
func resourcesStay(c *Checker) {
	onOverdraft(c, func(at int, o *model.Overdraft) {
		var orphan *model.Task
		for h := range o.Agent.Holdings {
			if t, ok := h.Owner.(*model.Task); ok && h.Sure && !t.Framework.Connected() {
				orphan = t
			}
			if h.Owner == o.Owner {
				break
			}
		}
		if orphan != nil && !orphan.Disturbed() && orphan.Resources.Contains(o.Excess) {
			c.Violation(at, "task-ended", "the resources of %v, whose framework is disconnected, went to %v",
				orphan, o.Owner)
		}
	})
}
