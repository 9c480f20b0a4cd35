package properties_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// tables has the rows of every topic. Each is judged by the whole catalogue.
var tables = slices.Concat(
	agentRows, authenticationRows, clusterRows, failoverRows, fairnessRows, filterRows, frameworkRows, httpRows,
	maintenanceRows, offerRows, operationRows, operatorRows, quotaRows, reservationRows, taskRows, volumeRows,
	eventRows,
)

// A row is a story and the verdict that it must get.
type row struct {
	verdict  verdict
	property string
	kind     string // of the violation, if the row fails
	detail   string // some part of that violation's detail
	name     string
	others   bool                      // other violations may come with it
	tell     func(s *story, does bool) // does is true if the row fails; a row that goes either way gets both
}

type verdict string

const (
	failing   verdict = "fails"  // with one violation, of the row's property and kind
	passing   verdict = "passes" // and exercises the row's property
	eitherWay verdict = "either" // Mesos is free to do something or not, and neither is a violation
)

type table []row

func fails(property, kind, name string, tell func(*story)) table {
	return table{{failing, property, kind, "", name, false, func(s *story, _ bool) { tell(s) }}}
}

func passes(property, name string, tell func(*story)) table {
	return table{{passing, property, "", "", name, false, func(s *story, _ bool) { tell(s) }}}
}

func either(property, name string, tell func(s *story, does bool)) table {
	return table{{eitherWay, property, "", "", name, false, tell}}
}

// twins are a row that fails and a row that passes. They share a story, so that only the fault sets them apart.
func twins(property, kind, name string, tell func(s *story, broken bool)) table {
	return table{{failing, property, kind, "", name, false, tell}, {passing, property, "", "", name, false, tell}}
}

// saying requires some text in the detail of each violation.
func (t table) saying(detail string) table {
	for i := range t {
		t[i].detail = detail
	}
	return t
}

// amongOthers lets the rows that fail break other properties too.
func (t table) amongOthers() table {
	for i := range t {
		t[i].others = true
	}
	return t
}

// about adds to the names of some rows, to tell them from others of the same family.
func (t table) about(subject string) table {
	for i := range t {
		t[i].name = subject + ": " + t[i].name
	}
	return t
}

// forEach makes the rows of a family, such as one for each flaw of a call.
func forEach[T any](family map[string]T, rows func(name string, member T) table) table {
	var all table
	for _, name := range slices.Sorted(maps.Keys(family)) {
		all = append(all, rows(name, family[name])...)
	}
	return all
}

// kindOf is the part of a member's name that goes into a kind. What follows a comma tells variants apart.
func kindOf(name string) string {
	kind, _, _ := strings.Cut(name, ",")
	return kind
}

func (r row) history(does bool) history.History {
	s := newStory()
	r.tell(s, does)
	return s.history()
}

func judged(h history.History) properties.Judgement {
	return properties.Replay(h, properties.Catalogue()).Judgement()
}

func TestTables(t *testing.T) {
	for _, r := range tables {
		t.Run(r.property+"/"+string(r.verdict)+"/"+r.name, func(t *testing.T) {
			switch r.verdict {
			case failing:
				checkFails(t, r)
			case passing:
				if j := checkLegal(t, r.history(false)); j.Exercised[r.property] == 0 {
					t.Error("the property is not exercised")
				}
			case eitherWay:
				t.Run("does", func(t *testing.T) { checkLegal(t, r.history(true)) })
				t.Run("does not", func(t *testing.T) { checkLegal(t, r.history(false)) })
			}
		})
	}
}

func checkFails(t *testing.T, r row) {
	j := judged(r.history(true))
	if r.others {
		other := func(v properties.Violation) bool { return v.Property != r.property || v.Kind != r.kind }
		j.Violations = slices.DeleteFunc(j.Violations, other)
		j.Violations = j.Violations[:min(len(j.Violations), 1)]
	}
	if len(j.Violations) != 1 {
		t.Fatalf("want one violation of kind %q, got %+v (inconclusive: %q)", r.kind, j.Violations, j.Inconclusive)
	}
	if v := j.Violations[0]; v.Property != r.property || v.Kind != r.kind || !strings.Contains(v.Detail, r.detail) {
		t.Errorf("want the kind %q with the detail %q, got %+v", r.kind, r.detail, v)
	}
}

// checkLegal requires that a history raises no alarm, and that none of its waits would have by expiring.
// Otherwise a story could leave out something that Mesos owes, and still pass.
func checkLegal(t *testing.T, h history.History) properties.Judgement {
	j := judged(h)
	if len(j.Violations) > 0 || j.Inconclusive != "" {
		t.Fatalf("want no alarm, got %+v (inconclusive: %q)", j.Violations, j.Inconclusive)
	}
	waits := 0
	for i, r := range h {
		if r.Settle == nil {
			continue
		}
		waits++
		r.Settle = &history.Settle{Expired: true}
		expired := slices.Concat(h[:i], history.History{r, {At: r.At, End: &history.End{}}})
		if found := judged(expired).Violations; len(found) > 0 {
			t.Fatalf("something is still owed at the end of wait %d: %+v", waits, found)
		}
	}
	return j
}

func TestEveryPropertyHasARowThatFailsAndOneThatPasses(t *testing.T) {
	verdicts := map[string][]verdict{}
	for _, r := range tables {
		verdicts[r.property] = append(verdicts[r.property], r.verdict)
	}
	for _, p := range properties.Catalogue() {
		if !slices.Contains(verdicts[p.ID], failing) || !slices.Contains(verdicts[p.ID], passing) {
			t.Errorf("%s needs a row that fails and one that passes, and has %v", p.ID, verdicts[p.ID])
		}
		delete(verdicts, p.ID)
	}
	for id := range verdicts {
		t.Errorf("%s has rows, but is not in the catalogue", id)
	}
}

// A signature that no violation matches would turn a known defect into a failure of the user's Mesos.
func TestEverySignatureOfAKnownDefectMatchesARow(t *testing.T) {
	for _, defect := range known.Apache() {
		for _, signature := range defect.Signatures {
			alone := defect
			alone.Signatures = []known.Signature{signature}
			excused := func(v properties.Violation) bool { return known.List{alone}.Match(v) != nil }
			shows := func(r row) bool {
				return r.verdict == failing && r.property == signature.Property &&
					slices.ContainsFunc(judged(r.history(true)).Violations, excused)
			}
			if !slices.ContainsFunc(tables, shows) {
				t.Errorf("%s: no row fails with %+v", defect.ID, signature)
			}
		}
	}
}
