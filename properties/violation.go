package properties

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A Violation is one way in which a history breaks a property.
type Violation struct {
	Property string `json:"property"`
	// Kind tells apart the ways to break one property. Shrinking holds it fixed, and known defects name it.
	Kind   string `json:"kind"`
	Detail string `json:"detail"`
	At     int    `json:"record"` // the index of the record that shows it
	// Absence is set if it rests on an expired wait.
	Absence bool `json:"absence,omitempty"`
	// Subjects are what its detail is about, each followed by its framework and its agent.
	Subjects []Subject `json:"subjects,omitempty"`
	// Facts are the values in its detail that were marked with [Fact], by name.
	Facts map[string]string `json:"facts,omitempty"`
}

// A Subject is a framework, an agent, an offer, a task, an executor, an operation or a call.
type Subject struct {
	Type string `json:"type"`
	Name string `json:"name"`         // as stories call it
	ID   string `json:"id,omitempty"` // as Mesos does, if that is another
}

// Fact marks an argument of a violation's message as one of its facts. It prints as the value does.
func Fact(name string, value any) fmt.Formatter { return fact{name, value} }

type fact struct {
	name  string
	value any
}

func (f fact) Format(state fmt.State, verb rune) {
	fmt.Fprintf(state, fmt.FormatString(state, verb), f.value)
}

// Wrong is like [fmt.Errorf], but keeps the subjects and facts among its arguments for the violation.
// It formats them only if someone reads it. A %v of another such error is part of the same message.
func Wrong(format string, args ...any) error { return &message{format, args} }

type message struct {
	format string
	args   []any
}

func (m *message) Error() string { return fmt.Sprintf(m.format, m.args...) }

// note takes the subjects and facts from a part of the violation's message.
func (v *Violation) note(part any) {
	if value := reflect.ValueOf(part); value.Kind() == reflect.Pointer && value.IsNil() {
		return
	}
	switch p := part.(type) {
	case *message:
		for _, arg := range p.args {
			v.note(arg)
		}
	case fact:
		if v.Facts == nil {
			v.Facts = map[string]string{}
		}
		v.Facts[p.name] = fmt.Sprint(p.value)
	case []*model.Offer:
		for _, o := range p {
			v.note(o)
		}
	case *model.Framework:
		v.about(Subject{"framework", p.Name, p.ID})
	case *model.Agent:
		v.about(Subject{"agent", p.Name, p.ID})
	case *model.Offer:
		v.about(Subject{"offer", p.Name, p.Wire.ID.Value}, p.Framework, p.Agent)
	case *model.Task:
		v.about(Subject{Type: "task", Name: p.ID}, p.Framework, p.Agent)
	case *model.Executor:
		v.about(Subject{Type: "executor", Name: p.ID}, p.Framework, p.Agent)
	case *model.Operation:
		v.about(Subject{Type: "operation", Name: p.ID}, p.Framework, p.Agent)
	case *model.Exchange:
		v.about(Subject{Type: "call", Name: p.String()}, p.Framework)
	}
}

func (v *Violation) about(s Subject, owners ...any) {
	if !slices.Contains(v.Subjects, s) {
		v.Subjects = append(v.Subjects, s)
	}
	for _, owner := range owners {
		v.note(owner)
	}
}

// named is a subject, which may be nil, that a message calls by some text.
func named(text string, subject any) error { return &message{"%[1]s", []any{text, subject}} }
