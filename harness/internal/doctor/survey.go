package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mesoscheck/mesoscheck/properties/eligibility"
)

// open stands in a survey for the agents that nothing visible keeps from the framework.
const open causeID = ""

// A survey puts each agent down to the first obstacle between its resources and
// one role of a framework.
type survey struct {
	tallies   map[causeID]*tally
	holders   map[*framework]bool // whose held offers are the obstacle
	minimum   minimum
	offerable map[string]bool // the names of the resources on the open agents
}

func (s *survey) heldOnlyBy(f *framework) bool { return len(s.holders) == 1 && s.holders[f] }

// A tally is the agents behind one obstacle.
type tally struct {
	agents    int
	hostnames []string // the first few
	cpus, mem int64    // unused on them
	details   []string // distinct, the first few
}

func (t *tally) add(a *agent, detail string) {
	t.agents++
	t.cpus += a.unusedCPUs
	t.mem += a.unusedMem
	if len(t.hostnames) < examples {
		t.hostnames = append(t.hostnames, a.info.Hostname)
	}
	if detail != "" && len(t.details) < examples && !slices.Contains(t.details, detail) {
		t.details = append(t.details, detail)
	}
}

// A minimum is the least that an offer must contain, and who says so.
type minimum struct {
	eligibility.Minimum
	source  string
	assumed bool // the flag could not be read
}

func (m minimum) String() string {
	var choices []string
	for _, set := range m.Minimum {
		choices = append(choices, set.String())
	}
	return fmt.Sprintf("An offer must have at least %s, by %s.", strings.Join(choices, " or "), m.source)
}

func (e *exam) minimum(f *framework, role string) minimum {
	if own, ok := eligibility.OwnMinimum(&f.info, role); ok {
		return minimum{Minimum: own, source: "the framework's own offer_filters"}
	}
	flag, ok := e.flags["min_allocatable_resources"]
	if !ok {
		flag = eligibility.DefaultMinimum
	}
	return minimum{eligibility.ParseMinimum(flag), "the master's --min_allocatable_resources", e.flags == nil}
}

func (e *exam) survey(f *framework, role string) *survey {
	key := [2]string{f.id, role}
	if e.surveys[key] == nil {
		e.surveys[key] = e.newSurvey(f, role)
	}
	return e.surveys[key]
}

func (e *exam) newSurvey(f *framework, role string) *survey {
	surveyor := e.newSurveyor(f, role)
	s := &survey{
		tallies: map[causeID]*tally{}, holders: map[*framework]bool{},
		minimum: surveyor.least, offerable: map[string]bool{},
	}
	var heldInRole, heldAnywhere bool
	for i, found := range surveyor.findings() {
		if s.tallies[found.id] == nil {
			s.tallies[found.id] = &tally{}
		}
		s.tallies[found.id].add(e.agents[i], found.detail)
		addNames(s.offerable, found.offerable)
		heldInRole, heldAnywhere = heldInRole || found.held == inItsRole, heldAnywhere || found.held == anywhere
		if found.held == onTheAgent {
			for _, h := range e.holds[e.agents[i].id] {
				s.holders[h.by] = true
			}
		}
	}
	for holder, h := range e.holders {
		if heldAnywhere || heldInRole && h.roles[role] {
			s.holders[holder] = true
		}
	}
	return s
}
