package render_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/render"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

const (
	hostileName    = "</text></svg><script>document.title='x'</script>]]>|**a**`[l](http://e.test)&amp;"
	hostileMessage = `</pre><img src="http://e.test/i" onerror="alert(1)"><!-- ![i](http://e.test)`
)

var (
	subscribe = cases.Step{Do: cases.Subscribe, Framework: "f"}
	launch    = cases.Step{Do: cases.Accept, Ops: []cases.Op{{Do: cases.Launch, Resources: "cpus:1;mem:128"}}}
	schedule  = cases.Step{Do: cases.Schedule, Agents: []string{"agent-0"}}
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// play records some steps on the simulator with a seeded bug.
func play(t *testing.T, fault string, steps ...cases.Step) history.History {
	target, err := cluster.Open(t.Context(), "sim:"+fault, cluster.Options{})
	must(t, err)
	defer target.Close()
	lab := runner.NewLab(target, runner.LabOptions{})
	defer lab.Close()
	o, err := lab.Play(t.Context(), cases.Case{Name: "example", Steps: steps}, runner.PlayOptions{})
	must(t, err)
	return o.Model.History
}

// judge returns the report on a history that has a failure, and its folder.
func judge(t *testing.T, h history.History) (*report.Report, string) {
	file, out := filepath.Join(t.TempDir(), "history.jsonl"), t.TempDir()
	must(t, h.Save(file))
	r, err := runner.JudgeFiles([]string{file}, runner.Choice{}, nil, false, out)
	must(t, err)
	if len(r.Failures) == 0 {
		t.Fatalf("the history shows no failure: %s", r.Problem)
	}
	return r, out
}

// hostile publishes a certification with markup in its framework's name, its status messages and its product.
func hostile(t *testing.T) (folder string) {
	h := play(t, "schedule-rescinds-all", subscribe, launch, schedule)
	message := hostileMessage
	for i := range h {
		r := &h[i]
		if r.Who == "f" {
			r.Who = hostileName
		}
		if update := r.Event.GetUpdate(); update != nil {
			update.Status.Message = &message
		}
	}
	r, folder := judge(t, h)
	r.Failures[0].Detail += "\n```\n# " + hostileMessage + "\x1b[2J\x00"
	r.Certificate = &report.Certificate{
		Product: report.Product{Name: hostileName}, Verdict: report.NotConformant, Gaps: []string{hostileMessage},
	}
	must(t, runner.Publish(r, folder))
	return folder
}

func read(t *testing.T, folder, name string) []byte {
	data, err := os.ReadFile(filepath.Join(folder, name))
	must(t, err)
	return data
}

// parse returns the distinct elements of a well-formed document, and all of its text.
func parse(t interface{ Fatalf(string, ...any) }, document []byte) (elements []string, text string) {
	for decoder := xml.NewDecoder(bytes.NewReader(document)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			slices.Sort(elements)
			return slices.Compact(elements), text
		} else if err != nil {
			t.Fatalf("%v in:\n%s", err, document)
		}
		switch token := token.(type) {
		case xml.StartElement:
			elements = append(elements, token.Name.Local)
		case xml.CharData:
			text += string(token)
		}
	}
}

// markdownToHTML converts as GitHub does, but lets raw HTML through, so that a test would see it.
func markdownToHTML(markdown []byte) []byte {
	var out bytes.Buffer
	converter := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	_ = converter.Convert(markdown, &out)
	return out.Bytes()
}

func TestMarkupStaysText(t *testing.T) {
	folder := hostile(t)
	for _, c := range []struct {
		document []byte
		elements string
		texts    []string
	}{
		{read(t, folder, render.JUnitFile), "failure skipped system-out testcase testsuite testsuites",
			[]string{hostileName, hostileMessage}},
		{read(t, folder, render.BadgeFile), "rect svg text title", []string{hostileName}},
		{
			markdownToHTML(read(t, folder, render.MarkdownFile)),
			"blockquote code h1 h2 p pre strong table tbody td th thead tr",
			[]string{
				hostileName + ": the simulator", hostileName + " offered o1",
				"Incomplete: " + hostileMessage, "# " + hostileMessage,
			},
		},
	} {
		elements, text := parse(t, c.document)
		if got := strings.Join(elements, " "); got != c.elements {
			t.Errorf("the elements are %q, want %q", got, c.elements)
		}
		for _, want := range c.texts {
			if !strings.Contains(text, want) {
				t.Errorf("the text lacks %q:\n%s", want, text)
			}
		}
	}
}

func TestAnyTextSurvivesMarkdown(t *testing.T) {
	pieces := strings.Fields("a b _ * ** ` ``` \\ | < > <b> & &lt; [ ] ( ) ! # ~ : :// http www. .com @ $ - 1. \" '")
	words := rapid.SliceOfN(rapid.SampledFrom(append(pieces, " ")), 1, 8)
	for seed := range 500 {
		name := "x" + strings.Join(words.Example(seed), "") + "x"
		files, err := render.Files(&report.Report{Target: cluster.Info{Name: name}}, "")
		must(t, err)
		elements, text := parse(t, markdownToHTML(files[render.MarkdownFile]))
		if strings.Count(text, name) != 2 ||
			strings.Join(elements, " ") != "blockquote h1 h2 p table tbody td th thead tr" {
			t.Fatalf("%q became %v with the text:\n%s", name, elements, text)
		}
	}
}

