package certify

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// The limits on one history of a bundle, far above what a case of the plan records.
const (
	maxHistoryBytes = 32 << 20
	maxHistoryLines = 50_000
)

// A witness is what one history shows. The history itself is let go, so that memory stays flat.
type witness struct {
	file     string
	start    history.Start
	steps    []history.Step // of its case
	audited  bool
	expired  bool           // a wait ran out, which ends a play
	exits    map[int]string // the daemons that ended unasked, by record
	coverage report.Coverage

	exercised    map[string]int
	failures     []report.Failure // one for each violation, not yet named
	derailed     bool
	inconclusive string
	today        []report.Failure // in a bundle of a released plan, what today's whole catalogue finds
}

// examine judges histories in parallel.
func (p *plan) examine(folder string, files []string) ([]*witness, error) {
	witnesses := make([]*witness, len(files))
	var unpacked atomic.Int64
	var failed atomic.Bool
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(files) && !failed.Load(); i++ {
		group.Go(func() error {
			text, err := unpack(filepath.Join(folder, files[i]))
			if unpacked.Add(int64(len(text))) > maxBytes {
				err = fmt.Errorf("the histories may hold at most %d MiB when unpacked", maxBytes>>20)
			}
			if err == nil {
				witnesses[i], err = p.judge(files[i], text)
			}
			if err != nil {
				failed.Store(true)
				return fmt.Errorf("%s: %w", filepath.Join(folder, files[i]), err)
			}
			return nil
		})
	}
	return witnesses, group.Wait()
}

func unpack(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var reader io.Reader = file
	if strings.HasSuffix(name, ".gz") {
		if reader, err = gzip.NewReader(file); err != nil {
			return nil, fmt.Errorf("cut short or not gzip: %w", err)
		}
	}
	switch text, err := io.ReadAll(io.LimitReader(reader, maxHistoryBytes+1)); {
	case err != nil:
		return nil, fmt.Errorf("cut short or damaged: %w", err)
	case len(text) > maxHistoryBytes || bytes.Count(text, []byte("\n")) > maxHistoryLines:
		return nil, fmt.Errorf("a history in a bundle may hold at most %d MiB and %d lines",
			maxHistoryBytes>>20, maxHistoryLines)
	default:
		return text, nil
	}
}

func (p *plan) judge(file string, text []byte) (w *witness, err error) {
	defer func() {
		if cause := recover(); cause != nil { // a stranger's file can hold what no run would record
			err = fmt.Errorf("its records make no sense together: %v", cause)
		}
	}()
	h, err := history.Read("line", bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	checks := p.properties
	if p.release != nil {
		checks = p.release.checks
	}
	j := properties.Replay(h, checks)
	judgement := j.Judgement()
	w = &witness{
		file: file, start: j.Start, expired: j.Expired() != nil, exits: map[int]string{}, coverage: report.Coverage{},
		exercised: judgement.Exercised, derailed: judgement.Derailed, inconclusive: judgement.Inconclusive,
	}
	w.read(h)
	w.failures = w.failuresOf(j, judgement)
	if p.release != nil {
		j = properties.Replay(h, p.release.catalogue)
		w.today = w.failuresOf(j, j.Judgement())
	}
	return w, nil
}

// read takes from a history what needs no judge.
func (w *witness) read(h history.History) {
	w.coverage.Add(h)
	for at := range h {
		switch r := &h[at]; {
		case r.Exit != nil:
			w.exits[at] = r.Who
		case r.Step != nil && r.Step.Number == 0:
			w.audited = true
		case r.Step != nil:
			w.steps = append(w.steps, *r.Step)
		}
	}
}

func (w *witness) failuresOf(j *properties.Judge, judgement properties.Judgement) []report.Failure {
	var failures []report.Failure
	for _, v := range judgement.Violations {
		failures = append(failures, report.Failure{
			Violation: v, Seen: 1, FoundIn: w.start.Case, History: w.file, Steps: len(w.steps),
			Story: report.Story(j.Model, v.At),
		})
	}
	return failures
}
