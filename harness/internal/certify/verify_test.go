package certify

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/mesoscheck/mesoscheck/harness/internal/render"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A forgery is a copy of a bundle that a test may change.
type forgery struct {
	*testing.T
	folder string
}

func (f forgery) path(name string) string { return filepath.Join(f.folder, name) }
func (f forgery) resum()                  { must(f.T, writeChecksums(f.folder)) }
func (f forgery) remove(name string)      { must(f.T, os.Remove(f.path(name))) }

func (f forgery) rewrite(name string, edit func(string) string) {
	text, _ := os.ReadFile(f.path(name))
	must(f.T, os.WriteFile(f.path(name), []byte(edit(string(text))), 0o666))
}

// editReport covers its tracks: the rendered files and the checksums agree with the edit.
func (f forgery) editReport(edit func(*report.Report)) {
	r, err := report.Load(f.folder)
	must(f.T, err)
	edit(r)
	must(f.T, r.Save(f.folder))
	must(f.T, render.Save(r, f.folder))
	f.resum()
}

func (f forgery) editHistory(edit func(history.History) history.History) {
	editHistory(f.T, f.path(pinnedFile), edit)
	f.resum()
}

func (f forgery) dropTopUps(r *report.Report) {
	files, _ := filepath.Glob(f.path("histories/quota-2????-*"))
	for _, file := range files {
		must(f.T, os.Remove(file))
	}
	r.Certificate.Batches = r.Certificate.Batches[:2]
}

func adding(line string) func(string) string { return func(s string) string { return s + line } }
func halve(s string) string                  { return s[:len(s)/2] }

func bomb(string) string {
	var zipped bytes.Buffer
	w, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed)
	_, _ = w.Write(make([]byte, maxHistoryBytes+1))
	_ = w.Close()
	return zipped.String()
}

// lies are keyed by the cause that verify must name.
var lies = map[string]func(forgery){
	"report.json does not match its checksum": func(f forgery) {
		f.rewrite("report.json", strings.NewReplacer(`"not conformant"`, `"conformant"`).Replace)
	},
	`the topic maintenance is "conformant", but the histories show that it is "not conformant"`: func(f forgery) {
		f.editReport(func(r *report.Report) {
			i := slices.IndexFunc(r.Certificate.Topics, func(t report.TopicVerdict) bool {
				return t.Topic == "maintenance"
			})
			r.Certificate.Topics[i].Verdict = report.Conformant
		})
	},
	`the target is "conformant"`: func(f forgery) {
		f.editReport(func(r *report.Report) { r.Certificate.Verdict = report.Conformant })
	},
	"breaks maintenance.rescind-scoped, which the report does not list": func(f forgery) {
		f.editReport(func(r *report.Report) { r.Failures = nil })
	},
	".failures[0].origin": func(f forgery) {
		f.editReport(func(r *report.Report) { r.Failures[0].Origin = report.Inherited })
	},
	".properties[0].exercised": func(f forgery) {
		f.editReport(func(r *report.Report) { r.Properties[0].Exercised++ })
	},
	"was recorded on the simulator": func(f forgery) {
		f.editReport(func(r *report.Report) { r.Target.Simulator = false })
	},
	"lacks draining, which version": func(f forgery) {
		f.editReport(func(r *report.Report) { r.Certificate.Lacks = []string{"draining"} })
	},
	"the plan was cut short or changed": func(f forgery) {
		f.editReport(func(r *report.Report) { r.Certificate.Batches[0].Cases-- })
	},
	"further cases for the topic quota":       func(f forgery) { f.editReport(f.dropTopUps) },
	"listed in SHA256SUMS: " + pinnedFile:     func(f forgery) { f.remove(pinnedFile) },
	"no whole history of maintenance-rescind": func(f forgery) { f.remove(pinnedFile); f.resum() },
	"(the history has no end record)": func(f forgery) {
		f.editHistory(func(h history.History) history.History { return h[:len(h)-1] })
	},
	"does not have the steps of the case": func(f forgery) {
		f.editHistory(func(h history.History) history.History {
			second := slices.IndexFunc(h, func(r history.Record) bool { return r.Step != nil && r.Step.Number == 2 })
			return append(h[:second], h[len(h)-1])
		})
	},
	pinnedFile + " breaks offers.well-formed": func(f forgery) {
		f.editHistory(func(h history.History) history.History {
			first := slices.IndexFunc(h, func(r history.Record) bool { return r.Event.GetOffers() != nil })
			h[first].Event.Offers.Offers[0].Hostname = "elsewhere"
			return h
		})
	},
	"badge.svg is not what": func(f forgery) {
		f.rewrite("badge.svg", strings.NewReplacer("not certified", "certified").Replace)
		f.resum()
	},
	"extra.html is not listed": func(f forgery) { f.rewrite("extra.html", adding("x")) },
}

