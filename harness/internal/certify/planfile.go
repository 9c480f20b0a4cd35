package certify

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/internal/yamlfile"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// planFiles holds the sizes of the plan that is played, and below released/N all that plan N claimed.
//
//go:embed plan.yaml released
var planFiles embed.FS

// A planFile is a plan as data.
type planFile struct {
	Format     int            `yaml:"format"`
	Fixed      int            `yaml:"fixed"`
	Fresh      int            `yaml:"fresh"`
	Rounds     int            `yaml:"rounds"`
	BatchSize  int            `yaml:"batch_size"`
	BatchSizes map[string]int `yaml:"batch_sizes,flow"`
	Minimum    int            `yaml:"minimum,omitempty"`
	Minimums   map[string]int `yaml:"minimums,omitempty"`

	// Only a released plan has the rest.
	Fingerprint string            `yaml:"fingerprint"`
	Changed     []string          `yaml:"changed"` // the properties that today's release checks differently
	Features    []history.Feature `yaml:"features,flow"`
	Properties  []releasedClaim   `yaml:"properties"`
	Pinned      []releasedCase    `yaml:"pinned"`
}

// A releasedClaim is a property as a released plan knew it.
type releasedClaim struct {
	ID      string            `yaml:"id"`
	Source  string            `yaml:"source"` // a key of sources
	Minimum int               `yaml:"minimum"`
	Needs   []history.Feature `yaml:"needs,omitempty,flow"`
	Benign  bool              `yaml:"benign,omitempty"`
	Kinds   []string          `yaml:"kinds,flow"` // globs for the kinds of violation that it could find
}

// A releasedCase is a pinned case of a released plan, without its steps.
type releasedCase struct {
	Name   string   `yaml:"name"`
	Checks []string `yaml:"checks,flow"`
	Needs  []string `yaml:"needs,omitempty,flow"`
}

var sources = map[string]string{
	"documented": "a text of Mesos's",
	"suite":      properties.Suite,
	"observed":   properties.Observed,
}

func readPlan(folder fs.FS) (*plan, *planFile, error) {
	text, err := fs.ReadFile(folder, "plan.yaml")
	if err != nil {
		return nil, nil, err
	}
	f := &planFile{Minimums: map[string]int{}}
	_, err = yamlfile.Decode("plan.yaml", text, 1, f)
	return &plan{
		fixed: f.Fixed, fresh: f.Fresh, rounds: f.Rounds, batchSize: f.BatchSize, batchSizes: f.BatchSizes,
		minimum: f.Minimum, minimums: f.Minimums,
	}, f, err
}

// current returns the plan that this release plays. Its version follows that of the last released one.
func current() *plan {
	p, _, err := readPlan(planFiles)
	released, listErr := planFiles.ReadDir("released")
	if err = errors.Join(err, listErr); err != nil {
		panic(err) // the files are built in, and tests read them
	}
	p.version = len(released) + 1
	p.properties, p.pinned = properties.Catalogue(), cases.Pinned()
	p.defects, p.features = known.Apache(), history.AllFeatures()
	return p
}

// planOf returns the plan that a bundle claims to follow.
// Whatever is wrong with the bundle is found when that plan opens it.
func planOf(folder string) (*plan, error) {
	p := current()
	if version := claimedPlan(folder); version >= 1 && version < p.version {
		files, err := fs.Sub(planFiles, fmt.Sprint("released/", version))
		if err != nil {
			return nil, err
		}
		return readReleased(version, files, p.properties)
	}
	return p, nil
}

// claimedPlan is the version of the plan in a bundle's report, or 0 if that cannot be read safely.
func claimedPlan(folder string) int {
	if _, err := listFiles(folder); err != nil {
		return 0
	}
	r, err := report.Load(folder)
	if err != nil || r.Certificate == nil {
		return 0
	}
	return r.Certificate.Plan
}

// readReleased reads the folder of a released plan. Of today's catalogue it takes only the checks.
func readReleased(version int, folder fs.FS, catalogue []properties.Property) (*plan, error) {
	p, f, err := readPlan(folder)
	if err != nil {
		return nil, err
	}
	defects, err := fs.ReadFile(folder, "known.yaml")
	if err != nil {
		return nil, err
	}
	p.version, p.features = version, f.Features
	p.release = &release{planFile: f, catalogue: catalogue, defectsToday: known.Apache()}
	for _, claim := range f.Properties {
		claimed := properties.Property{ID: claim.ID, Source: sources[claim.Source], Needs: claim.Needs}
		p.properties, p.minimums[claim.ID] = append(p.properties, claimed), claim.Minimum
		i := slices.IndexFunc(catalogue, func(today properties.Property) bool { return today.ID == claim.ID })
		if i < 0 {
			f.Changed = append(f.Changed, claim.ID)
			continue
		}
		check := catalogue[i]
		check.Benign = true // where judging stops is decided by the claims: see [release.narrow]
		p.release.checks = append(p.release.checks, check)
	}
	for _, c := range f.Pinned {
		p.pinned = append(p.pinned, cases.Case{Name: c.Name, Checks: c.Checks})
	}
	p.defects, err = known.ParseWithoutCases("known.yaml", defects)
	return p, err
}
