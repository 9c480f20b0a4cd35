package cases

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mesoscheck/mesoscheck/internal/yamlfile"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// The limits on a case.
const (
	MaxSteps   = 20_000
	MaxAgents  = 100
	MaxTasks   = 2_000 // in one operation
	maxWindows = 1_000_000
)

// Validate reports what is malformed in a case, or else the steps that could never be played as they are written.
func (c Case) Validate() error {
	var all []error
	for _, problem := range c.problems(nil) {
		all = append(all, problem)
	}
	return errors.Join(all...)
}

// problems is [Case.Validate] for a case that may come from a file.
func (c Case) problems(doc *yamlfile.Document) []*yamlfile.Problem {
	if found := c.malformations(doc); len(found) > 0 {
		return found
	}
	return c.impossibilities()
}

// A review follows a case from step to step, and gathers its problems.
type review struct {
	doc   *yamlfile.Document // nil unless the case comes from a file
	at    string             // the path of the step or operation under review
	found []*yamlfile.Problem

	// What could exist on any target, by name.
	shape             Shape
	agents, resources []string
	frameworks        map[string]bool
	tasks             int
	racers            []Step // the earlier steps of the race that is being lined up
}

// require notes a problem unless a condition holds. The key is the rest of the problem's path, such as ".roles".
func (r *review) require(holds bool, key, format string, args ...any) bool {
	if !holds {
		r.found = append(r.found, yamlfile.Problemf(r.at+key, format, args...))
	}
	return holds
}

func stepPath(i int) string { return fmt.Sprintf("steps[%d]", i) }

// malformations lists what is wrong with each value by itself.
func (c Case) malformations(doc *yamlfile.Document) []*yamlfile.Problem {
	r := &review{doc: doc}
	r.require(len(c.Steps) > 0, "steps", "the case has no steps")
	r.require(len(c.Steps) <= MaxSteps, "steps", "a case may have at most %d steps", MaxSteps)
	r.require(len(c.Cluster.Agents) <= MaxAgents, "cluster.agents", "a cluster may have at most %d agents", MaxAgents)
	if len(r.found) > 0 {
		return r.found
	}
	for i, state := range c.Avoid {
		r.require(slices.Contains(AvoidableStates, state), fmt.Sprintf("avoid[%d]", i), "%s",
			yamlfile.Unknown(state, AvoidableStates))
	}
	r.at = "cluster"
	r.notEmpty(c.Cluster, "")
	r.cluster(c.Shape())
	for i, step := range c.Steps {
		r.at = stepPath(i)
		r.step(step)
	}
	return r.found
}

func (r *review) cluster(s Shape) {
	r.require(s.Masters == 0 || s.Masters == 3 && s.Durable, ".masters", "masters must be 1, or 3 with durable: true")
	r.require(s.AllocationInterval >= 0, ".allocation_interval", "it is negative")
	r.require(s.OfferTimeout >= 0, ".offer_timeout", "it is negative")
	for i, a := range s.Agents {
		r.agents = append(r.agents, AgentName(i))
		key, text := fmt.Sprintf(".agents[%d].resources", i), strings.TrimSpace(a.Resources)
		const form = "an agent's resources are amounts and ranges, such as cpus:4;mem(web):512;ports:[31000-31099]"
		if strings.HasPrefix(text, "[") || strings.HasPrefix(text, "file:") {
			r.require(false, key, "JSON and files are not supported; %s", form)
		} else if set, err := resources.Parse(text); r.require(err == nil, key, "%v; %s", err, form) {
			r.require(len(set) > 0, key, "it has none; %s", form)
		}
	}
}

func (r *review) step(s Step) {
	const misplaced = "%s is an operation: put it in the ops of accept, as in {do: accept, ops: [{do: %[1]s}]}"
	if !r.require(Operations[s.Do].Build == nil, ".do", misplaced, s.Do) || !r.action(s, s, Actions, "optional") {
		return
	}
	r.words(".offers", Words["offers"], s.Offers...)
	r.words(".without", Words["without"], s.Without...)
	r.word(".encoding", Words["encoding"], s.Encoding)
	r.word(".message", Words["message"], s.Message)
	r.word(".agent", r.agents, s.Agent)
	r.words(".agents", r.agents, s.Agents...)
	r.amounts(".limit", s.Limit)
	r.amounts(".guarantee", s.Guarantee)
	r.require(s.Pick >= 0, ".pick", "it is negative")
	r.require(s.Failover >= 0 || s.Failover == NoFailover, ".failover", "it is negative")
	r.require(s.Window >= 0 && s.Window < maxWindows, ".window", "it must be from 0 to %d", maxWindows-1)
	r.require(math.Abs(s.Refuse+s.Weight) < math.Inf(1), "", "refuse and weight must be finite")
	r.require(s.Status == 0 || s.Status == 1, ".status", "the status must be 0 or 1")
	for i, c := range s.Constraints {
		key := fmt.Sprintf(".constraints[%d]", i)
		r.require(c.Attribute != "" && c.Test != "", key, "a constraint needs an attribute and a test")
		r.word(key+".test", Words["test"], c.Test)
	}
	step := r.at
	for i, part := range s.parts()[1:] {
		r.at = fmt.Sprintf("%s.ops[%d]", step, i)
		r.op(part, part.Ops[0])
	}
}

