package report

import (
	"slices"

	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/properties"
)

// A Group is what the violations that make one failure have in common.
type Group struct {
	Property, Kind string
	Known          string // the id of the known defect that they match, or ""
}

// GroupOf returns the group of a violation, given the defects that its cluster may have.
func GroupOf(v properties.Violation, defects known.List) Group {
	f := Failure{Violation: v}
	f.Name(defects.Match(v))
	return f.Group()
}

// Group returns the group that a failure stands for.
func (f *Failure) Group() Group { return Group{f.Property, f.Kind, f.Known} }

// Name says which known defect a failure is. Nil makes it a new one.
func (f *Failure) Name(d *known.Defect) {
	f.Known, f.Symptom = "", ""
	if d != nil {
		f.Known, f.Symptom = d.ID, d.Summary()
	}
}

// Failures holds one failure of each group.
type Failures []Failure

// Of returns the failure of a group, or nil.
func (list Failures) Of(g Group) *Failure {
	if i := slices.IndexFunc(list, func(f Failure) bool { return f.Group() == g }); i >= 0 {
		return &list[i]
	}
	return nil
}

// Add counts a failure under the one of its group. If there is none yet, it lists the failure and returns true.
func (list *Failures) Add(f Failure) bool {
	if listed := list.Of(f.Group()); listed != nil {
		listed.Seen += f.Seen
		return false
	}
	*list = append(*list, f)
	return true
}
