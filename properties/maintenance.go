package properties

import (
	"cmp"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/allocator"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var maintenanceProperties = []Property{{
	ID:        "maintenance.rescind-scoped",
	Guarantee: "A schedule update rescinds offers only on agents whose unavailability it changes.",
	Source:    Suite,
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("unaffected-agent"),
	Benign:    true,
	Watch: func(c *Checker) {
		var unaffected []*model.Offer
		On(c, func(e model.ScheduleUpdated) {
			for _, a := range e.Unchanged {
				unaffected = append(unaffected, a.Held...)
			}
		})
		On(c, func(model.Settled) {
			// A RESCIND names no cause, so the update must be the only one there can be.
			alone := len(c.Round.Calls) == 1 && c.Start.OfferTimeout == 0
			for o := range where(unaffected, func(*model.Offer) bool { return alone }) {
				c.Require(o.Ended != model.Withdrawn, cmp.Or(o.EndedAt, c.Round.Calls[0].At), "unaffected-agent",
					"%v on %v was rescinded, though that agent's unavailability did not change", o, o.Agent)
			}
			unaffected = nil
		})
	},
}, {
	ID:        "maintenance.affected-rescinded",
	Guarantee: "When an agent's unavailability changes, its offers are rescinded and made again with the new window.",
	Source:    "maintenance.md, Draining mode",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("not-rescinded", "not-offered", "wrong-window"),
	Watch: func(c *Checker) {
		onNewWindow(c, func(a *model.Agent) {
			for _, o := range a.Held {
				awaitRescind(c, "not-rescinded", o, "the agent's unavailability changed")
			}
		})
		reoffered(c, "not-offered", model.Rescheduled)
		On(c, func(e model.OfferMade) {
			o := e.Offer
			if o.Ended != "" || c.Round.Raced || !o.Follows(o.Agent.WindowAt) {
				return
			}
			if window, sure := c.Window(o.Agent); sure && !window.Equal(o.Wire.Unavailability) {
				c.Violation(o.At, "wrong-window", "%v on %v has the unavailability %v, but the schedule says %v",
					o, o.Agent, o.Wire.Unavailability, window)
			}
		})
	},
}, {
	ID:        "maintenance.inverse-rescinded",
	Guarantee: "When an agent's unavailability changes, inverse offers for it are rescinded.",
	Source:    "scheduler.proto, RescindInverseOffer",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("not-rescinded"),
	Watch: func(c *Checker) {
		onNewWindow(c, func(a *model.Agent) {
			there := func(inverse *model.InverseOffer) bool { return inverse.Agent == a }
			for _, f := range c.Frameworks {
				for inverse := range where(f.Inverse, there) {
					c.Await("not-rescinded", func() bool { return !slices.Contains(f.Inverse, inverse) },
						"the inverse offer that %v holds for %v was not rescinded, though its unavailability changed",
						f, a)
				}
			}
		})
	},
}, {
	ID:        "maintenance.inverse-offered",
	Guarantee: "A framework with a task on an agent that is scheduled for maintenance gets an inverse offer.",
	Source:    "maintenance.md, Draining mode",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("missing", "missing-after-return"),
	Watch: func(c *Checker) {
		onNewWindow(c, func(a *model.Agent) {
			if window, _ := c.Window(a); window != nil {
				for f := range where(c.Frameworks, (*model.Framework).Connected) {
					awaitInverseOffer(c, f, a)
				}
			}
		})
	},
}, {
	ID: "maintenance.calls-validated",
	Guarantee: "Maintenance and draining calls succeed if they are valid, " +
		"and are refused if they name a machine or agent that is unknown or in the wrong mode.",
	Source: "maintenance.md, Scheduling, Starting and Completing maintenance, " +
		"and the test ReactivateDisconnectedAgent",
	Assumes: OnlyClient,
	Kinds: validatedKinds(model.EmptyMachine, model.RepeatedMachine, model.DropsDown, model.NotDraining,
		model.NotDown, model.UnknownAgent, model.NotDeactivated),
	Watch: func(c *Checker) {
		On(c, func(e model.OperatorCalled) { validated(c, e.Exchange, maintenanceFlaw(c, e.OperatorCall)) })
	},
}, {
	ID:        "maintenance.status-reflects",
	Guarantee: "The maintenance status shows each machine's mode and each framework's answer to its inverse offer.",
	Source:    "maintenance.md, Viewing maintenance status",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("wrong-status"),
	Watch: func(c *Checker) {
		On(c, func(e model.OperatorCalled) {
			call := e.OperatorCall
			setsMode := call.StartMaintenance != nil || call.StopMaintenance != nil
			if e.OK() && (setsMode || call.UpdateMaintenanceSchedule != nil) {
				awaitModes(c, "wrong-status")
			}
		})
		onCall(c, func(x *model.Exchange) {
			for _, id := range x.Call.GetAcceptInverseOffers().GetInverseOfferIDs() {
				awaitAnswerShown(c, x.Framework, id, allocator.InverseOfferStatus_ACCEPT)
			}
			for _, id := range x.Call.GetDeclineInverseOffers().GetInverseOfferIDs() {
				awaitAnswerShown(c, x.Framework, id, allocator.InverseOfferStatus_DECLINE)
			}
		})
	},
}, {
	ID: "maintenance.down-removes-agent",
	Guarantee: "Starting maintenance removes the agent: its offers are rescinded, its tasks end, " +
		"and every framework gets FAILURE.",
	Source:  "maintenance.md, Starting maintenance",
	Needs:   needs(history.Faults),
	Assumes: Settles,
	Kinds:   kinds("not-reported"),
	Watch:   func(c *Checker) { lossReported(c, model.MachineDown) },
}, {
	ID: "maintenance.gone-reported",
	Guarantee: "Marking an agent gone removes it: its offers are rescinded, its tasks end, " +
		"and every framework gets FAILURE.",
	Source:  "operator-http-api.md, MARK_AGENT_GONE",
	Needs:   needs(history.Faults),
	Assumes: Settles,
	Kinds:   kinds("not-reported"),
	Watch:   func(c *Checker) { lossReported(c, model.MarkedGone) },
}}

