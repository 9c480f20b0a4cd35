package properties

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var offerFieldProperties = []Property{{
	ID:        "offers.describe-their-agent",
	Guarantee: "An offer has its agent's URL, attributes and domain, and lists the framework's executors there.",
	Source:    "mesos.proto, Offer",
	Assumes:   WholeMessages,
	Kinds:     kinds("wrong-field", "odd-resource", "empty"),
	Benign:    true,
	Watch: func(c *Checker) {
		urlOf := followURLs()
		On(c, func(e model.OfferMade) {
			o := e.Offer
			if o.Agent == nil {
				return
			}
			want := *o.Wire // its other ids, resources and window have properties of their own
			want.ID.Value = cmp.Or(want.ID.Value, "any")
			want.URL, want.ExecutorIDs = urlOf(o.Agent, want.URL), wantedExecutors(c, o)
			want.Attributes, want.Domain = wantedAttributes(o.Agent, want.Attributes),
				wantedDomain(o.Agent, want.Domain)
			err := compareFields(*o.Wire, want, "resources")
			c.Require(err == nil, o.At, "wrong-field", "%v on %v %v", o, o.Agent, err)
			for i := range o.Wire.Resources {
				if err := oddity(&o.Wire.Resources[i]); err != nil {
					c.Violation(o.At, "odd-resource", "in %v, %v", o, err)
				}
			}
		})
		On(c, func(e model.Received) {
			offers, inverse := e.Event.Offers, e.Event.InverseOffers
			if offers != nil && len(offers.Offers) == 0 || inverse != nil && len(inverse.InverseOffers) == 0 {
				c.Violation(c.At, "empty", "%v got %v with none in it", owner(e.Stream), Fact("event", e.Event.Type))
			}
		})
	},
}, {
	ID:        "offers.allocation-hidden",
	Guarantee: "Each offered resource names its role for a MULTI_ROLE framework, and nothing does for any other.",
	Source:    "MESOS-8237, and mesos.proto, Resource.allocation_info",
	Assumes:   WholeMessages,
	Kinds:     kinds("shown", "missing"),
	Benign:    true,
	Watch: func(c *Checker) {
		On(c, func(e model.OfferMade) {
			o, list := e.Offer, e.Wire.Resources
			allocated := func(r mesos.Resource) bool { return r.AllocationInfo != nil }
			unallocated := func(r mesos.Resource) bool { return r.AllocationInfo.GetRole() == "" }
			switch {
			case o.Ended != "":
			case o.Framework.Can(mesos.FrameworkInfo_Capability_MULTI_ROLE):
				c.Require(!slices.ContainsFunc(list, unallocated), o.At, "missing",
					"a resource in %v has no allocation_info", o)
			default:
				c.Require(o.Wire.AllocationInfo == nil && !slices.ContainsFunc(list, allocated), o.At, "shown",
					"%v has allocation_info, though %v is not MULTI_ROLE", o, o.Framework)
			}
		})
	},
}, {
	ID:        "offers.rescinds-caused",
	Guarantee: "An offer is rescinded at most once, and only after a call, a fault or a timeout that can take it back.",
	Source:    Suite,
	Needs:     needs(history.OwnCluster),
	Assumes:   Settles | OnlyClient | WholeMessages,
	Kinds:     kinds("uncaused", "repeated"),
	Benign:    true,
	Watch: func(c *Checker) {
		rescinded := map[*model.Offer]bool{}
		On(c, func(e model.Received) {
			o := c.Offer(e.Event.GetRescind().GetOfferID().Value)
			if e.Event.Rescind == nil || o == nil || o.Agent == nil || !c.Has(history.OwnCluster) {
				return
			}
			caused := c.Round.MayRescind() || c.Start.OfferTimeout > 0 || o.Agent.DisturbedAt != 0
			caused = caused || o.Ended == model.Stale || takenOver(c, e.Stream)
			c.Require(caused, c.At, "uncaused", "%v on %v was rescinded, though nothing called for that", o, o.Agent)
			c.Require(!rescinded[o], c.At, "repeated", "%v was rescinded twice", o)
			rescinded[o] = true
		})
	},
}, {
	ID:        "maintenance.inverse-offers-right",
	Guarantee: "An inverse offer is for a scheduled agent that the framework has used, and has its URL and its window.",
	Source:    "mesos.proto, InverseOffer, and maintenance.md, Draining mode",
	Assumes:   Settles | OnlyClient | WholeMessages,
	Kinds:     kinds("uncaused", "wrong-field", "repeated", "unknown-rescinded"),
	Benign:    true,
	Watch: func(c *Checker) {
		urlOf, windowsOf := followURLs(), followWindows(c)
		made, ended := map[mesos.OfferID]*model.Framework{}, map[mesos.OfferID]bool{}
		On(c, func(e model.Received) {
			f := e.Stream.Framework
			for _, wire := range e.Event.GetInverseOffers().GetInverseOffers() {
				fresh := wire.OfferID.Value != "" && made[wire.OfferID] == nil && c.Offer(wire.OfferID.Value) == nil
				c.Require(fresh, c.At, "repeated", "%v got an inverse offer whose id %q is not new",
					f, wire.OfferID.Value)
				made[wire.OfferID] = f
				checkInverseOffer(c, f, wire, urlOf, windowsOf)
			}
			if r := e.Event.RescindInverseOffer; r != nil {
				c.Require(made[r.InverseOfferID] == f && !ended[r.InverseOfferID], c.At, "unknown-rescinded",
					"%v was told that the inverse offer %q is rescinded, which it did not have",
					f, r.InverseOfferID.Value)
				ended[r.InverseOfferID] = true
			}
		})
	},
}}

