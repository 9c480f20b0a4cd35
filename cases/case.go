// Package cases is what is tried on a cluster: steps, their YAML form, their generation and their shrinking.
// A case is plain data. All that concerns one action, down to how it is played and undone, is in its [Definition].
package cases

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A Case is a cluster shape and the steps to play on it. Steps choose among
// what exists and never name real ids, so every sub-list of a case is a case.
type Case struct {
	// The case's name in reports. The default is the file's name.
	Name string `yaml:"name,omitempty"`
	// What the case tries, for its readers.
	About string `yaml:"about,omitempty"`
	// The ids of the properties that the case is meant to reach. A play that misses one is no pass.
	Checks []string `yaml:"checks,omitempty,flow"`
	// The cluster that the case needs.
	Cluster Shape `yaml:"cluster,omitempty"`
	// The states that steps keep out of, because a known defect strikes in them. A run fills it in for generated cases.
	Avoid []string `yaml:"avoid,omitempty,flow" json:",omitempty"`
	// What is done, in order.
	Steps []Step `yaml:"steps"`
	// BuiltIn is set on the cases that [Pinned] returns. A run leaves out those of them that its target cannot play.
	BuiltIn bool `yaml:"-" json:"-"`
}

// A Step is one thing that a scheduler, an executor or the operator does, or one fault.
// [Actions] says which fields each action takes. The comments of the fields are also those of docs/cases.md.
type Step struct {
	// The action.
	Do Action `yaml:"do"`
	// Who acts; for subscribe, the new framework's name. By default, any framework that can act does.
	Framework string `yaml:"framework,omitempty"`
	// Chooses among equal candidates, counting from 0 and wrapping around.
	Pick int `yaml:"pick,omitempty"`
	// Makes the step invalid, or odd, in one named way.
	Flaw Flaw `yaml:"flaw,omitempty"`
	// Sends the call at the same time as that of the next step.
	Race bool `yaml:"race,omitempty"`
	// Lets the case pass even if this step is skipped, or played otherwise than it is written. Every action takes it.
	Optional bool `yaml:"optional,omitempty" json:",omitempty"`

	// The roles to hold, revive or suppress. A new framework has the role web by default.
	Roles []string `yaml:"roles,omitempty"`
	// The roles that are suppressed from the start.
	Suppressed []string `yaml:"suppressed,omitempty"`
	// The capabilities that the framework lacks. It has all the others.
	Without []string `yaml:"without,omitempty"`
	// The framework's tasks survive a restart of their agent.
	Checkpoint bool `yaml:"checkpoint,omitempty"`
	// The framework's failover timeout. The default is an hour; 0s is sent as 0.
	Failover time.Duration `yaml:"failover,omitempty"`
	// How the framework talks. With mixed it sends JSON and receives protobuf; with default it sends JSON and no
	// Accept header.
	Encoding string `yaml:"encoding,omitempty"`
	// Offer constraints, for each of the framework's roles.
	Constraints []Constraint `yaml:"constraints,omitempty"`

	// Which offers the call names. The default is one that is held.
	Offers []string `yaml:"offers,omitempty"`
	// The operations.
	Ops []Op `yaml:"ops,omitempty"`
	// The filter's refuse_seconds, or a duration. The default is 0.
	Refuse float64 `yaml:"refuse,omitempty" unit:"seconds"`

	// A task: t1, t2 and so on, in order of launch. By default, any that suits.
	Task string `yaml:"task,omitempty"`
	// The executor's exit status, 0 or 1.
	Status int `yaml:"status,omitempty"`

	// An agent's name. By default, any that suits.
	Agent string `yaml:"agent,omitempty"`
	// Some agents' names.
	Agents []string `yaml:"agents,omitempty"`
	// Which of many distinct maintenance windows.
	Window int `yaml:"window,omitempty"`

	// The name of a message between an agent and the master. Without it, release-messages means all.
	Message string `yaml:"message,omitempty" json:",omitempty"`

	// The role that is meant. For operate, the one to reserve for (web by default), or whose reservation or volume to
	// change.
	Role string `yaml:"role,omitempty"`
	// The role's weight. Without it, 0 is sent, which Mesos must refuse.
	Weight float64 `yaml:"weight,omitempty"`
	// The quota's limit, such as cpus:2;mem:1024. An amount of 0 is sent.
	Limit string `yaml:"limit,omitempty"`
	// The quota's guarantee, in the same form.
	Guarantee string `yaml:"guarantee,omitempty"`
	// Sets the quota even if the cluster cannot meet it.
	Force bool `yaml:"force,omitempty"`
}

// DefaultRole is the role of a framework, or of the operator's reservation, whose step names none.
const DefaultRole = "web"

