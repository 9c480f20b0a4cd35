package certify

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/internal/yamlfile"
	"github.com/mesoscheck/mesoscheck/properties"
)

var freeze = flag.Bool("freeze", false, "keep the current plan below released, once a release has been made with it")

// freeze writes all that a plan claims into a folder, for [readReleased].
func (p *plan) freeze(folder string) error {
	f := planFile{
		Format: 1, Fingerprint: p.fingerprint(), Features: p.features,
		Fixed: p.fixed, Fresh: p.fresh, Rounds: p.rounds, BatchSize: p.batchSize, BatchSizes: p.batchSizes,
	}
	for _, property := range p.properties {
		claim := releasedClaim{
			ID: property.ID, Source: "documented", Minimum: p.minimumOf(property),
			Needs: property.Needs, Benign: property.Benign, Kinds: property.Kinds,
		}
		for key, source := range sources {
			if source == property.Source {
				claim.Source = key
			}
		}
		f.Properties = append(f.Properties, claim)
	}
	for _, c := range p.pinned {
		needs := c.Without(func(s cases.Step) bool { return s.Optional }).Needs()
		slices.Sort(needs)
		f.Pinned = append(f.Pinned, releasedCase{c.Name, c.Checks, slices.Compact(needs)})
	}
	text, err := yamlfile.Encode(f)
	defects, defectsErr := known.YAML(nil, p.defects)
	if err = errors.Join(err, defectsErr, os.Mkdir(folder, 0o777)); err != nil {
		return err
	}
	return errors.Join(report.WriteFile(folder, "plan.yaml", text), report.WriteFile(folder, "known.yaml", defects))
}

func TestFreeze(t *testing.T) {
	if p := current(); *freeze {
		must(t, p.freeze(fmt.Sprint("released/", p.version)))
	}
	p, frozen := small(), filepath.Join(t.TempDir(), "plan")
	r, bundle := certifyOn(t.Context(), t, p, rescindsAll, Options{})
	disguise(t, p, r, bundle)
	must(t, p.freeze(frozen))
	released, err := readReleased(p.version, os.DirFS(frozen),
		rejectOffers("offers.novel", "wrong")(properties.Catalogue()))
	must(t, err)
	v, err := released.verify(bundle)
	must(t, err)
	if v.Certificate.Counts.Inherited != 1 || len(v.Besides) != 1 || v.Besides[0].Property != "offers.novel" {
		t.Errorf("got %+v, and besides %+v", v.Certificate.Counts, v.Besides)
	}
}