func checkInverseOffer(c *Checker, f *model.Framework, got mesos.InverseOffer, urlOf urls, windowsOf windows) {
	a := c.Agent(got.GetAgentID().GetValue())
	if f == nil || a == nil || !slices.ContainsFunc(f.Offers, func(o *model.Offer) bool { return o.Agent == a }) {
		c.Violation(c.At, "uncaused", "%v got an inverse offer for the agent %q, of which it has had nothing",
			f, got.GetAgentID().GetValue())
		return
	}
	want := mesos.InverseOffer{
		OfferID: got.OfferID, URL: urlOf(a, got.URL), FrameworkID: mesos.FrameworkID{Value: f.ID}, AgentID: got.AgentID,
		Unavailability: got.Unavailability,
	}
	possible, sure := windowsOf(a)
	same := func(w mesos.Unavailability) bool { return w.Equal(got.Unavailability) }
	if sure && len(possible) == 0 {
		c.Violation(c.At, "uncaused", "%v got an inverse offer for %v, which is not scheduled", f, a)
	} else if sure && !slices.ContainsFunc(possible, same) {
		want.Unavailability = possible[0]
	}
	err := compareFields(got, want)
	c.Require(err == nil, c.At, "wrong-field", "the inverse offer to %v for %v %v", f, a, err)
}

// windows lists the unavailabilities that an agent has had in this round, the latest first, if that is sure.
type windows func(*model.Agent) (_ []mesos.Unavailability, sure bool)

func followWindows(c *Checker) windows {
	earlier, unsure := map[*model.Agent][]mesos.Unavailability{}, map[*model.Agent]bool{}
	soFar := func(a *model.Agent) ([]mesos.Unavailability, bool) {
		window, sure := c.Window(a)
		if window == nil {
			return earlier[a], sure && !unsure[a]
		}
		return append([]mesos.Unavailability{*window}, earlier[a]...), sure && !unsure[a]
	}
	On(c, func(e model.OperatorCalled) {
		if e.OperatorCall.UpdateMaintenanceSchedule == nil {
			return
		}
		for _, a := range c.Agents {
			had, sure := soFar(a)
			earlier[a], unsure[a] = had, !sure
		}
	})
	On(c, func(model.Settled) {
		clear(earlier)
		clear(unsure)
	})
	return soFar
}

// urls gives the URL that an agent should have, where another has just been said.
type urls func(*model.Agent, *mesos.URL) *mesos.URL