// NoFailover is the Failover of a framework that is removed as soon as it disconnects. A file spells it 0s.
const NoFailover time.Duration = math.MinInt64

// FailoverTimeout is the failover timeout that a framework subscribes with.
func (s Step) FailoverTimeout() time.Duration {
	return max(cmp.Or(s.Failover, time.Hour), 0)
}

// An Op is one operation of an ACCEPT, or the operator's like of it.
type Op struct {
	// The operation.
	Do Action `yaml:"do"`
	// How much to take at most, such as cpus:1;mem:128;ports:2. Ports are counted. An operation that gets less is
	// noted.
	Resources string `yaml:"resources,omitempty"`
	// Whether the played executor is a new one, or one that is running.
	Executor string `yaml:"executor,omitempty"`
	// Runs a real command in place of a played executor.
	Command string `yaml:"command,omitempty"`
	// How many tasks.
	Count int `yaml:"count,omitempty"`
	// Takes from a reservation.
	Reserved bool `yaml:"reserved,omitempty"`
	// Gives the task a volume.
	Volume bool `yaml:"volume,omitempty"`
	// A label for the reservation.
	Label string `yaml:"label,omitempty"`
	// Makes the volume shared.
	Shared bool `yaml:"shared,omitempty"`
	// Gives the operation an id, so that it gets status updates.
	Feedback bool `yaml:"feedback,omitempty"`
	// Makes the operation invalid, or odd, in one named way.
	Flaw Flaw `yaml:"flaw,omitempty"`
}

// A Constraint tests an attribute of an agent. An agent must meet all of a
// framework's constraints that have the same group, for at least one group.
type Constraint struct {
	// The name of an agent's attribute.
	Attribute string `yaml:"attribute"`
	// What must be true of it.
	Test string `yaml:"test"`
	// The text or regular expression that the test takes.
	Value string `yaml:"value,omitempty"`
	// An agent must meet all constraints of at least one group.
	Group int `yaml:"group,omitempty"`
}

// Shape is the case's cluster with its defaults filled in.
func (c Case) Shape() Shape {
	shape := c.Cluster
	if len(shape.Agents) == 0 {
		shape.Agents = standard.Agents
	}
	return shape
}

// Needs lists the features of the target that the case depends on.
func (c Case) Needs() []string {
	var needs []history.Feature
	if c.Cluster.Durable || c.Cluster.OfferTimeout > 0 {
		needs = append(needs, history.OwnCluster)
	}
	if c.Cluster.Masters > 1 {
		needs = append(needs, history.ZooKeeper)
	}
	for _, s := range c.Steps {
		needs = append(needs, s.needs()...)
	}
	return texts(needs)
}

// Slow reports whether the case mostly waits, on timers of the cluster that cannot be shortened.
func (c Case) Slow() bool {
	return c.Cluster.Durable || slices.ContainsFunc(c.Steps, func(s Step) bool { return Actions[s.Do].Slow })
}

// Without returns the case without the steps that match.
func (c Case) Without(match func(Step) bool) Case {
	c.Steps = slices.DeleteFunc(slices.Clone(c.Steps), match)
	return c
}

// Labels name what a step does, the most particular last: "accept", "accept/foreign", "accept/reserve",
// "accept/reserve/filtered", "accept/reserve/valid" or "accept/reserve/other-role".
// Known defects are steered around by label.
func (s Step) Labels() []string {
	step := string(s.Do)
	labels := []string{step}
	if len(s.Roles) > 0 {
		labels = append(labels, step+"/roles")
	}
	for _, choice := range s.Offers {
		labels = append(labels, step+"/"+choice)
	}
	for _, op := range s.Ops {
		base := step + "/" + string(op.Do)
		labels = append(labels, base)
		if s.Refuse != 0 {
			labels = append(labels, base+"/filtered")
		}
		labels = append(labels, base+"/"+string(cmp.Or(op.Flaw, "valid")))
	}
	if s.Flaw != "" {
		labels = append(labels, step+"/"+string(s.Flaw))
	}
	return labels
}

// Needs lists the features of the target that the step depends on.
func (s Step) Needs() []string { return texts(s.needs()) }

func (s Step) needs() []history.Feature {
	needs := []history.Feature{
		when(s.Race, history.OwnCluster), // a race needs a fast allocator
		when(len(s.Constraints) > 0, history.OfferConstraints),
		when(slices.ContainsFunc(s.Ops, func(op Op) bool { return op.Feedback }), history.OperationFeedback),
	}
	for _, part := range s.parts() {
		d := part.Do.definition()
		needs = append(needs, d.Needs)
		if d.AlsoNeeds != nil {
			needs = append(needs, d.AlsoNeeds(part))
		}
	}
	return those(needs, func(need history.Feature) bool { return need != "" })
}
