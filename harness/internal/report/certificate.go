package report

import (
	"fmt"
	"strings"
)

// A Verdict is the outcome of a certification, or of one topic in it.
type Verdict string

// The verdicts.
const (
	Conformant    Verdict = "conformant"
	NotConformant Verdict = "not conformant"
	NotSupported  Verdict = "not supported"
	Incomplete    Verdict = "incomplete"
	AdvisoryOnly  Verdict = "advisory" // of a topic that has no required property
)

// The labels of a failure in a certification.
const (
	Inherited = "inherited from Apache Mesos"
	New       = "new"

	BreaksPromise     = "a documented promise"
	BreaksRequirement = "a requirement of this suite"
	BreaksNothing     = "nothing required"
)

// A Certificate is what a certification adds to a report. It certifies only if its verdict is [Conformant].
type Certificate struct {
	Plan int `json:"plan"` // the version of the plan
	// Fingerprint is a hash of the plan's cases, properties, minimums and known defects.
	Fingerprint string   `json:"fingerprint"`
	Product     Product  `json:"product"`
	Date        string   `json:"date"`
	Flags       []string `json:"flags"`           // that started the clusters
	Commands    []string `json:"commands"`        // that run it again; one for each shard
	Lacks       []string `json:"lacks,omitempty"` // the features that the target does not have
	Batches     []Batch  `json:"batches"`

	Verdict Verdict `json:"verdict"`
	// Gaps say what keeps the result as a whole from being complete, whatever its topics show.
	Gaps   []string       `json:"gaps,omitempty"`
	Topics []TopicVerdict `json:"topics"`
	Counts Counts         `json:"counts"`
}

// A Product is what its vendor calls the target. Nothing checks it.
type Product struct {
	Name    string `json:"name,omitempty"`
	Vendor  string `json:"vendor,omitempty"`
	Version string `json:"version,omitempty"`
}

func (p Product) String() string {
	name := strings.TrimSpace(p.Name + " " + p.Version)
	if p.Vendor != "" {
		name = strings.TrimSpace(name + " by " + p.Vendor)
	}
	return name
}

// A Batch is generated cases that come from one seed.
type Batch struct {
	Seed  uint64 `json:"seed"`
	Topic string `json:"topic,omitempty"` // that it aims at; all if empty
	Cases int    `json:"cases"`
}

// A TopicVerdict is the verdict on the required properties of one topic.
type TopicVerdict struct {
	Topic   string   `json:"topic"`
	Verdict Verdict  `json:"verdict"`
	Reasons []string `json:"reasons,omitempty"`
}

// Counts are the failures of required properties, by origin and again by what they break.
type Counts struct {
	Inherited    int `json:"inherited"`
	New          int `json:"new"`
	Promises     int `json:"promises"`
	Requirements int `json:"requirements"`
}

func (c Counts) String() string {
	return fmt.Sprintf("%d %s, %d %s; %d against %s, %d against %s",
		c.Inherited, Inherited, c.New, New, c.Promises, BreaksPromise, c.Requirements, BreaksRequirement)
}

// ExitCode is the command's exit status.
func (c *Certificate) ExitCode() int {
	switch c.Verdict {
	case Conformant:
		return ExitOK
	case NotConformant:
		return ExitFailed
	}
	return ExitInconclusive
}

// Topic is the part of the id before the dot.
func (p Property) Topic() string {
	topic, _, _ := strings.Cut(p.ID, ".")
	return topic
}