// followURLs goes by each agent's pid. If the history lacks that, the first URL of an agent gives its port and path.
func followURLs() urls {
	first := map[*model.Daemon]*mesos.URL{}
	return func(a *model.Agent, said *mesos.URL) *mesos.URL {
		if first[a.Daemon] == nil {
			first[a.Daemon] = cmp.Or(said, &mesos.URL{})
		}
		want := &mesos.URL{Scheme: "http", Path: first[a.Daemon].Path, Address: first[a.Daemon].Address}
		want.Address.Hostname, want.Address.IP = &a.Hostname, &a.IP
		if name, _, port := splitPID(a.Described.PID); port != 0 {
			want.Path, want.Address.Port = new("/"+name), port
		}
		if said.GetScheme() == "https" { // a fork may know that the agent has TLS
			want.Scheme = "https"
		}
		return want
	}
}

// splitPID reads a libprocess address such as slave(1)@10.0.0.1:5051.
func splitPID(pid string) (name, ip string, port int32) {
	name, address, _ := strings.Cut(pid, "@")
	parsed, _ := netip.ParseAddrPort(address)
	return name, parsed.Addr().String(), int32(parsed.Port())
}

// wantedAttributes are the agent's own. A history without its AgentInfo has only the text of the first of each name.
func wantedAttributes(a *model.Agent, got []mesos.Attribute) (want []mesos.Attribute) {
	if a.Grown {
		return got // the history does not say what was added
	}
	if info := a.Described.Info; info != nil {
		return info.Attributes
	}
	for name, text := range a.Described.Attributes {
		namesakes := slices.Collect(where(got, func(attribute mesos.Attribute) bool { return attribute.Name == name }))
		if len(namesakes) == 0 || text != history.NotText {
			want = append(want, mesos.Attribute{Name: name, Type: mesos.TEXT, Text: &mesos.Value_Text{Value: text}})
			namesakes = namesakes[min(len(namesakes), 1):]
		}
		want = append(want, namesakes...)
	}
	slices.SortStableFunc(want, func(a, b mesos.Attribute) int { return strings.Compare(a.Name, b.Name) })
	return want
}

func wantedDomain(a *model.Agent, got *mesos.DomainInfo) *mesos.DomainInfo {
	if a.Described.Info == nil {
		return got
	}
	return a.Described.Info.Domain
}

// wantedExecutors lists those that surely ran when an offer was made, and of those that may have, the ones that it
// lists.
func wantedExecutors(c *Checker, o *model.Offer) (want []mesos.ExecutorID) {
	for e := range where(o.Framework.Executors, func(e *model.Executor) bool { return e.Agent == o.Agent }) {
		id := e.Info.ExecutorID
		sure := !e.Ending && !e.InDoubt() && o.Ended == "" && o.Follows(e.At) && !c.Round.Raced
		possible := e.Failure == nil && slices.Contains(o.Wire.ExecutorIDs, id)
		if (sure || possible) && !slices.Contains(want, id) {
			want = append(want, id)
		}
	}
	if slices.ContainsFunc(o.Framework.Refused, func(t *model.Task) bool { return t.Started() }) {
		return o.Wire.ExecutorIDs // it may have an executor that the model does not
	}
	return want
}

// wantedMaster is the master as the history first describes it, with each part of its address made to agree.
func wantedMaster(c *Checker, first *mesos.MasterInfo, restarted bool) *mesos.MasterInfo {
	if c.Start.Leader != nil && !restarted {
		return c.Start.Leader
	}
	want := *cmp.Or(first, &mesos.MasterInfo{})
	_, ip, port := splitPID(want.GetPID())
	want.Address = &mesos.Address{Hostname: want.Hostname, IP: &ip, Port: port}
	want.ID, want.Port, want.Version = cmp.Or(want.ID, "any"), new(uint32(port)), &c.MasterVersion
	want.PID = new(fmt.Sprint("master@", net.JoinHostPort(ip, fmt.Sprint(port))))
	if address, err := netip.ParseAddr(ip); err == nil && address.Is4() {
		want.IP = binary.LittleEndian.Uint32(address.AsSlice()) // it is in network order
	}
	return &want
}
