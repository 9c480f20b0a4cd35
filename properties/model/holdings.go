package model

import "github.com/mesoscheck/mesoscheck/properties/resources"

// A Holding is resources that an offer, a task or an executor has.
type Holding struct {
	Owner     any
	Framework *Framework
	Role      string
	Resources resources.Set
	Sure      bool // false if its owner may have ended unseen
	Offered   bool // its owner is an offer
}

// Holdings yields what is taken on the agent, offers last.
func (a *Agent) Holdings(yield func(Holding) bool) {
	for _, e := range a.Executors {
		if !yield(Holding{e, e.Framework, e.Role, e.Resources, !e.Ending && !e.InDoubt(), false}) {
			return
		}
	}
	for _, t := range a.Tasks {
		if !yield(Holding{t, t.Framework, t.Role, t.Resources, !t.Ending && !t.InDoubt(), false}) {
			return
		}
	}
	for _, o := range a.Held {
		if !yield(Holding{o, o.Framework, o.Role, o.Resources, true, true}) {
			return
		}
	}
}

func unshared(k resources.Kind) bool   { return !k.Shared }
func unreserved(k resources.Kind) bool { return k.Reservations == "" }
func reserved(k resources.Kind) bool   { return k.Reservations != "" }
func shared(k resources.Kind) bool     { return k.Shared }

// Free bounds what is neither used nor offered. Shared volumes, which many can hold at once, are left out.
func (a *Agent) Free() (least, most resources.Set) {
	a.stock.Fill(a.Total)
	var unsure resources.Set
	for h := range a.Holdings {
		if h.Sure {
			a.stock.Take(h.Resources)
		} else {
			unsure = unsure.Plus(h.Resources)
		}
	}
	most = a.stock.Left()
	return most.Beyond(unsure), most
}

// Unused bounds what no task or executor has, offered or not.
func (a *Agent) Unused() (least, most resources.Set) {
	least, most = a.Total, a.Total
	for h := range a.Holdings {
		if h.Offered {
			break
		}
		least = least.Beyond(h.Resources)
		if h.Sure {
			most = most.Beyond(h.Resources)
		}
	}
	return least, most
}

// Usage returns what the agent's tasks and executors have, and what is on offer.
func (a *Agent) Usage() (used, offered resources.Set) {
	for h := range a.Holdings {
		if h.Offered {
			offered = offered.Plus(h.Resources)
		} else {
			used = used.Plus(h.Resources)
		}
	}
	return used, offered
}

// An Overdraft is an offer, task or executor with resources that its agent did not have left.
type Overdraft struct {
	Agent  *Agent
	Owner  any
	Excess resources.Set
}

// Overdraft returns some holding of resources that its agent does not have, or nil.
func (set *AgentSet) Overdraft() *Overdraft {
	for _, a := range set.Agents {
		a.stock.Fill(a.Total)
		for h := range a.Holdings {
			if !h.Sure || a.Link == Removed {
				continue
			}
			if !a.stock.Contains(h.Resources) {
				return &Overdraft{a, h.Owner, h.Resources.Beyond(a.stock.Left().Plus(a.Total.Where(shared)))}
			}
			a.stock.Take(h.Resources)
		}
	}
	return nil
}
