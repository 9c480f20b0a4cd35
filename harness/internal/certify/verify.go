package certify

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/mesoscheck/mesoscheck/harness/internal/render"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

// Verified is the report of a bundle that has passed verification, whatever its verdict.
type Verified struct {
	*report.Report
	// Caveats say what could not be checked, since an earlier release made the bundle.
	Caveats []string
	// Besides is what today's checks find in such a bundle beyond its own failures. It changes no verdict.
	Besides report.Failures
}

// Verify checks that a bundle is whole and unchanged, that it holds all of its plan,
// and that its histories lead to its verdicts. See also [ErrUnsupported].
func Verify(folder string) (*Verified, error) {
	p, err := planOf(folder)
	if err != nil {
		return nil, err
	}
	return p.verify(folder)
}

func (p *plan) verify(folder string) (*Verified, error) {
	v, err := p.verifyPart(folder)
	if err == nil && v.Shard != "" {
		return nil, unsupported("it is only shard %s of the plan; join the shards with mesoscheck merge", v.Shard)
	}
	return v, err
}

// verifyPart is verify, but also takes one shard.
func (p *plan) verifyPart(folder string) (*Verified, error) {
	claimed, files, err := p.open(folder)
	if err != nil {
		return nil, err
	}
	derived, err := report.Load(folder)
	if err != nil {
		return nil, err
	}
	a, err := p.assess(derived, folder, files)
	switch {
	case err != nil:
		return nil, err
	case len(a.unlisted) > 0:
		f := a.unlisted[0]
		const unlisted = "%s breaks %s, which the report does not list: %s%s"
		return nil, unsupported(unlisted, f.History, f.Property, f.Detail, useItsVersion(claimed))
	case a.unfinished != "":
		return nil, unsupported("%s", a.unfinished)
	}
	if difference := p.compareReports(claimed, derived, a); difference != "" {
		return nil, unsupported("%s", difference)
	}
	if p.release == nil {
		return &Verified{Report: derived}, p.checkRendered(derived, folder)
	}
	const released = "Plan %d is of an earlier release. " +
		"Its verdicts were checked, but not the steps of its cases, its counts or its wording."
	caveats := slices.Insert(a.caveats, 0, fmt.Sprintf(released, p.version))
	return &Verified{derived, caveats, a.besides}, p.checkRendered(claimed, folder)
}

// open reads a bundle's report, once its files are known to be safe to read, and checks the checksums.
func (p *plan) open(folder string) (*report.Report, []string, error) {
	files, err := listFiles(folder)
	if err != nil {
		return nil, nil, err
	}
	sums, err := readChecksums(folder)
	if err != nil {
		return nil, nil, err
	}
	r, err := report.Load(folder)
	if err != nil {
		return nil, nil, err
	}
	const mostFailures = 1000
	switch c := r.Certificate; {
	case c == nil:
		return nil, nil, fmt.Errorf("%s: not a bundle: its report does not come from mesoscheck certify", folder)
	case len(r.Failures) > mostFailures:
		return nil, nil, fmt.Errorf("%s: a bundle may list at most %d failures", folder, mostFailures)
	case c.Plan > p.version:
		return nil, nil, fmt.Errorf("%s: plan %d is newer than this mesoscheck knows (%d); upgrade mesoscheck",
			folder, c.Plan, p.version)
	case c.Plan != p.version || c.Fingerprint != p.fingerprint():
		return nil, nil, fmt.Errorf("%s: it follows plan %d (%.40s), and this mesoscheck has plan %d (%s); "+
			"use the version that made it, %.80q",
			folder, c.Plan, c.Fingerprint, p.version, p.fingerprint(), r.Suite)
	}
	return r, files, checkChecksums(folder, files, sums)
}

// compareReports names the first difference between what a report says and what its histories show, or returns "".
func (p *plan) compareReports(claimed, derived *report.Report, a *assessment) string {
	const says = "%s says that %s is %q, but the histories show that it is %q%s"
	for i, t := range derived.Certificate.Topics {
		topics := claimed.Certificate.Topics
		if i < len(topics) && topics[i].Topic == t.Topic && topics[i].Verdict != t.Verdict {
			return fmt.Sprintf(says, report.FileName, "the topic "+t.Topic,
				topics[i].Verdict, t.Verdict, because(t.Reasons))
		}
	}
	if was, is := claimed.Certificate.Verdict, derived.Certificate.Verdict; was != is {
		return fmt.Sprintf(says, report.FileName, "the target", was, is, because(derived.Certificate.Gaps))
	}
	if p.release != nil {
		return difference("", plain(verdictsOf(claimed)), plain(verdictsOf(derived)))
	}
	for _, id := range slices.Sorted(maps.Keys(a.doubts)) {
		if was, is := claimed.Property(id), derived.Property(id); was == nil || *was != *is {
			return id + ": " + a.doubts[id]
		}
	}
	return difference("", plain(claimed), plain(derived))
}

func because(reasons []string) string {
	if len(reasons) == 0 {
		return ""
	}
	return ": " + some(reasons)
}

// plain returns a report as the maps and lists of its JSON.
func plain(r *report.Report) (value any) {
	text, _ := json.Marshal(r) // it was read from JSON
	_ = json.Unmarshal(text, &value)
	return value
}

func difference(at string, claimed, derived any) string {
	was, is := members(claimed), members(derived)
	if was == nil || is == nil {
		if fmt.Sprintf("%#v", claimed) == fmt.Sprintf("%#v", derived) {
			return ""
		}
		return fmt.Sprintf("%s has %s at %s, but the histories give %s",
			report.FileName, brief(claimed), at, brief(derived))
	}
	both := maps.Clone(was)
	maps.Copy(both, is)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		if found := difference(at+key, was[key], is[key]); found != "" {
			return found
		}
	}
	return ""
}

// members returns the parts of an object or a list by their paths, or nil for any other value.
func members(value any) map[string]any {
	parts := map[string]any{}
	switch value := value.(type) {
	case map[string]any:
		for key, part := range value {
			parts["."+key] = part
		}
	case []any:
		for i, part := range value {
			parts[fmt.Sprintf("[%d]", i)] = part
		}
	default:
		return nil
	}
	return parts
}

func brief(value any) string {
	text, _ := json.Marshal(value)
	return fmt.Sprintf("%.120s", text)
}

// checkRendered requires that the files which people read say what the report does.
func (p *plan) checkRendered(r *report.Report, folder string) error {
	files, err := render.Files(r, folder)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		saved, err := os.ReadFile(filepath.Join(folder, name))
		same := bytes.Equal
		if p.release != nil && name != render.BadgeFile {
			same = sameVerdicts
		}
		if err == nil && same(saved, files[name]) {
			continue
		}
		return unsupported("%s is not what %s and the histories render to%s", name, report.FileName, useItsVersion(r))
	}
	return nil
}

// useItsVersion ends a refusal that a difference between two versions of mesoscheck could also explain.
func useItsVersion(r *report.Report) string {
	if r.Suite == report.SuiteVersion() {
		return ""
	}
	return fmt.Sprintf("; if it was not edited, use the version of mesoscheck that made it, %.80q", r.Suite)
}
