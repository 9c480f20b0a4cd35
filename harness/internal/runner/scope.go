package runner

import (
	"crypto/sha256"
	"encoding/json"
	"slices"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

// scope is what the shards of the plan must agree on.
func (plan Plan) scope() *report.Scope {
	flags := slices.Clone(plan.ReplayFlags)
	if i := slices.Index(flags, "--target"); i >= 0 {
		flags = slices.Delete(flags, i, min(i+2, len(flags))) // one build may lie at another path on each machine
	}
	scope := &report.Scope{
		Cases: plan.Cases, Only: plan.Choice.Only, Skip: plan.Choice.Skip, Require: plan.Choice.Require,
		Flags: digestOf(flags), Pinned: digestOf(plan.Pinned), Known: digestOf(plan.Known),
	}
	if plan.Duration > 0 {
		scope.Duration = plan.Duration.String()
	}
	return scope
}

// cover notes that a case of the plan was played to a conclusion. It takes the case as
// it was planned: which steps are steered around depends on what has been found by then.
func (r *run) cover(c cases.Case) {
	one := report.CaseSet{Count: 1, Digest: digestOf(c)}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.report.Covered.Join(one)
}

func digestOf(data any) report.Digest {
	text, _ := json.Marshal(data) // only a NaN could fail, and no valid case has one
	return sha256.Sum256(text)
}