// damages are keyed likewise.
var damages = map[string]func(forgery){
	"has no SHA256SUMS":                   func(f forgery) { f.remove(checksumFile) },
	"expected a SHA-256 sum":              func(f forgery) { f.rewrite(checksumFile, adding("0123")) },
	"report.json: cut short or malformed": func(f forgery) { f.rewrite("report.json", halve) },
	"gz: cut short or damaged":            func(f forgery) { f.rewrite(pinnedFile, halve); f.resum() },
	"may hold at most 32 MiB":             func(f forgery) { f.rewrite(pinnedFile, bomb); f.resum() },
	"may hold at most 1024 MiB":           func(f forgery) { must(f.T, os.Truncate(f.path(pinnedFile), maxBytes+1)) },
	"nested more than":                    func(f forgery) { must(f.T, os.MkdirAll(f.path("a/b/c/d/e"), 0o777)) },
	"format 2 is newer":                   func(f forgery) { f.editReport(func(r *report.Report) { r.Format++ }) },
	"is newer than this mesoscheck knows": func(f forgery) {
		f.editReport(func(r *report.Report) { r.Certificate.Plan++ })
	},
	"use the version that made it": func(f forgery) {
		f.editReport(func(r *report.Report) { r.Certificate.Fingerprint = "0" })
	},
	"does not come from": func(f forgery) {
		f.editReport(func(r *report.Report) { r.Certificate = nil })
	},
	"names a file outside": func(f forgery) {
		f.editReport(func(r *report.Report) { r.Failures[0].History = "../x" })
	},
	`"../x" is outside the bundle`: func(f forgery) {
		f.rewrite(checksumFile, adding(strings.Repeat("0", 64)+"  ../x\n"))
	},
	"link is a link": func(f forgery) {
		must(f.T, os.Symlink(f.TempDir(), f.path("histories/link")))
	},
	"pipe is a link or a special file": func(f forgery) { must(f.T, syscall.Mkfifo(f.path("pipe"), 0o666)) },
}

func TestVerify(t *testing.T) {
	p := small()
	_, original := certifyOn(t.Context(), t, p, rescindsAll, Options{})
	verifyAfter := func(t *testing.T, change func(forgery)) error {
		f := forgery{t, t.TempDir()}
		must(t, os.CopyFS(f.folder, os.DirFS(original)))
		change(f)
		_, err := p.verify(f.folder)
		return err
	}
	must(t, verifyAfter(t, func(f forgery) {
		f.rewrite(checksumFile, func(s string) string {
			return "\ufeff\r\n" + strings.NewReplacer("\n", "\r\n", "  ", " *./").Replace(s)
		})
		f.rewrite("histories/.DS_Store", adding("x"))
		f.rewrite("SHA256SUMS.asc", adding("x"))
	}))
	for cause, change := range lies {
		wantError(t, verifyAfter(t, change), true, cause)
	}
	for cause, change := range damages {
		wantError(t, verifyAfter(t, change), false, cause)
	}
}
