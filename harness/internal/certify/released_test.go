package certify

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// Commit 62f0fde, the release of plan 1, made these shards with the seed 4711.
const (
	simulatedShard = "testdata/plan1-shard.zip"       // 28/40 on sim:schedule-rescinds-all
	mesosShard     = "testdata/plan1-mesos-shard.zip" // 16/16 on Mesos 1.11.0, with a crash and two other failures
)

func unzip(t *testing.T, name string) forgery {
	archive, err := zip.OpenReader(name)
	must(t, err)
	defer archive.Close()
	f := forgery{t, t.TempDir()}
	must(t, os.CopyFS(f.folder, archive))
	return f
}

func (f forgery) verifyPart() (*Verified, error) {
	p, err := planOf(f.folder)
	must(f.T, err)
	return p.verifyPart(f.folder)
}

func verifyPlan1After(t *testing.T, change func(forgery)) (*Verified, error) {
	f := unzip(t, simulatedShard)
	change(f)
	return f.verifyPart()
}

func TestABundleOfPlan1Verifies(t *testing.T) {
	v, err := verifyPlan1After(t, func(forgery) {})
	must(t, err)
	if v.Cases != 10 || topic(v.Report, "maintenance").Verdict != report.NotConformant || len(v.Caveats) != 1 {
		t.Errorf("got %d cases, %+v and the caveats %q", v.Cases, v.Certificate, v.Caveats)
	}
}

func TestLiesInABundleOfPlan1AreNoticed(t *testing.T) {
	forged := map[string]func(forgery){
		"no whole history of case-4711-68": func(f forgery) {
			f.remove("histories/operator-4711-68.jsonl.gz")
			f.resum()
		},
		".properties[0].status": func(f forgery) {
			f.editReport(func(r *report.Report) { r.Properties[0].Status = report.Known })
		},
	}
	for _, name := range []string{"report.html", "summary.md"} {
		forged[name+" is not what"] = func(f forgery) {
			f.rewrite(name, strings.NewReplacer("not conformant", "conformant").Replace)
			f.resum()
		}
	}
	forged["junit.xml is not what"] = func(f forgery) {
		f.rewrite("junit.xml", strings.NewReplacer("<failure", "<skipped", "</failure", "</skipped").Replace)
		f.resum()
	}
	for cause, change := range lies {
		// Counts are not held to, and this shard has no further batches.
		if cause != ".properties[0].exercised" && cause != "further cases for the topic quota" {
			forged[cause] = change
		}
	}
	for cause, change := range forged {
		_, err := verifyPlan1After(t, change)
		wantError(t, err, true, cause)
	}
}

func TestAFalseAlarmOfPlan1StaysListed(t *testing.T) {
	// With no RESCIND in it, the history shows nothing against the property that the report says is broken.
	withoutRescinds := func(h history.History) history.History {
		for i := range h {
			if h[i].Event.GetRescind() != nil {
				return append(h[:i], h[len(h)-1])
			}
		}
		return h
	}
	v, err := verifyPlan1After(t, func(f forgery) {
		editHistory(t, f.path("failures/1/history.jsonl"), withoutRescinds)
		f.resum()
	})
	must(t, err)
	if len(v.Failures) != 1 || len(v.Caveats) != 2 || !strings.Contains(v.Caveats[1], "maintenance.rescind-scoped") {
		t.Errorf("got %d failures, and the caveats %q", len(v.Failures), v.Caveats)
	}
}

func TestABundleOfPlan1FromMesosVerifies(t *testing.T) {
	v, err := unzip(t, mesosShard).verifyPart()
	if err != nil {
		t.Fatalf("%v\nIf a check has changed on purpose, list it under 'changed' in released/*/plan.yaml.", err)
	}
	if v.Cases != 26 || v.Certificate.Verdict != report.NotConformant || v.Certificate.Counts.Inherited != 3 {
		t.Errorf("got %d cases and %+v", v.Cases, v.Certificate)
	}
}

// A future is a change to the catalogue.
type future func([]properties.Property) []properties.Property

// rejectOffers makes a check fail at the first offer, which comes before all that a shard's report lists.
func rejectOffers(id, kind string) future {
	return func(catalogue []properties.Property) []properties.Property {
		i := slices.IndexFunc(catalogue, func(p properties.Property) bool { return p.ID == id })
		if i < 0 {
			i, catalogue = 0, slices.Insert(catalogue, 0, properties.Property{ID: id, Source: properties.Suite})
		}
		catalogue[i].Check = func(c *properties.Checker) {
			for _, o := range c.Offers {
				c.Require(false, o.At, kind, "%v is wrong", o)
			}
		}
		return catalogue
	}
}

func without(id string) future {
	return func(catalogue []properties.Property) []properties.Property {
		return slices.DeleteFunc(catalogue, func(p properties.Property) bool { return p.ID == id })
	}
}

func editEach(edit func(*properties.Property)) future {
	return func(catalogue []properties.Property) []properties.Property {
		for i := range catalogue {
			edit(&catalogue[i])
		}
		return catalogue
	}
}

