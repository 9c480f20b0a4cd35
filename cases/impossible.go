package cases

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mesoscheck/mesoscheck/internal/yamlfile"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

var (
	// generatedName is the theme, the seed and the number of a generated case.
	generatedName = regexp.MustCompile(`^[a-z-]+-\d+-\d+$`)
	// harnessName matches the frameworks and callers that the harness adds to a case.
	harnessName = regexp.MustCompile(`^(operator|trespasser|probe-\d+)$`)
)

// impossibilities lists the steps of a well-formed case that no target could play as they are written.
// A case that a run saved has none: shrinking may have left such a step in it, which is then skipped and named.
func (c Case) impossibilities() []*yamlfile.Problem {
	if generatedName.MatchString(c.Name) {
		return nil
	}
	r := &review{shape: c.Shape(), resources: resourceNames(c.Shape()), frameworks: map[string]bool{}}
	for i, s := range c.Steps {
		if !s.Optional {
			r.at = stepPath(i)
			r.subjects(s)
			r.definition(s)
			r.race(s, c.Steps[i+1:])
			for n, part := range s.parts()[1:] {
				r.at = fmt.Sprintf("%s.ops[%d]", stepPath(i), n)
				r.operation(part.Ops[0])
				r.definition(part)
			}
		}
		r.follow(s)
	}
	return r.found
}

// resourceNames lists what the agents have. An agent finds the four standard resources by itself.
func resourceNames(shape Shape) []string {
	names := []string{"cpus", "mem", "disk", "ports"}
	for _, agent := range shape.Agents {
		set, _ := resources.Parse(agent.Resources) // it is well-formed
		for _, item := range set {
			names = append(names, item.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// follow notes what a step makes, which later ones can name.
func (r *review) follow(s Step) {
	if s.joins() {
		r.frameworks[s.Framework] = true
	}
	r.tasks += Actions[s.Do].Tasks
	for _, op := range s.Ops {
		r.tasks += op.Tasks()
	}
	r.racers = when(s.Race, append(r.racers, s))
}

func (s Step) joins() bool { return Actions[s.Do].Joins && s.Flaw == "" }

// Tasks is how many tasks an operation launches.
func (op Op) Tasks() int { return when(op.launches(), cmp.Or(op.Count, Operations[op.Do].Tasks)) }

func (op Op) launches() bool { return Operations[op.Do].Tasks > 0 }

func (r *review) subjects(s Step) {
	switch d := Actions[s.Do]; {
	case d.Joins || !s.takes("framework") || d.Decides[s.Flaw] == "framework":
	case len(r.frameworks) == 0:
		r.require(false, "", "%s needs a framework, and none has subscribed before this step", s.Do)
	case s.Framework != "" && !r.frameworks[s.Framework]:
		const mostSuggested = 100 // more would make a long case slow to read
		var names []string
		if len(r.frameworks) <= mostSuggested {
			names = slices.Collect(maps.Keys(r.frameworks))
		}
		r.require(false, ".framework", "it has not subscribed before this step: %s",
			yamlfile.Unknown(s.Framework, names))
	}
	if s.Task != "" {
		n, _ := strconv.Atoi(strings.TrimPrefix(s.Task, "t"))
		r.require(s.Task == fmt.Sprint("t", n) && n >= 1 && n <= r.tasks, ".task",
			"there is no task %.60q: tasks are t1, t2 and so on, and the steps before this one launch %d",
			s.Task, r.tasks)
	}
	for i, c := range s.Constraints {
		takesValue := strings.HasPrefix(c.Test, "text_")
		r.require(takesValue || c.Value == "", fmt.Sprintf(".constraints[%d].value", i), "%s takes no value", c.Test)
	}
}

// definition holds a step to what its action's definition asks.
func (r *review) definition(s Step) {
	d := s.Do.definition()
	r.clusterWith(s, r.shape.Durable || !s.needsDurable(), "durable: true")
	field := d.Decides[s.Flaw]
	r.require(!slices.Contains(yamlfile.KeysSet(s), field), "."+field,
		"the flaw %s decides this; leave one of them out", s.Flaw)
	if d.Impossible != nil {
		d.Impossible(r, s)
	}
}

func (r *review) clusterWith(s Step, has bool, what string) {
	r.require(has, "", "%s needs a cluster with %s", s.Do, what)
}

func (r *review) race(s Step, later []Step) {
	r.require(!s.Race || len(later) > 0 && Actions[later[0].Do].Races, ".race",
		"race sends this call with that of the next step, which must be one that takes race too")
	if len(r.racers) == 0 || !Actions[s.Do].Races {
		return
	}
	rivals, most := 0, 1 // there is one operator
	if s.takes("framework") {
		most = len(r.frameworks)
	}
	for _, racer := range r.racers[max(len(r.racers)-most-1, 0):] {
		if racer.takes("framework") == s.takes("framework") {
			rivals++
		}
		if racer.Framework != "" && racer.Framework == s.Framework {
			rivals = most
		}
	}
	r.require(rivals < most, "",
		"a race takes one call from each framework and one from the operator, and this would be a second%s",
		Actions[s.Do].RaceAdvice)
}

func (r *review) operation(op Op) {
	for _, item := range amounts(op.Resources) {
		if !slices.Contains(r.resources, item.Name) {
			r.require(false, ".resources", "no agent has this resource: %s", yamlfile.Unknown(item.Name, r.resources))
			return
		}
	}
	hasCPUs := amounts(op.Resources, "cpus:1").Quantity("cpus") > 0
	r.require(hasCPUs || !op.launches(), ".resources", "a task needs some cpus")
}