func TestJUnitAgreesWithTheExitStatus(t *testing.T) {
	type counts struct {
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
		Skipped  int `xml:"skipped,attr"`
	}
	certificate := func(v report.Verdict) *report.Certificate { return &report.Certificate{Verdict: v} }
	for name, c := range map[string]struct {
		report.Report
		property report.Property
		want     counts
	}{
		"pass": {property: report.Property{Status: report.Pass, Exercised: 1}},
		"fail": {property: report.Property{Status: report.Fail, Exercised: 1}, want: counts{Failures: 1}},
		"advisory": {
			property: report.Property{Status: report.Fail, Exercised: 1, Advisory: true}, want: counts{Skipped: 1},
		},
		"known": {property: report.Property{Status: report.Known, Exercised: 1}, want: counts{Skipped: 1}},
		"known, strict": {
			report.Report{Strict: true}, report.Property{Status: report.Known, Exercised: 1}, counts{Failures: 1},
		},
		"known, certifying": {
			report.Report{Certificate: certificate(report.NotConformant)},
			report.Property{Status: report.Known}, counts{Failures: 1},
		},
		"nothing exercised": {
			property: report.Property{Status: report.Unexercised}, want: counts{Skipped: 1, Errors: 1},
		},
		"broken": {
			report.Report{Problem: "no cluster"}, report.Property{Status: report.Inconclusive}, counts{Errors: 2},
		},
		"below its minimum": {
			report.Report{Certificate: certificate(report.Incomplete)},
			report.Property{Status: report.Pass, Minimum: 1}, counts{Errors: 2},
		},
	} {
		c.property.ID = "offers.example"
		c.Properties = []report.Property{c.property}
		files, err := render.Files(&c.Report, "")
		must(t, err)
		var root struct {
			counts
			Suites []counts `xml:"testsuite"`
		}
		must(t, xml.Unmarshal(files[render.JUnitFile], &root))
		got := root.counts
		for _, suite := range root.Suites {
			got.Skipped += suite.Skipped
		}
		if got != c.want || (got.Failures+got.Errors == 0) != (c.ExitCode() == report.ExitOK) {
			t.Errorf("%s: got %+v with exit status %d, want %+v", name, got, c.ExitCode(), c.want)
		}
	}
}

func page(t *testing.T, r *report.Report, folder string) string {
	files, err := render.Files(r, folder)
	must(t, err)
	return string(files[render.HTMLFile])
}

func TestTimelineShowsOffersFaultsAndWhatIsMissing(t *testing.T) {
	r, folder := judge(t, play(t, "invalid-accept-leaks",
		subscribe, launch, cases.Step{Do: cases.Decline}, cases.Step{Do: cases.KillAgent, Agent: "agent-2"},
		cases.Step{Do: cases.Accept, Offers: []string{"held", "unknown"}}))
	text := page(t, r, folder)
	for _, want := range []string{
		`class="bar used`, `class="bar declined`, `class="bar rescinded`,
		`class="bar task`, `<path class="fault"`, `<path class="missing"`,
		`agent-0 cpus at the violation: 1.1 used, 0 offered and 2.9 missing, of 4`, // the executor has 0.1
		`agent-1 cpus at the violation: 0 used, 4 offered and 0 missing, of 4`,
	} {
		if !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("the page lacks %s; its charts say %q",
				want, regexp.MustCompile(`agent-. cpus at[^<]*`).FindAllString(text, -1))
		}
	}
	for _, link := range regexp.MustCompile(`href="#([^"]*)"`).FindAllStringSubmatch(text, -1) {
		if !strings.Contains(text, `id="`+link[1]+`"`) {
			t.Errorf("the link to %s leads nowhere", link[1])
		}
	}
}

func TestTimelineSaysWhatALinkHeld(t *testing.T) {
	onAgent0 := launch
	onAgent0.Agent = "agent-0"
	hold := cases.Step{Do: cases.HoldMessages, Agent: "agent-0", Message: "RunTaskMessage"}
	r, folder := judge(t, play(t, "kill-dropped", subscribe, hold, onAgent0, cases.Step{Do: cases.Kill}))
	text := page(t, r, folder)
	for _, want := range []string{
		"begins to hold each RunTaskMessage", "holds RunTaskMessage", "lets RunTaskMessage pass again",
	} {
		if !strings.Contains(text, "<title>the link of agent-0 "+want) {
			t.Errorf("no mark says that the link %s", want)
		}
	}
}

func TestLongHistoryMakesSmallPage(t *testing.T) {
	declines := slices.Repeat([]cases.Step{{Do: cases.Decline}}, 400)
	r, folder := judge(t, play(t, "schedule-rescinds-all",
		slices.Concat([]cases.Step{subscribe}, declines, []cases.Step{schedule})...))
	text := page(t, r, folder)
	if len(text) > 200_000 || !strings.Contains(text, "Timeline of the last steps") ||
		!strings.Contains(text, "rescinded culprit") {
		t.Errorf("the page has %d bytes, or does not show the end of the history", len(text))
	}
}

func TestPageSurvivesABadHistory(t *testing.T) {
	r, folder := judge(t, play(t, "schedule-rescinds-all", subscribe, schedule))
	r.Failures = slices.Repeat(r.Failures[:1], 3)
	r.Failures[0].At, r.Failures[1].History, r.Failures[2].At = 1<<20, "gone.jsonl", 0
	text := page(t, r, folder)
	for _, want := range []string{"does not have the record", "gone.jsonl cannot be read", `aria-label="Timeline"`} {
		if !strings.Contains(text, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}