// onNewWindow has a function called for each agent whose unavailability changes.
func onNewWindow(c *Checker, react func(*model.Agent)) {
	On(c, func(e model.ScheduleUpdated) {
		for _, a := range e.Changed {
			react(a)
		}
	})
}

func awaitInverseOffer(c *Checker, f *model.Framework, a *model.Agent) {
	runsThere := func() bool {
		return slices.ContainsFunc(a.Tasks, func(t *model.Task) bool { return t.Framework == f && t.Live() })
	}
	away := func() bool { return a.Deactivated != 0 || a.Link != model.Connected }
	if !runsThere() {
		return
	}
	kind, since := "missing", c.At
	if away() {
		kind = "missing-after-return"
	}
	offered := Next(c, func(e model.InverseOfferMade) bool { return e.Framework == f && e.Agent == a })
	wait := c.Await(kind, offered, "%v runs a task on %v, but got no inverse offer for it", f, a)
	wait.Unless(func() bool { return f.Offline() || !runsThere() || away() || a.WindowAt != since || c.Recovering() })
	wait.NeedsAllocation = true
}

// awaitModes awaits that the maintenance status lists each machine in its mode.
func awaitModes(c *Checker, kind string) *Wait {
	return c.AwaitRead(kind, master.Call_GET_MAINTENANCE_STATUS, func(r *master.Response) error {
		status := r.GetGetMaintenanceStatus().GetStatus()
		var listed, want []string
		for _, m := range status.DrainingMachines {
			listed = append(listed, model.MachineKey(m.ID)+" draining")
		}
		for _, id := range status.DownMachines {
			listed = append(listed, model.MachineKey(id)+" down")
		}
		for down, mode := range map[bool]string{false: " draining", true: " down"} {
			for _, window := range c.Scheduled(down) {
				want = append(want, model.MachineKey(window.MachineIDs[0])+mode)
			}
		}
		return compareLists("the maintenance status", listed, want)
	})
}

