package properties_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/properties"
)

var update = flag.Bool("update", false, "rewrite docs/properties.md and testdata/recordings.txt")

func TestTheCatalogueIsWellFormed(t *testing.T) {
	var ids []string
	for _, p := range properties.Catalogue() {
		named := regexp.MustCompile(`^[a-z]+\.[a-z-]+$`).MatchString(p.ID) && !slices.Contains(ids, p.ID)
		if !named || len(p.Kinds) == 0 || !strings.HasSuffix(p.Guarantee, ".") || p.Source == "" {
			t.Errorf("%s needs an id of its own, a guarantee, a source and kinds", p.ID)
		}
		ids = append(ids, p.ID)
	}
	for _, c := range cases.Pinned() {
		unknown := func(id string) bool { return !slices.Contains(ids, id) }
		if len(c.Checks) == 0 || slices.ContainsFunc(c.Checks, unknown) {
			t.Errorf("the pinned case %s must check properties of the catalogue, and checks %v", c.Name, c.Checks)
		}
	}
}

func TestEveryKnownDefectIsInTheFindings(t *testing.T) {
	findings, err := os.ReadFile("../docs/findings.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range known.Apache() {
		name := d.ID
		if d.Ticket != "" {
			name += " (" + d.Ticket + ")"
		}
		start, versions := regexp.QuoteMeta("| "+name+" |"), regexp.QuoteMeta("| "+d.Versions()+" |")
		if !regexp.MustCompile("(?m)^" + start + ".*" + versions + ".*`" + d.Case + "`").Match(findings) {
			t.Errorf("docs/findings.md has no row for %s with its versions (%s) and its case %s",
				name, d.Versions(), d.Case)
		}
	}
}

const introduction = `# Properties

<!-- Made from the catalogue by: go test ./properties -run TestTheDocumentIsCurrent -update -->

There are %d. A **required** property is promised by the text of Mesos named as its source, or is
a requirement of this suite. An *advisory* one is what Apache Mesos does but nowhere promises; it fails
a run only with ` + "`--strict`" + `. A target without a needed feature gets ` + "`unsupported`" + `;
[flags can take features away](targets.md#what-flags-do-to-the-verdict).
A history that lacks what a property [assumes](architecture.md#histories) is not judged by it.
` + "`mesoscheck explain ID`" + ` adds a property's pinned cases, known defects and seeded faults.
`

func TestTheDocumentIsCurrent(t *testing.T) {
	const path = "../docs/properties.md"
	catalogue := properties.Catalogue()
	slices.SortFunc(catalogue, func(a, b properties.Property) int { return strings.Compare(a.ID, b.ID) })
	var want strings.Builder
	fmt.Fprintf(&want, introduction, len(catalogue))
	for i, p := range catalogue {
		if i == 0 || p.Topic() != catalogue[i-1].Topic() {
			fmt.Fprintf(&want, "\n## %s\n\n", p.Topic())
			want.WriteString("| Property | Guarantee | Level | Source | Needs | Assumes |\n|---|---|---|---|---|---|\n")
		}
		fmt.Fprintf(&want, "| `%s` | %s | %s | %s | %s | %v |\n",
			p.ID, p.Guarantee, p.Level(), p.Source, strings.Trim(fmt.Sprint(p.Needs), "[]"), p.Assumes)
	}
	if *update {
		if err := os.WriteFile(path, []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want.String() {
		t.Errorf("%s is out of date (%v); run this test with -update", path, err)
	}
}
