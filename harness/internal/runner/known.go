package runner

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/internal/yamlfile"
	"github.com/mesoscheck/mesoscheck/properties"
)

// LoadKnown returns Apache's defects as amended by some files, for any version.
func LoadKnown(files []string, catalogue []properties.Property) (list known.List, err error) {
	var ids []string
	for _, p := range catalogue {
		ids = append(ids, p.ID)
	}
	list = known.Apache()
	for _, file := range files {
		if list, err = list.Amend(file); err != nil {
			return nil, err
		}
		for _, d := range list {
			for _, s := range d.Signatures {
				if !slices.Contains(ids, s.Property) {
					return nil, fmt.Errorf("%s: defect %s: the property %s",
						file, d.ID, yamlfile.Unknown(s.Property, ids))
				}
			}
		}
	}
	return list, nil
}

// KnownFor keeps the defects that a target may have. The simulator has none of Apache's.
func KnownFor(list known.List, target cluster.Info) known.List {
	list = slices.DeleteFunc(slices.Clone(list), func(d known.Defect) bool {
		return !d.Affects(target.Version) && (target.Upgrade == "" || !d.Affects(target.Upgrade))
	})
	if target.Simulator {
		apache := known.Apache()
		list = slices.DeleteFunc(list, func(d known.Defect) bool {
			return slices.ContainsFunc(apache, func(a known.Defect) bool { return a.ID == d.ID })
		})
	}
	return list
}

// KnownFileName is the file, in a report's folder, that would make the same run pass.
const KnownFileName = "known.yaml"

// WriteKnown writes a file that retracts the defects that a run found fixed, and lists its new failures.
// It does nothing if there are none.
func WriteKnown(r *report.Report, out string) error {
	var added known.List
	for i, f := range r.Failures {
		if f.Known == "" && f.Case != "" {
			added = append(added, known.Defect{
				ID: fmt.Sprintf("LOCAL-%d-%d", r.Seed, i+1), Symptom: f.Detail, Case: f.Case,
				Signatures: []known.Signature{{Property: f.Property, Kind: regexp.QuoteMeta(f.Kind)}},
			})
		}
	}
	apache := known.Apache()
	retracted := slices.DeleteFunc(slices.Clone(r.Fixed), func(id string) bool {
		return !slices.ContainsFunc(apache, func(d known.Defect) bool { return d.ID == id })
	})
	if len(added)+len(retracted) == 0 {
		return nil
	}
	text, err := known.YAML(retracted, added)
	return errors.Join(err, report.WriteFile(out, KnownFileName, text))
}

// WithKnownCases adds to some pinned cases those of known defects that are not among them.
func WithKnownCases(plan Plan) Plan {
	for _, d := range plan.Known {
		if !slices.ContainsFunc(plan.Pinned, func(c cases.Case) bool { return c.Name == d.Pinned.Name }) {
			plan.Pinned = append(plan.Pinned, d.Pinned)
		}
	}
	return plan
}