func awaitAnswerShown(c *Checker, f *model.Framework, id mesos.OfferID, answer allocator.InverseOfferStatus_Status) {
	inverse := f.InverseOffer(id)
	if inverse == nil || c.Round.Raced {
		return
	}
	machine := model.MachineKey(inverse.Agent.Machine())
	shows := func(s allocator.InverseOfferStatus) bool {
		return s.FrameworkID.Value == f.ID && s.GetStatus() == answer
	}
	c.AwaitRead("wrong-status", master.Call_GET_MAINTENANCE_STATUS, func(r *master.Response) error {
		for _, m := range r.GetGetMaintenanceStatus().GetStatus().DrainingMachines {
			if model.MachineKey(m.ID) == machine && slices.ContainsFunc(m.Statuses, shows) {
				return nil
			}
		}
		return Wrong("the maintenance status does not show that %v answered %v for %v", f, answer, inverse.Agent)
	})
}

// maintenanceFlaw is the flaw of a maintenance or draining call, and [model.Unsure] for any other call.
func maintenanceFlaw(c *Checker, call *master.Call) model.Flaw {
	switch {
	case call.UpdateMaintenanceSchedule != nil:
		return scheduleFlaw(c, call.UpdateMaintenanceSchedule)
	case call.StartMaintenance != nil:
		return modeFlaw(c, call.StartMaintenance.Machines, true, model.NotDraining)
	case call.StopMaintenance != nil:
		return modeFlaw(c, call.StopMaintenance.Machines, false, model.NotDown)
	}
	a, aboutAgent := c.AgentIn(call)
	switch {
	case aboutAgent && a == nil:
		return model.UnknownAgent
	case !aboutAgent || a.Link == model.Removed:
		return model.Unsure
	case call.ReactivateAgent != nil && a.Deactivated == 0:
		return model.NotDeactivated
	case call.ReactivateAgent != nil && (!registered(c, a) || a.Draining && !a.Drained):
		return model.Unsure // maintenance.drain-completes-first knows when a drain surely goes on
	}
	if window, sure := c.Window(a); call.DrainAgent != nil && (window != nil || !sure) {
		return model.Unsure // draining and a maintenance schedule do not mix
	}
	return ""
}

// registered reports whether the master surely lists an agent, connected or not.
func registered(c *Checker, a *model.Agent) bool {
	return a.Link == model.Connected || a.Link == model.Away && !c.Recovering()
}

func scheduleFlaw(c *Checker, call *master.Call_UpdateMaintenanceSchedule) (flaw model.Flaw) {
	listed := map[string]bool{}
	for _, window := range call.Schedule.Windows {
		for _, id := range window.MachineIDs {
			if id.GetHostname() == "" && id.GetIP() == "" {
				flaw = model.EmptyMachine
			} else if listed[model.MachineKey(id)] {
				flaw = model.RepeatedMachine
			}
			listed[model.MachineKey(id)] = true
		}
	}
	for _, down := range c.Scheduled(true) {
		if !listed[model.MachineKey(down.MachineIDs[0])] {
			return model.DropsDown
		}
	}
	return flaw
}

// modeFlaw returns a flaw unless all machines are in the schedule, and not yet in the mode that they are to be put in.
func modeFlaw(c *Checker, ids []mesos.MachineID, toDown bool, flaw model.Flaw) model.Flaw {
	for _, id := range ids {
		if scheduled, down := c.ModeOf(id); !scheduled || down == toDown {
			return flaw
		}
	}
	return ""
}
