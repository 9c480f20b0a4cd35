package properties

import "github.com/mesoscheck/mesoscheck/properties/model"

var operatorProperties = []Property{{
	ID:        "operator.state-matches",
	Guarantee: "GET_STATE agrees with what the schedulers did and saw: frameworks, offers, tasks, and each agent's resources.",
	Source:    "operator-http-api.md, GET_STATE",
	Check:     func(c *Checker) { c.Kept(model.StateAgrees, "differs") },
}, {
	ID:        "operator.events-match-state",
	Guarantee: "The snapshot and events of the operator stream add up to the frameworks, agents and tasks of GET_STATE.",
	Source:    "operator-http-api.md, Events",
	Check:     func(c *Checker) { c.Kept(model.EventsAgree, "differs") },
}}
