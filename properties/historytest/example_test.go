package historytest_test

import (
	"fmt"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

// The master loses what a task has used. To test a property of your own, append it to the catalogue.
func Example() {
	c := historytest.New()
	small, large := c.Agent("cpus:1 mem:1024"), c.Agent("cpus:4 mem:4096")

	f := c.Subscribe("f")
	f.Offered(small, "cpus:1 mem:1024")
	offer := f.Offered(large, "cpus:4 mem:4096")
	c.Settle()

	task := large.Task("t1", "cpus:1 mem:1024")
	f.Accepts(offer, calls.OpLaunch(task))
	f.Updated(task, mesos.TASK_RUNNING)
	f.Offered(large, "cpus:3 mem:3072")
	c.Settle()

	f.Sends(calls.Kill("t1", large.ID))
	f.Updated(task, mesos.TASK_KILLED)
	c.Expire()

	for _, v := range properties.Replay(c.History(), properties.Catalogue()).Judgement().Violations {
		fmt.Println(v.Property, v.Kind)
		fmt.Println(v.Detail)
	}
	// Output:
	// offers.conserved not-offered
	// agent-1: cpus:1 mem:1024 are free and owed to f, but were not offered within 15s
}
