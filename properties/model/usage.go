package model

import "github.com/mesoscheck/mesoscheck/properties/resources"

// Usage returns what the agent's tasks and executors have, and what is on offer. Shared volumes are left out.
func (a *Agent) Usage() (used, offered resources.Set) {
	for h := range a.holdings {
		if _, isOffer := h.owner.(*Offer); isOffer {
			offered = offered.Plus(h.resources.Where(unshared))
		} else {
			used = used.Plus(h.resources.Where(unshared))
		}
	}
	return used, offered
}
