// Package properties is what must hold of Mesos. Each property is a pure function of a history,
// which it reads through the [model.Model].
package properties

import (
	"slices"
	"strings"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A Property is one guarantee and the way to check it. It needs Watch, Check or both.
type Property struct {
	ID        string // topic.what-holds
	Guarantee string // one sentence
	Source    string // where Mesos promises it; see also [Suite] and [Observed]
	Needs     []history.Feature
	// Assumes says what a history must be like for the property to be judged on it.
	Assumes Assumption
	// Kinds lists the kinds of its violations. A * stands for a part that the cluster's answer decides.
	Kinds []string
	// Benign is set if a violation leaves the model right. Otherwise it taints its subjects: see [Judge.Judgement].
	Benign bool
	// Followed is set if the model still knows, after a violation, what the master lists. Reads are then not tainted.
	Followed bool
	// Watch is called before the first record, to say with [On] what to check and to await as the history unfolds.
	Watch func(*Checker)
	// Check is called after the last record.
	Check func(*Checker)
}

// An Assumption is a set of things that hold of each history that the suite records, but not of every history.
type Assumption int

// The assumptions.
const (
	// Settles holds if the history says when the cluster had done all that it owed.
	// Nothing else can show that something is missing.
	Settles Assumption = 1 << iota
	// OnlyClient holds if the history has every call that the cluster got.
	OnlyClient
	// WholeMessages holds if each event and answer is there with all its fields.
	WholeMessages
	// Untainted holds until the first violation that is not benign. It is for what rests on all agents at once.
	Untainted
)

func (a Assumption) String() string {
	var names []string
	for i, name := range []string{"settles", "only client", "whole messages", "untainted"} {
		if a&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// The sources that are not a text of Mesos's.
const (
	// Suite marks a requirement of this suite:
	// without it no scheduler can work, or users have been hurt by its absence.
	Suite = "a requirement of this suite"
	// Observed marks what Mesos does but nowhere promises. Such a property is advisory.
	Observed = "observed in Apache Mesos, not promised"
)

// Topic is the part of the id before the dot.
func (p Property) Topic() string {
	topic, _, _ := strings.Cut(p.ID, ".")
	return topic
}

// Required reports whether a violation makes a target non-conformant.
func (p Property) Required() bool { return p.Source != Observed }

// Level is "required" or "advisory".
func (p Property) Level() string {
	if p.Required() {
		return "required"
	}
	return "advisory"
}

// DisabledBy returns a feature that the property needs and that a cluster's configuration takes away, or "".
func (p Property) DisabledBy(disabled map[history.Feature]string) history.Feature {
	for _, need := range p.Needs {
		if _, ok := disabled[need]; ok {
			return need
		}
	}
	return ""
}

// Catalogue returns every property. When several are violated by the same
// record, the first in this order is reported, so the general ones come last.
func Catalogue() []Property {
	return slices.Concat(
		clusterProperties, httpProperties, authenticationProperties,
		frameworkProperties, agentProperties, failoverProperties, maintenanceProperties, drainingProperties,
		reservationProperties, volumeProperties, operationProperties, filterProperties, quotaProperties,
		fairnessProperties, launchProperties, taskProperties, executorProperties, reconciliationProperties,
		offerUseProperties, offerProperties, operatorProperties,
		causeProperties, statusProperties, answerProperties, eventProperties, offerFieldProperties,
		operationStatusProperties, executorEventProperties,
	)
}

func needs(features ...history.Feature) []history.Feature { return features }

func kinds(names ...string) []string { return names }

// flawKinds makes a kind of each flaw, and adds some others.
func flawKinds(prefix string, flaws []model.Flaw, others ...string) []string {
	for _, flaw := range flaws {
		others = append(others, prefix+string(flaw))
	}
	return others
}

func flaws(list ...model.Flaw) []model.Flaw { return list }
