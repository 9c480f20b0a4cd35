package properties_test

import (
	"fmt"

	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A property that looks at the whole history, once it has ended.
func ExampleChecker_Require() {
	hasURL := properties.Property{
		ID: "acme.offers-have-urls",
		Check: func(c *properties.Checker) {
			for _, o := range c.Offers {
				c.Require(o.Wire.URL != nil, o.At, "no-url", "%v has no URL", o)
			}
		},
	}

	cluster := historytest.New()
	agent := cluster.Agent("cpus:1")
	cluster.Subscribe("f").Offered(agent, "cpus:1").URL = nil
	cluster.Settle()

	v := properties.Replay(cluster.History(), []properties.Property{hasURL}).Judgement().Violations[0]
	fmt.Println(v.Detail, v.Subjects)
	// Output: o1 has no URL [{offer o1 O1} {framework f F1} {agent agent-0 S0}]
}

// A property that awaits something. On a live cluster the driver waits for it, up to a deadline.
func ExampleChecker_Await() {
	greets := properties.Property{
		ID:      "acme.heartbeat-at-once",
		Assumes: properties.Settles,
		Watch: func(c *properties.Checker) {
			properties.On(c, func(s model.Subscribed) {
				came := properties.Next(c, func(e model.Received) bool {
					return e.Stream == s.Stream && e.Event.Type == scheduler.Event_HEARTBEAT
				})
				c.Await("missing", came, "%v got no HEARTBEAT", s.Framework)
			})
		},
	}

	cluster := historytest.New()
	cluster.Subscribe("f")
	cluster.Expire()

	v := properties.Replay(cluster.History(), []properties.Property{greets}).Judgement().Violations[0]
	fmt.Println(v.Detail)
	// Output: f got no HEARTBEAT (waited 15s)
}
