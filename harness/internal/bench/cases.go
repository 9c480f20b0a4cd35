package main

import (
	"fmt"
	"slices"

	"github.com/mesoscheck/mesoscheck/cases"
)

// The case that all four contenders play: a framework subscribes, and then declines one offer at a time.
const (
	agents     = 3
	caseLength = 30
)

func declines(agents, frameworks, length int) cases.Case {
	c := cases.Case{Name: "declines", Cluster: cases.Uniform(agents)}
	for i := range length {
		step := cases.Step{Do: cases.Decline, Pick: i}
		if i < frameworks {
			step = cases.Step{Do: cases.Subscribe, Framework: fmt.Sprint("f", i)}
		}
		c.Steps = append(c.Steps, step)
	}
	return c
}

// hoarding is the story of MESOS-8209. Tasks with an executor each come and go, twenty at a time, while their
// framework holds every offer. Then the fragments, two from each task, must launch one task as large as the agent.
func hoarding(tasks int) cases.Case {
	const together = 20
	c := cases.Case{Name: "hoarding", Steps: []cases.Step{{Do: cases.Subscribe, Framework: "f"}}}
	c.Cluster.Agents = []cases.Agent{{Resources: fmt.Sprintf("cpus:%d;mem:%d", tasks, 100*tasks)}}
	for range tasks / together {
		c.Steps = append(c.Steps,
			cases.Step{Do: cases.Accept, Ops: slices.Repeat([]cases.Op{{Do: cases.Launch}}, together)})
		c.Steps = append(c.Steps,
			slices.Repeat([]cases.Step{{Do: cases.Finish}, {Do: cases.ExitExecutor}}, together)...)
	}
	everything := cases.Op{Do: cases.Launch, Resources: c.Cluster.Agents[0].Resources}
	c.Steps = append(c.Steps, cases.Step{Do: cases.Accept, Offers: []string{"same-agent"}, Ops: []cases.Op{everything}})
	return c
}
