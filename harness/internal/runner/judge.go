package runner

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// JudgeFiles judges saved histories. Each is excused by the known defects of
// its own version. The first history of each failure is copied below out.
func JudgeFiles(paths []string, choice Choice, defects known.List, strict bool, out string) (*report.Report, error) {
	began, catalogue := time.Now(), properties.Catalogue()
	r := NewReport(catalogue, choice, nil)
	r.Strict = strict
	disabled := map[history.Feature]string{}
	for file := range judged(paths, catalogue) {
		if file.err != nil {
			return nil, file.err
		}
		name, l, j := file.name, file.model, file.Judgement
		r.Target = cluster.Info{
			Kind: "history", Name: "saved histories", Version: l.Start.Version,
			Simulator: r.Target.Simulator || l.Start.Simulator,
		}
		r.Cases++
		maps.Copy(disabled, l.Start.Disabled)
		steps := playedSteps(l.History)
		r.Steps += len(steps)
		countJudged(r, j, steps, 0, nameOf(j.Derailer, choice, defectsOf(l, defects)))
		r.Coverage.Add(l.History)
		r.AddExercises(j.Exercised)
		if j.Inconclusive != "" {
			r.Problem = cmp.Or(r.Problem, name+": "+j.Inconclusive)
		}
		for _, v := range j.Violations {
			if !choice.Has(v.Property) {
				continue
			}
			if err := addJudged(r, out, name, l, v, defects); err != nil {
				return nil, fmt.Errorf("saving a failure: %w", err)
			}
		}
	}
	noteDisabled(r, catalogue, disabled)
	r.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	r.Decide()
	return r, nil
}

// playedSteps lists the records that begin a step of the case.
func playedSteps(h history.History) []int {
	var steps []int
	for at := range h {
		if s := h[at].Step; s != nil && s.Number > 0 && !s.Skipped {
			steps = append(steps, at)
		}
	}
	return steps
}

// defectsOf keeps the defects that the cluster of a history may have had.
func defectsOf(l *model.Model, defects known.List) known.List {
	return KnownFor(defects, cluster.Info{Version: l.Start.Version, Simulator: l.Start.Simulator})
}

type judgedFile struct {
	properties.Judgement
	name  string
	model *model.Model
	err   error
}

// judged yields files in order. It works on one for each core, so that memory does not grow with their number.
func judged(paths []string, catalogue []properties.Property) iter.Seq[judgedFile] {
	return func(yield func(judgedFile) bool) {
		var judges sync.WaitGroup
		defer judges.Wait()
		files, started := make([]chan judgedFile, len(paths)), 0
		for i := range paths {
			for ; started < min(i+1+runtime.GOMAXPROCS(0), len(paths)); started++ {
				name, done := paths[started], make(chan judgedFile, 1)
				files[started] = done
				judges.Go(func() { done <- judgeFile(name, catalogue) })
			}
			if !yield(<-files[i]) {
				return
			}
		}
	}
}

func judgeFile(name string, catalogue []properties.Property) judgedFile {
	h, err := history.Load(name)
	if err != nil {
		return judgedFile{err: err}
	}
	j := properties.Replay(h, catalogue)
	return judgedFile{Judgement: j.Judgement(), name: name, model: j.Model}
}

func addJudged(r *report.Report, out, name string, l *model.Model, v properties.Violation, defects known.List) error {
	folder := failureFolder(len(r.Failures) + 1)
	f := report.Failure{Violation: v, Seen: 1, FoundIn: name, FoundAfter: r.Cases, Story: report.Story(l, v.At)}
	f.Steps, f.History = len(f.Story), path.Join(folder, "history.jsonl")
	f.Name(defectsOf(l, defects).Match(v))
	if !r.Failures.Add(f) {
		return nil
	}
	return errors.Join(os.MkdirAll(filepath.Join(out, folder), 0o777), l.History.Save(filepath.Join(out, f.History)))
}
