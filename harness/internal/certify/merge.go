package certify

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
)

// A part is the verified bundle of one shard.
type part struct {
	*report.Report
	folder string
	shard  runner.Shard
}

// Merge verifies the bundles of a certification's shards, and joins them into a whole one in a folder
// from report.NewFolder. It refuses a missing, repeated or mismatched part, and then takes back what it wrote.
func Merge(folders []string, out string) (*report.Report, error) {
	if len(folders) == 0 {
		return current().merge(nil, out)
	}
	p, err := planOf(folders[0])
	if err != nil {
		return nil, errors.Join(err, abandon(out))
	}
	return p.merge(folders, out)
}

func (p *plan) merge(folders []string, out string) (r *report.Report, err error) {
	defer func() {
		if err != nil {
			err = errors.Join(err, abandon(out))
		}
	}()
	parts, err := p.loadParts(folders)
	if err != nil {
		return nil, err
	}
	first := parts[0].Certificate
	r = p.blankReport(first.Lacks)
	r.Target, r.Seed = parts[0].Target, parts[0].Seed
	r.Certificate = &report.Certificate{
		Plan: first.Plan, Fingerprint: first.Fingerprint, Product: first.Product,
		Flags: first.Flags, Lacks: first.Lacks, Batches: p.firstBatches(r.Seed),
	}
	for _, part := range parts {
		if err := join(r, part, out); err != nil {
			return nil, fmt.Errorf("%s: %w", part.folder, err)
		}
	}
	return r, p.seal(r, out)
}

// loadParts returns every shard once, in order.
func (p *plan) loadParts(folders []string) ([]part, error) {
	var parts []part
	for _, folder := range folders {
		r, err := p.verifyPart(folder)
		if errors.Is(err, ErrUnsupported) {
			err = fmt.Errorf("%s: %w", folder, err)
		}
		if err != nil {
			return nil, err
		}
		one := part{Report: r.Report, folder: folder}
		if one.shard.Set(r.Shard) != nil {
			return nil, fmt.Errorf("%s is a whole certification, not a shard", folder)
		}
		for _, other := range parts {
			if what := mismatch(one, other); what != "" {
				return nil, fmt.Errorf("%s and %s differ in %s", other.folder, folder, what)
			} else if one.shard == other.shard {
				return nil, fmt.Errorf("%s and %s are both shard %v", other.folder, folder, one.shard)
			}
		}
		parts = append(parts, one)
	}
	if len(parts) == 0 {
		return nil, errors.New("there is nothing to merge")
	}
	slices.SortFunc(parts, func(a, b part) int { return a.shard.Index - b.shard.Index })
	for i := range parts[0].shard.Count {
		if i == len(parts) || parts[i].shard.Index != i+1 {
			return nil, fmt.Errorf("shard %d/%d is missing", i+1, parts[0].shard.Count)
		}
	}
	return parts, nil
}

func mismatch(a, b part) string {
	// The target's own name is left out: one build may lie at another path on each machine.
	options := func(p part) []string { return p.Certificate.Flags[min(2, len(p.Certificate.Flags)):] }
	switch s, t := a.Target, b.Target; {
	case a.shard.Count != b.shard.Count:
		return "their number of shards"
	case a.Seed != b.Seed:
		return "their seed"
	case s.Kind != t.Kind || s.Version != t.Version || s.Simulator != t.Simulator || s.Simulator && s.Name != t.Name ||
		!slices.Equal(slices.Sorted(maps.Values(s.Digests)), slices.Sorted(maps.Values(t.Digests))):
		return "their target"
	case !slices.Equal(options(a), options(b)) || !slices.Equal(a.Certificate.Lacks, b.Certificate.Lacks):
		return "their flags"
	case a.Certificate.Product != b.Certificate.Product:
		return "their product"
	case a.Suite != b.Suite:
		return "the version of mesoscheck"
	}
	return ""
}

// join copies a part's evidence, and adds to a report what cannot be worked out from histories.
func join(r *report.Report, p part, out string) error {
	c := r.Certificate
	c.Date, c.Commands = max(c.Date, p.Certificate.Date), append(c.Commands, p.Certificate.Commands...)
	c.Batches = append(c.Batches,
		slices.DeleteFunc(p.Certificate.Batches, func(b report.Batch) bool { return b.Topic == "" })...)
	r.AddSteps(p.Report)
	r.AddExercises(exercisesOf(p.Report))
	r.Seconds += p.Seconds
	r.Problem, r.Fixed = cmp.Or(r.Problem, p.Problem), append(r.Fixed, p.Fixed...)
	for _, f := range p.Failures {
		from, to := path.Dir(f.History), path.Join("failures", strconv.Itoa(len(r.Failures)+1))
		if from == historyFolder || r.Failures.Of(f.Group()) != nil {
			continue // the assessment counts it again
		}
		if err := os.CopyFS(filepath.Join(out, to), os.DirFS(filepath.Join(p.folder, from))); err != nil {
			return err
		}
		f.Case, f.History = path.Join(to, path.Base(f.Case)), path.Join(to, path.Base(f.History))
		r.Failures = append(r.Failures, f)
	}
	return os.CopyFS(filepath.Join(out, historyFolder), os.DirFS(filepath.Join(p.folder, historyFolder)))
}
