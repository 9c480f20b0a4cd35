package cases

import (
	"fmt"
	"time"
)

// A Shape says what cluster a case needs. Cases with equal shapes share warm clusters.
type Shape struct {
	// The agents, named agent-0, agent-1 and so on. The default is three equal ones, each on its own rack.
	Agents []Agent `yaml:"agents,omitempty"`
	// How often the allocator runs by itself. By default it runs only when the harness provokes it, after each step.
	AllocationInterval time.Duration `yaml:"allocation_interval,omitempty"`
	// The master's offer timeout. The default is none.
	OfferTimeout time.Duration `yaml:"offer_timeout,omitempty"`
	// The registry survives a restart of the master, and a silent agent is found unreachable within seconds.
	Durable bool `yaml:"durable,omitempty"`
	// 3 for an ensemble on ZooKeeper, which must be durable. The default is 1.
	Masters int `yaml:"masters,omitempty"`
}

// An Agent is one agent of a shape, in the syntax of mesos-agent's flags.
type Agent struct {
	// Amounts and ranges in the text form of mesos-agent, such as cpus:4;cpus(web):1;ports:[31000-31099]. Not JSON, a
	// file or a set.
	Resources string `yaml:"resources"`
	// As for mesos-agent, such as rack:r0;gen:new.
	Attributes string `yaml:"attributes,omitempty"`
}

// AgentName is the name and hostname of a shape's i-th agent.
func AgentName(i int) string { return fmt.Sprintf("agent-%d", i) }

// Stepped reports whether the allocator runs only when provoked.
func (s Shape) Stepped() bool { return s.AllocationInterval == 0 }

// Key is equal for equal shapes.
func (s Shape) Key() string { return fmt.Sprintf("%#v", s) }

// Uniform returns a stepped shape of n equal agents, each on its own rack.
func Uniform(n int) Shape {
	var s Shape
	for i := range n {
		s.Agents = append(s.Agents, Agent{
			Resources:  "cpus:4;mem:4096;disk:4096;ports:[31000-31099]",
			Attributes: fmt.Sprintf("rack:r%d", i),
		})
	}
	return s
}

// The shapes that generated cases use. They are few, since each needs clusters of its own.
var (
	standard = Uniform(3)
	mixed    = Shape{Agents: []Agent{
		{"cpus:3;mem:3072;disk:2048;ports:[31000-31099];cpus(web):1;mem(web):512;disk(web):1024", "rack:r0"},
		{"cpus:0.5;mem:8192;disk:512;ports:[31000-31001,32000-32009]", "rack:r1;gen:new"},
		{"cpus:16.125;mem:1024;disk:4096;ports:[31000-31099]", ""},
	}}
	timed     = Shape{Agents: standard.Agents, AllocationInterval: 10 * time.Millisecond}
	racing    = Shape{Agents: standard.Agents, AllocationInterval: time.Millisecond}
	impatient = Shape{
		Agents: standard.Agents, AllocationInterval: 10 * time.Millisecond, OfferTimeout: 300 * time.Millisecond,
	}
	durable  = Shape{Agents: standard.Agents, Durable: true}
	ensemble = Shape{Agents: standard.Agents, Durable: true, Masters: 3}
)
