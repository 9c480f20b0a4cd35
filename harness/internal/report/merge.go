package report

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/alessio/shellescape"
	"github.com/google/shlex"
)

// A part is the report of one shard.
type part struct {
	*Report
	folder       string
	index, count int
}

// Parts are all the shards of one run, in order.
type Parts []part

// LoadParts reads the reports in some folders. It fails unless they are the shards of one run, each once.
func LoadParts(folders []string) (Parts, error) {
	var parts Parts
	for _, folder := range folders {
		p, err := loadPart(folder)
		if err != nil {
			return nil, err
		}
		parts = append(parts, p)
		if err := parts[0].agreesWith(p); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(parts, func(a, b part) int { return a.index - b.index })
	return parts, parts.checkWhole()
}

func loadPart(folder string) (p part, err error) {
	p.folder = folder
	if p.Report, err = Load(folder); err != nil {
		return p, err
	}
	_, err = fmt.Sscanf(p.Shard+"\n", "%d/%d\n", &p.index, &p.count)
	switch {
	case p.Scope == nil && p.Problem != "":
		return p, fmt.Errorf("%s: %s", folder, p.Problem)
	case p.Scope == nil || err != nil || p.index < 1 || p.index > p.count:
		return p, fmt.Errorf("%s: not the report of a run with --shard", folder)
	}
	return p, nil
}

// A setting is something that all shards must share.
type setting struct {
	name  string
	value any
}

func (p part) settings() []setting {
	build := any(p.Target.Digests)
	if len(p.Target.Digests) == 0 {
		build = p.Target.Name
	}
	var ids []string
	for _, property := range p.Properties {
		ids = append(ids, property.ID+property.Lacks)
	}
	return []setting{
		{"the version of mesoscheck", p.Suite}, {"the number of shards", p.count}, {"--seed", p.Seed},
		{"the kind of target", p.Target.Kind},
		{"the target's version", p.Target.Version}, {"the target's build", build},
		{"the flags or environment of the daemons", p.Scope.Flags},
		{"--cases", p.Scope.Cases}, {"--duration", cmp.Or(p.Scope.Duration, "none")},
		{"--only", sorted(p.Scope.Only)}, {"--skip", sorted(p.Scope.Skip)},
		{"--require", sorted(p.Scope.Require)}, {"--strict", p.Strict},
		{"the known defects", p.Scope.Known}, {"the pinned cases", p.Scope.Pinned},
		{"the properties, or which are supported", ids},
	}
}

func sorted(globs []string) []string { return slices.Sorted(slices.Values(globs)) }

func (p part) agreesWith(other part) error {
	const longestShown = 300
	theirs := other.settings()
	for i, ours := range p.settings() {
		a, b := fmt.Sprint(ours.value), fmt.Sprint(theirs[i].value)
		if a == b {
			continue
		}
		values := fmt.Sprintf(": %s against %s", a, b)
		if _, opaque := ours.value.(Digest); opaque || len(a) > longestShown {
			values = ""
		}
		return fmt.Errorf("%s and %s are not shards of one run: they differ in %s%s",
			p.folder, other.folder, ours.name, values)
	}
	return nil
}

func (parts Parts) checkWhole() error {
	if len(parts) == 0 {
		return errors.New("there is nothing to merge")
	}
	for i, p := range parts[1:] {
		if p.index == parts[i].index {
			return fmt.Errorf("shard %s is given twice: %s and %s", p.Shard, parts[i].folder, p.folder)
		}
	}
	present := 0
	for present < len(parts) && parts[present].index == present+1 {
		present++
	}
	if count := parts[0].count; present < count {
		return fmt.Errorf("shard %d/%d is missing; only %d of the %d are given", present+1, count, len(parts), count)
	}
	return nil
}

// Merge returns the report of the whole run, and copies the files of its failures into a folder from [NewFolder].
func (parts Parts) Merge(out string) (*Report, error) {
	first := parts[0]
	r := &Report{
		Format: Format, Suite: first.Suite, Target: first.Target,
		Seed: first.Seed, Strict: first.Strict, Scope: first.Scope,
		Properties: slices.Clone(first.Properties), Failures: []Failure{},
		Retried: map[string]int{}, Coverage: Coverage{},
	}
	for i := range r.Properties {
		r.Properties[i].Exercised = 0
	}
	for _, p := range parts {
		r.addCounts(p)
	}
	for i, f := range parts.joinFailures(r.Fixed) {
		if err := f.move(out, path.Join("failures", strconv.Itoa(i+1))); err != nil {
			return nil, fmt.Errorf("%s: the files of the failure of %s: %w", f.folder, f.Property, err)
		}
		r.Failures = append(r.Failures, f.Failure)
	}
	r.Decide()
	return r, nil
}

// AddSteps adds what another shard says of its steps and plays, which its histories alone do not tell.
func (r *Report) AddSteps(shard *Report) {
	r.Steps += shard.Steps
	r.Skipped += shard.Skipped
	r.Judged += shard.Judged
	r.Departures = append(r.Departures, shard.Departures...)
	for cause, n := range shard.Hidden {
		r.Hide(cause, n)
	}
	for reason, n := range shard.Retried {
		r.Retried[reason] += n
	}
}

func (r *Report) addCounts(p part) {
	r.AddSteps(p.Report)
	r.Cases += p.Cases
	r.Seconds = max(r.Seconds, p.Seconds)
	r.Covered.Join(p.Covered)
	r.Coverage.Merge(p.Coverage)
	r.Fixed = slices.Compact(sorted(append(r.Fixed, p.Fixed...)))
	for i, property := range p.Properties {
		r.Properties[i].Exercised += property.Exercised
	}
	if p.Problem != "" {
		r.Problem = cmp.Or(r.Problem, fmt.Sprintf("shard %s: %s", p.Shard, p.Problem))
	}
}

// A filedFailure is a failure with the folder of its report.
type filedFailure struct {
	Failure
	folder string
}

// joinFailures keeps the shortest case of each group.
// A defect that one shard found fixed excuses nothing in the others.
func (parts Parts) joinFailures(fixed []string) []filedFailure {
	var joined []filedFailure
	places := map[Group]int{}
	for _, p := range parts {
		for _, f := range p.Failures {
			if slices.Contains(fixed, f.Known) {
				f.Name(nil)
			}
			i, seen := places[f.Group()]
			if !seen {
				places[f.Group()], joined = len(joined), append(joined, filedFailure{f, p.folder})
				continue
			}
			total := joined[i].Seen + f.Seen
			if f.Steps < joined[i].Steps {
				joined[i] = filedFailure{f, p.folder}
			}
			joined[i].Seen = total
		}
	}
	return joined
}

// move copies the failure's files to a place below out, and points the failure and its replay command at them.
func (f *filedFailure) move(out, place string) error {
	from := path.Dir(f.History)
	if path.Dir(from) != "failures" || path.Dir(f.Case) != from {
		return errors.New("they do not lie in one folder below failures")
	}
	root, err := os.OpenRoot(f.folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range []string{f.Case, f.History} {
		if _, err := root.Stat(name); err != nil {
			return err
		}
	}
	// Without its ReadLink method, the file system has CopyFS refuse a link, which could lead anywhere.
	files, err := fs.Sub(root.FS(), from)
	if err = errors.Join(err, os.CopyFS(filepath.Join(out, place), struct{ fs.FS }{files})); err != nil {
		return err
	}
	f.Case, f.History = place+strings.TrimPrefix(f.Case, from), place+strings.TrimPrefix(f.History, from)
	const caseArgument = 2 // after "mesoscheck replay"
	if words, err := shlex.Split(f.Replay); err == nil && len(words) > caseArgument {
		words[caseArgument] = filepath.Join(out, f.Case)
		f.Replay = shellescape.QuoteCommand(words)
	}
	return nil
}
