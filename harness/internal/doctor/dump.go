package doctor

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// MaxDump is the size of the largest dump that is read.
const MaxDump = 1 << 30

// ErrBadDump marks a file that is not a whole dump of a master's state.
var ErrBadDump = errors.New("cannot read the dump")

// ExamineDump is [Examine] for a master's saved answer to /state or GET_STATE, in JSON.
// The framework is a name or an id; empty means every framework.
func ExamineDump(file fs.File, name, framework string) (*Report, error) {
	s, err := readDump(file)
	if err != nil {
		return nil, fmt.Errorf("%w %s: %w", ErrBadDump, name, err)
	}
	s.dump = name
	return s.report(framework)
}

// A dump has the members of all three forms, so that the file is decoded once.
type dump struct {
	stateV0
	stateV1           // GET_STATE without its wrapper
	GetState *stateV1 `json:"get_state"`
	Type     string   `json:"type"`
}

// httpHeaders are what curl -i writes before the body, once for each redirect.
var httpHeaders = regexp.MustCompile(`^(?:HTTP/[\d.]+ \d+.*\n(?:[\w-]+:.*\n)*\r?\n)+`)

func readDump(file fs.File) (*sample, error) {
	text, err := readText(file)
	if err != nil {
		return nil, err
	}
	start := len(httpHeaders.Find(text))
	body := bytes.TrimSpace(text[start:])
	if len(body) == 0 {
		return nil, errors.New("it is empty; a master that does not lead only redirects, so use curl -L")
	}
	if body[0] != '{' {
		return nil, fmt.Errorf("it is not a JSON object, as it begins with %.8q; "+
			"it must be the JSON alone, unpacked, and not protobuf", body[:min(len(body), 32)])
	}
	var d dump
	err = json.Unmarshal(text[start:], &d)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		if syntax.Error() == "unexpected end of JSON input" {
			return nil, fmt.Errorf("it is cut short at %s", position(text, len(text)))
		}
		return nil, fmt.Errorf("%s: %w", position(text, start+int(syntax.Offset)-1), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("it is not a master's state: %s cannot be a JSON %s", mismatch.Field, mismatch.Value)
	} else if err != nil {
		return nil, fmt.Errorf("it is not a master's state: %.200s", err.Error())
	}
	return d.sample()
}

func readText(file fs.File) ([]byte, error) {
	tooLarge := fmt.Errorf("it is larger than %d MiB; the tasks are not needed, and jq can delete them", MaxDump>>20)
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > MaxDump {
		return nil, tooLarge
	}
	limited := &io.LimitedReader{R: file, N: MaxDump + 1} // A pipe has no size.
	text := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = text.ReadFrom(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	if limited.N == 0 {
		return nil, tooLarge
	}
	return text.Bytes(), err
}

func position(text []byte, offset int) string {
	before := text[:offset]
	return fmt.Sprintf("line %d, column %d",
		1+bytes.Count(before, []byte("\n")), offset-bytes.LastIndexByte(before, '\n'))
}

func (d *dump) sample() (*sample, error) {
	if d.GetState != nil {
		d.stateV1 = *d.GetState
	}
	const wanted = "save the master's /state, or its answer to GET_STATE"
	switch {
	case d.GetAgents != nil && d.GetFrameworks != nil:
		return d.stateV1.sample()
	case d.Slaves != nil && d.Frameworks != nil && d.Completed != nil:
		return d.stateV0.sample()
	case d.Type != "" && d.Type != "GET_STATE":
		return nil, fmt.Errorf("it is of type %.40q; %s", d.Type, wanted)
	case d.Slaves != nil && d.Frameworks != nil:
		return nil, errors.New("it has no completed_frameworks, like /state-summary, " +
			"which lacks roles and offers too; " + wanted)
	case d.Frameworks != nil, d.GetFrameworks != nil:
		return nil, errors.New("it lists no agents, like an agent's own state or /frameworks; " + wanted)
	}
	return nil, errors.New(`it has neither "frameworks" nor "get_frameworks"; ` + wanted)
}

// compareWithin finds the blind spots of a dump. It is of one moment, so the agents and the
// frameworks must agree on what is used and offered.
func (s *sample) compareWithin(takenOnAgents resources.Set) {
	var taken, usedByFrameworks, usedOnAgents resources.Set
	for _, f := range s.last().frameworks {
		usedByFrameworks = usedByFrameworks.Plus(usedInAllRoles(f))
		for _, o := range f.offers {
			taken = taken.Plus(quantities(o.resources))
		}
	}
	if s.hidden.possible = mayHaveAuthorizer(s.flags); !s.hidden.possible {
		return
	}
	s.hidden.taken = essentials(takenOnAgents.Beyond(taken.Plus(usedByFrameworks)))
	if s.hidden.checked {
		return
	}
	for _, a := range s.agents {
		usedOnAgents = usedOnAgents.Plus(a.used)
	}
	s.hidden.used = essentials(usedByFrameworks.Beyond(usedOnAgents))
	s.suspectBareAgents()
}

// dumpUnknowns lists what one reading cannot show.
func (e *exam) dumpUnknowns() []string {
	notes := []string{
		"Whether an offer is held or about to be answered, and offers that came and went. " +
			"A framework without an offer at this moment may get one at the next.",
		"Who suppresses, declines or filters, and offers that time out. Only the metrics show those.",
		"Quota, weights and maintenance, which are not part of the state. A quota can withhold any idle resource.",
	}
	if !e.hidden.checked {
		return append(notes, "The master's flags and region, and unreachable agents. Mesos's defaults are assumed.")
	}
	notes = append(notes, "A framework's own minimum for an offer, which /state leaves out.")
	if slices.ContainsFunc(e.agents, func(a *agent) bool { return a.total.Any(isReserved) }) {
		notes = append(notes, "Whether a task uses reserved or unreserved resources, "+
			"and whether a reservation is refined or shared. "+
			"/state gives only sums; a role is taken to use its reservations first.")
	}
	return notes
}