func (r *review) op(part Step, op Op) {
	const misplaced = "%s is a step of its own, and no operation"
	if !r.require(Actions[op.Do].Plan == nil, ".do", misplaced, op.Do) || !r.action(op, part, Operations) {
		return
	}
	for _, amount := range r.amounts(".resources", op.Resources) {
		r.require(amount.Value > 0, ".resources",
			"%.60s is 0, which is never sent; leave it out, or see the flaws", amount.Name)
	}
	r.require(!strings.Contains(op.Label, ","), ".label", "a label cannot hold a comma")
	r.word(".executor", Words["executor"], op.Executor)
	r.word(".command", Words["command"], op.Command)
	r.require(op.Count >= 0 && op.Count <= MaxTasks, ".count", "the count must be from 1 to %d", MaxTasks)
}

// action checks the verb of a step or an operation, and that it takes the keys and the flaw that it was written with.
func (r *review) action(written any, s Step, defined definitions, common ...string) bool {
	d, ok := defined[s.Do]
	if !ok {
		r.require(s.Do != "", "", `it has no "do"`)
		r.word(".do", texts(slices.Collect(maps.Keys(defined))), string(s.Do))
		return false
	}
	takes, before := append(d.Takes(), common...), len(r.found)
	for _, key := range r.keys(written) {
		if key == "do" || slices.Contains(takes, key) {
			continue
		}
		advice := "it takes: " + cmp.Or(strings.Join(takes, ", "), "nothing")
		if near, ok := yamlfile.Near(key, takes); ok {
			advice = fmt.Sprintf("did you mean %q?", near)
		}
		r.require(false, "."+key, "%s does not take %.60q; %s", s.Do, key, advice)
	}
	if len(r.found) > before {
		return false
	}
	r.notEmpty(written, d.EmptyIsMeant)
	r.word(".flaw", texts(d.Flaws), string(s.Flaw))
	if d.Malformed != nil {
		d.Malformed(r, s)
	}
	return true
}

func texts[T ~string](words []T) (list []string) {
	for _, word := range words {
		list = append(list, string(word))
	}
	return list
}

// keys lists what a step, an operation or the cluster was written with.
func (r *review) keys(value any) []string {
	if r.doc == nil {
		return yamlfile.KeysSet(value)
	}
	return r.doc.Keys(r.at)
}

// notEmpty refuses a zero or an empty value that would be taken for a key that was left out.
func (r *review) notEmpty(value any, except string) {
	set := yamlfile.KeysSet(value)
	for _, key := range r.keys(value) {
		r.require(whenLeftOut[key] == "" || key == except || slices.Contains(set, key), "."+key,
			"it cannot be empty or zero; without the key, %s", whenLeftOut[key])
	}
}

// whenLeftOut says what happens without a key, for those whose default is not their zero.
var whenLeftOut = map[string]string{
	"agents":              "the cluster has three",
	"allocation_interval": "the allocator runs after each step",
	"offer_timeout":       "offers do not time out",
	"framework":           "any framework acts",
	"agent":               "any agent is chosen",
	"task":                "any task is chosen",
	"message":             "every message is released",
	"role":                "the role is web",
	"roles":               "a new framework has the role web, and an old one keeps its roles",
	"offers":              "one held offer is named (see the flaw no-offers)",
	"resources":           "a small amount is taken",
	"count":               "one task is launched, or a group of two",
	"command":             "a played executor runs the task",
}

func (r *review) word(key string, valid []string, word string) {
	if word != "" {
		r.words(key, valid, word)
	}
}

func (r *review) words(key string, valid []string, words ...string) {
	for _, word := range words {
		if !slices.Contains(valid, word) {
			r.require(false, key, "%s", yamlfile.Unknown(word, valid))
		}
	}
}

func (r *review) amounts(key, text string) []Amount {
	amounts, err := ParseAmounts(text)
	r.require(err == nil, key, "%v", err)
	return amounts
}
