package cases

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// An Action is the verb of a step or of an operation.
type Action string

// A Flaw makes a step or an operation invalid, or odd, in one named way.
type Flaw string

// A Definition is all that there is to know of an action. The files named do_*.go each define a group of them.
//
// Only Meaning, and Plan or Build, are required. Where a function takes a step, that of an operation is
// given one with the operation's action and flaw, and with that operation alone in Ops.
type Definition struct {
	Meaning string
	Fields  string // its keys in a case file, with spaces between them; see [Definition.Takes]
	Flaws   []Flaw
	Races   bool // it is a single call, and so can be part of a race
	Slow    bool // it waits on a timer of the cluster that cannot be shortened
	Tasks   int  // how many it launches, unless it has a count
	Joins   bool // it brings in the framework that it names

	// What a target must have.
	Needs     history.Feature
	AlsoNeeds func(Step) history.Feature
	Durable   func(Step) bool           // whether the step needs a durable cluster
	Risky     func(*Planner, Step) bool // whether the step could crash or spoil a cluster that someone else runs

	// What a case file is refused for.
	Malformed    func(*review, Step) // checks the step by itself
	Impossible   func(*review, Step) // checks it against the cluster and the steps before it
	Decides      map[Flaw]string     // the field that a flaw sets, and that the step must then leave out
	EmptyIsMeant string              // the field that may be an empty list
	RaceAdvice   string              // what to do instead of racing a call of the same framework

	// How it is drawn and shrunk.
	Moves   []move
	Simpler Action // a plainer action that may show the same failure

	// How a step is played.
	Plan   func(*Planner, Step) Plan
	Awaits history.Awaited

	// How an operation is played.
	Build     buildFunc
	BuiltFrom string // what it needs among the resources at hand

	// How it is undone.
	Stage  Stage                 // when Audit and Survey have their turn
	Audit  func(*Planner) []Step // steps of this action that heal the cluster after a case
	Survey func(*Survey)         // finds what the action leaves on a cluster, with the calls that remove it
}

// The actions of steps, and those of operations.
var (
	Actions    = definitions{}
	Operations = definitions{}
)

type definitions = map[Action]Definition

func define(group definitions) {
	for action, d := range group {
		if d.Build != nil {
			Operations[action] = d
		} else {
			Actions[action] = d
		}
	}
}

func (a Action) definition() Definition {
	if d, ok := Operations[a]; ok {
		return d
	}
	return Actions[a]
}

// allActions lists the actions of steps and of operations, by stage and then by name.
func allActions() []Action {
	all := slices.AppendSeq(slices.Collect(maps.Keys(Actions)), maps.Keys(Operations))
	slices.SortFunc(all, func(a, b Action) int {
		return cmp.Or(cmp.Compare(a.definition().Stage, b.definition().Stage), cmp.Compare(a, b))
	})
	return all
}

// Takes lists the keys that the action takes, beside do and a step's optional.
func (d Definition) Takes() []string {
	keys := strings.Fields(d.Fields)
	if len(d.Flaws) > 0 {
		keys = append(keys, "flaw")
	}
	if d.Races {
		keys = append(keys, "race")
	}
	return keys
}

func (s Step) takes(key string) bool { return slices.Contains(Actions[s.Do].Takes(), key) }

// parts is the step, followed by a step for each of its operations.
func (s Step) parts() []Step {
	parts := []Step{s}
	for _, op := range s.Ops {
		parts = append(parts, Step{Do: op.Do, Flaw: op.Flaw, Ops: []Op{op}})
	}
	return parts
}

func (s Step) needsDurable() bool {
	durable := Actions[s.Do].Durable
	return durable != nil && durable(s)
}

func always(Step) bool { return true }

// flawNeeds says that one flaw takes a feature of the target.
func flawNeeds(flaw Flaw, feature history.Feature) func(Step) history.Feature {
	return func(s Step) history.Feature { return when(s.Flaw == flaw, feature) }
}

// when returns a value if a condition holds, and the zero value otherwise.
func when[T any](holds bool, value T) (result T) {
	if holds {
		return value
	}
	return result
}

// Words lists the values of each field that takes one of a few.
var Words = map[string][]string{
	"offers": {
		"held", "same-agent", "other-agent", "other-role", "all", "again",
		"stale", "rescinded", "used", "old-master", "unknown", "foreign", "inverse",
	},
	"without":  {"partition-aware", "multi-role", "reservation-refinement", "shared-resources"},
	"encoding": {"protobuf", "json", "mixed", "default"},
	"executor": {"new", "running"},
	"command":  {"sleep", "succeed", "fail", firstFails},
	"message":  slices.Concat(reconciledMessages, retriedMessages, otherMessages),
	"test":     {"exists", "not_exists", "text_equals", "text_not_equals", "text_matches", "text_not_matches"},
}
