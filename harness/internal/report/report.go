// Package report is the outcome of a run, as data and as text.
package report

import (
	"runtime/debug"
	"slices"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// Format is the number of the file format that this package writes.
const Format = 1

// A Status is the verdict on one property.
type Status string

// The statuses.
const (
	Pass         Status = "pass"
	Known        Status = "known"
	Fail         Status = "fail"
	Unsupported  Status = "unsupported"
	Unexercised  Status = "unexercised"
	Inconclusive Status = "inconclusive"
)

// The exit codes of a command.
const (
	ExitOK           = 0
	ExitFailed       = 1
	ExitUsage        = 2
	ExitInconclusive = 3
)

// A Report is all that a run found. Its paths are relative to its own folder.
type Report struct {
	Format  int          `json:"format"`
	Suite   string       `json:"suite"` // the version of mesoscheck
	Target  cluster.Info `json:"target"`
	Seed    uint64       `json:"seed"`
	Shard   string       `json:"shard,omitempty"`
	Strict  bool         `json:"strict,omitempty"`
	Cases   int          `json:"cases"`
	Steps   int          `json:"steps"`   // that sent a call or injected a fault
	Skipped int          `json:"skipped"` // steps whose subject was missing
	Seconds float64      `json:"seconds"`
	// Judged is how many of the Steps were judged.
	// Hidden counts the others, and those that were not reached, by the violation before them.
	Judged int            `json:"judged,omitempty"`
	Hidden map[string]int `json:"hidden,omitempty"`
	// Departures say where pinned and hand-written cases were not played as they are written.
	Departures []Departure `json:"departures,omitempty"`
	// Plays tell each case of a replay.
	Plays []Play `json:"plays,omitempty"`
	// Retried counts the plays that were inconclusive, by reason. Each was played again.
	Retried map[string]int `json:"retried,omitempty"`
	// Problem says why the run as a whole is inconclusive.
	Problem    string     `json:"problem,omitempty"`
	Properties []Property `json:"properties"`
	Failures   Failures   `json:"failures"`
	// Fixed lists the known defects whose cases passed.
	Fixed    []string `json:"fixed,omitempty"`
	Coverage Coverage `json:"coverage,omitempty"`

	// Disabled lists the features that the target's flags or capabilities take away, each with the reason.
	Disabled map[history.Feature]string `json:"disabled,omitempty"`

	Scope *Scope `json:"scope,omitempty"`
	// Covered is the cases of the plan that were played to a conclusion. Those of a run's shards add up to the run's.
	Covered CaseSet `json:"covered,omitzero"`

	Certificate *Certificate `json:"certificate,omitempty"`
}

// A Property is the verdict on one property.
type Property struct {
	ID        string `json:"id"`
	Status    Status `json:"status"`
	Exercised int    `json:"exercised"`
	Advisory  bool   `json:"advisory,omitempty"`
	Demanded  bool   `json:"demanded,omitempty"` // the run is inconclusive unless it is exercised
	Guarantee string `json:"guarantee"`
	Lacks     string `json:"lacks,omitempty"`   // the feature that makes it unsupported
	Because   string `json:"because,omitempty"` // the flag or capability that takes the feature away, if one does

	Minimum int `json:"minimum,omitempty"` // the exercises that a certification asks for
}

// Missing says what an unsupported property lacks, and why.
func (p Property) Missing() string {
	if p.Because == "" {
		return p.Lacks
	}
	return p.Lacks + ", since " + p.Because
}

// A Failure is all the violations of one property and kind, with the smallest case that shows one.
type Failure struct {
	properties.Violation
	Known   string `json:"known,omitempty"` // the id of the known defect that it matches
	Symptom string `json:"symptom,omitempty"`
	Seen    int    `json:"seen"`     // in how many cases
	FoundIn string `json:"found_in"` // the first of them
	// FoundAfter is how many cases had been played by then, in FoundSeconds.
	FoundAfter    int     `json:"found_after"`
	FoundSeconds  float64 `json:"found_seconds"`
	ShrinkSeconds float64 `json:"shrink_seconds,omitempty"`

	Steps      int `json:"steps"`
	ShrunkFrom int `json:"shrunk_from,omitempty"`
	Replays    int `json:"replays,omitempty"`
	Reproduced int `json:"reproduced,omitempty"`

	Case    string `json:"case,omitempty"`
	History string `json:"history"`
	Replay  string `json:"replay,omitempty"` // a command
	Story   []Line `json:"story"`

	// A certification says whether it is [Inherited] or [New], and what it breaks.
	Origin string `json:"origin,omitempty"`
	Breaks string `json:"breaks,omitempty"`
}

// A Play is what happened in one case, whether or not it failed.
type Play struct {
	Case    string `json:"case"`
	History string `json:"history"`
	Story   []Line `json:"story"`
}

// Property returns the verdict on a property, or nil if it was not chosen.
func (r *Report) Property(id string) *Property {
	if i := slices.IndexFunc(r.Properties, func(p Property) bool { return p.ID == id }); i >= 0 {
		return &r.Properties[i]
	}
	return nil
}

// AddExercises adds counts of exercises, which are by property id.
func (r *Report) AddExercises(exercised map[string]int) {
	for i := range r.Properties {
		r.Properties[i].Exercised += exercised[r.Properties[i].ID]
	}
}

// Decide sets the status of each property from its exercise count, the failures and the problem.
func (r *Report) Decide() {
	for i := range r.Properties {
		p := &r.Properties[i]
		failed := func(known bool) bool {
			return slices.ContainsFunc(r.Failures, func(f Failure) bool {
				return f.Property == p.ID && (f.Known != "") == known
			})
		}
		switch {
		case failed(false):
			p.Status = Fail
		case failed(true):
			p.Status = Known
		case p.Lacks != "":
			p.Status = Unsupported
		case r.Problem != "":
			p.Status = Inconclusive
		case p.Exercised == 0:
			p.Status = Unexercised
		default:
			p.Status = Pass
		}
	}
}

// Fails reports whether a verdict makes the run fail. Known defects and advisory properties do so only in a strict run.
func (r *Report) Fails(p Property) bool {
	if r.Certificate != nil { // nothing is excused, and nothing advisory decides
		return !p.Advisory && (p.Status == Fail || p.Status == Known)
	}
	return p.Status == Fail && !p.Advisory || r.Strict && (p.Status == Fail || p.Status == Known)
}

// Unmet reports whether a property was demanded and not put to the test.
func (p Property) Unmet() bool {
	return p.Demanded && (p.Status == Unexercised || p.Status == Unsupported)
}

// ExitCode is the command's exit status.
func (r *Report) ExitCode() int {
	switch {
	case r.Certificate != nil:
		return r.Certificate.ExitCode()
	case slices.ContainsFunc(r.Properties, r.Fails):
		return ExitFailed
	case r.Doubt() != "":
		return ExitInconclusive
	}
	return ExitOK
}

// Version may be set when linking. Otherwise the module's version is used.
var Version string

// SuiteVersion is the version of mesoscheck itself.
func SuiteVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && Version == "" {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/mesoscheck/mesoscheck" {
				return module.Version
			}
		}
	}
	return Version
}
