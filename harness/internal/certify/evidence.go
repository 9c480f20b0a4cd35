package certify

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The limits on one history of a bundle, far above what a case of the plan records.
const (
	maxHistoryBytes = 32 << 20
	maxHistoryLines = 50_000
)

// A witness is what one history shows. The history itself is let go, so that memory stays flat.
type witness struct {
	properties.Judgement
	file     string
	start    history.Start
	steps    []history.Step // of its case
	audited  bool
	expired  bool // a wait ran out, which ends a play
	coverage report.Coverage
	stories  [][]report.Line // one for each violation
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
		return nil, fmt.Errorf("a history in a bundle may hold at most %d MiB and %d lines", maxHistoryBytes>>20, maxHistoryLines)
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
	j := properties.Replay(h, p.properties)
	l := j.Model
	w = &witness{Judgement: j.Judgement(), file: file, start: l.Start, coverage: report.Coverage{}}
	w.coverage.Add(h)
	w.expired = l.Expired() != nil
	w.audited = slices.ContainsFunc(l.Steps[1:], func(s *model.Step) bool { return s.Number == 0 })
	for _, step := range l.Steps {
		if step.Number > 0 {
			w.steps = append(w.steps, step.Step)
		}
	}
	for _, v := range w.Violations {
		w.stories = append(w.stories, report.Story(l, v.At))
	}
	return w, nil
}