func plan1In(t *testing.T, later future, changed ...string) *plan {
	p, err := readReleased(1, os.DirFS("released/1"), later(properties.Catalogue()))
	must(t, err)
	p.release.Changed = append(p.release.Changed, changed...)
	return p
}

// hiding returns the shard from Mesos with the failure of a property left out of its report.
func hiding(t *testing.T, id string) forgery {
	f := unzip(t, mesosShard)
	f.editReport(func(r *report.Report) {
		r.Failures = slices.DeleteFunc(r.Failures, func(failure report.Failure) bool { return failure.Property == id })
	})
	return f
}

func TestAHiddenCrashOfPlan1IsNoticed(t *testing.T) {
	_, err := hiding(t, "cluster.survives").verifyPart()
	wantError(t, err, true, "breaks cluster.survives, which the report does not list")
}

func TestABundleOfPlan1OutlivesChangesToTheCatalogue(t *testing.T) {
	honest, forged := unzip(t, mesosShard), hiding(t, "offers.conserved")
	for name, test := range map[string]struct {
		later   future
		changed []string
		says    string
	}{
		"a new property": {
			later: rejectOffers("offers.novel", "wrong"),
			says:  "no part of the verdict of plan 1:\n  offers.novel (wrong), new; seen in 26 of the histories",
		},
		"a new kind": {
			later: rejectOffers("offers.well-formed", "no-attributes"),
			says:  "offers.well-formed (no-attributes), new; seen in 26",
		},
		"a stricter check of an old kind": {
			later:   rejectOffers("offers.well-formed", "wrong-agent"),
			changed: []string{"offers.well-formed"},
			says:    "offers.well-formed (wrong-agent), new; seen in 26",
		},
		"a property is gone": {
			later: without("offers.unique-ids"),
			says:  "The check of offers.unique-ids has changed since, and counts 0 of",
		},
		"sources, needs and wording change": {
			later: editEach(func(p *properties.Property) {
				p.Source, p.Needs, p.Guarantee = properties.Observed, []history.Feature{history.ZooKeeper}, "Supported."
			}),
		},
		"no violation stops the judge": {later: editEach(func(p *properties.Property) { p.Benign = true })},
	} {
		t.Run(name, func(t *testing.T) {
			p := plan1In(t, test.later, test.changed...)
			claimed, err := report.Load(honest.folder)
			must(t, err)
			v, err := p.verifyPart(honest.folder)
			must(t, err)
			var got, want strings.Builder
			v.WriteText(&got)
			WriteText(&want, claimed)
			if !strings.HasPrefix(got.String(), want.String()) || !strings.Contains(got.String(), test.says) {
				t.Errorf("got:\n%s\nwant the bundle's own verdicts, and then %q", &got, test.says)
			}

			// No such change lets a forger hide a failure that comes after what is new.
			_, err = p.verifyPart(forged.folder)
			wantError(t, err, true, "breaks offers.conserved, which the report does not list")
		})
	}
}

func TestAnOldKindOfViolationCountsUnlessItsCheckIsListedAsChanged(t *testing.T) {
	p := plan1In(t, rejectOffers("offers.well-formed", "wrong-agent"))
	_, err := p.verifyPart(unzip(t, mesosShard).folder)
	wantError(t, err, true, "breaks offers.well-formed, which the report does not list")
}

func TestAMinimumOfPlan1CannotBeClaimedWithoutItsExercises(t *testing.T) {
	f := unzip(t, mesosShard)
	f.editReport(func(r *report.Report) {
		p := r.Property("http.heartbeats")
		p.Exercised, p.Status = p.Minimum, report.Pass
	})
	_, err := f.verifyPart()
	wantError(t, err, true, `but the histories give "unexercised"`)
}

func TestTheReportAndTheDefectsOfPlan1OpenWhole(t *testing.T) {
	f := unzip(t, mesosShard)
	r, err := report.Load(f.folder)
	must(t, err)
	saved, err := os.ReadFile(f.path(report.FileName))
	must(t, err)
	var want any
	must(t, json.Unmarshal(saved, &want))
	if lost := difference("", want, plain(r)); lost != "" {
		t.Error(lost)
	}

	saved, err = os.ReadFile("released/1/known.yaml")
	must(t, err)
	defects, err := known.ParseWithoutCases("known.yaml", saved)
	must(t, err)
	written, err := known.YAML(nil, defects)
	must(t, err)
	var was, is struct{ Defects []map[string]any }
	must(t, errors.Join(yaml.Unmarshal(saved, &was), yaml.Unmarshal(written, &is)))
	for i, d := range was.Defects {
		for key, value := range d {
			// A single version is written back as a list of one.
			got := is.Defects[i][key]
			if fmt.Sprint(got) != fmt.Sprint(value) && fmt.Sprint(got) != fmt.Sprint([]any{value}) {
				t.Errorf("%s: %s was %v, and is %v", d["id"], key, value, got)
			}
		}
	}
}
