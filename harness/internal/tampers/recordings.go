package main

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/fixtures/recorded"
	"github.com/mesoscheck/mesoscheck/harness/internal/tampers/fields"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A recording is a history of real Mesos, and what the judge makes of it before any tamper.
type recording struct {
	name      string
	history   history.History
	catalogue []properties.Property
	defects   known.List

	// seen has, for each record, the values that had crossed the wire by then.
	seen []fields.Seen
	// judged is the number of records before the part that a crash or an expired wait leaves unjudged.
	judged int
	// owed counts what is still owed at each settle of the judged part. It is 0 unless the judge now awaits
	// more than it did when the history was recorded.
	owed map[*history.Settle]int
	// faulted has the property and kind of each violation that no tamper can take the credit for.
	faulted map[[2]string]bool
}

// loadRecordings reads every history below a folder.
func loadRecordings(folder string, catalogue []properties.Property) (all []*recording, err error) {
	defects := known.Apache()
	err = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, recorded.Suffix) {
			return err
		}
		h, err := history.Load(path)
		if err != nil {
			return err
		}
		name := strings.TrimSuffix(filepath.Base(path), recorded.Suffix)
		if parent := filepath.Base(filepath.Dir(path)); parent != filepath.Base(recorded.Folder) {
			name = parent + "/" + name
		}
		all = append(all, newRecording(name, h, catalogue, defects.For(h[0].Start.Version)))
		return nil
	})
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("%s holds no file named *%s", folder, recorded.Suffix)
	}
	return all, err
}

func newRecording(name string, h history.History, catalogue []properties.Property, defects known.List) *recording {
	r := &recording{
		name: name, history: h, catalogue: catalogue, defects: defects,
		seen: valuesSeen(h), owed: map[*history.Settle]int{}, faulted: map[[2]string]bool{},
	}
	judge := properties.NewJudge(catalogue)
	var violations []properties.Violation
	crash := len(h)
	for at, record := range h {
		if record.Settle != nil {
			r.owed[record.Settle] = owedAt(judge, record)
		}
		if r.owed[record.Settle] > 0 {
			cut := slices.Concat(h[:at], expiry(record))
			violations = append(violations, properties.Replay(cut, catalogue).Judgement().Violations...)
		}
		if judge.Apply(record); len(judge.Crashes) > 0 {
			crash = min(crash, at)
		}
	}
	r.judged = judgedPart(h, crash)
	for _, record := range h[r.judged:] {
		delete(r.owed, record.Settle)
	}
	for _, v := range r.news(append(violations, judge.Judgement().Violations...)) {
		r.faulted[[2]string{v.Property, v.Kind}] = true
	}
	return r
}

func valuesSeen(h history.History) (byRecord []fields.Seen) {
	seen := fields.Seen{}
	for _, agent := range h[0].Start.Agents {
		seen.Add(fields.Of(&mesos.AgentID{Value: agent.ID}))
	}
	for _, r := range h {
		for _, message := range []any{callOf(r), messageOf(r)} {
			if message != nil {
				seen.Add(fields.Of(message))
			}
		}
		byRecord = append(byRecord, maps.Clone(seen))
	}
	return byRecord
}

// judgedPart counts the records up to the first expired wait, or up to the last settle before the record
// of a crash. The driver plays no step after either.
func judgedPart(h history.History, crash int) int {
	settled := 0
	for at, r := range h {
		switch {
		case at == crash:
			return settled
		case r.Settle != nil && r.Settle.Expired:
			return at
		case r.Settle != nil:
			settled = at
		}
	}
	return len(h)
}

// owedAt counts what would have kept the driver from ending a wait, if the next record says that it did.
func owedAt(judge *properties.Judge, next history.Record) int {
	if next.Settle == nil || next.Settle.Expired {
		return 0
	}
	if judge.Shortfall(next.At) != nil {
		return len(judge.Due()) + 1
	}
	return len(judge.Due())
}

// expiry is how the driver would have ended a history in place of a settle.
func expiry(settle history.Record) history.History {
	return history.History{
		{At: settle.At, Settle: &history.Settle{Waited: settle.Settle.Waited, Expired: true}},
		{At: settle.At, End: &history.End{}},
	}
}

// news keeps the violations that the untampered recording lacks, and that no known defect excuses.
func (r *recording) news(violations []properties.Violation) []properties.Violation {
	return slices.DeleteFunc(violations, func(v properties.Violation) bool {
		return r.faulted[[2]string{v.Property, v.Kind}] || r.defects.Match(v) != nil
	})
}

// judge follows a tampered copy of the recording as the driver would have: where the tamper leaves something owed,
// the wait expires and the history ends. It returns the history that it judged.
func (r *recording) judge(tampered history.History) (history.History, properties.Judgement) {
	judge := properties.NewJudge(r.catalogue)
	untouched := true
	for at, record := range tampered {
		untouched = untouched && at < len(r.history) && sameRecord(record, r.history[at])
		if owed, judged := r.owed[record.Settle]; judged && !untouched && owedAt(judge, record) > owed {
			for _, last := range expiry(record) {
				judge.Apply(last)
			}
			return slices.Concat(tampered[:at], expiry(record)), judge.Judgement()
		}
		judge.Apply(record)
	}
	return tampered, judge.Judgement()
}

// sameRecord reports whether a record of a copy is still the original. A tamper replaces what it changes.
func sameRecord(a, b history.Record) bool {
	return a.At == b.At && a.Exchange == b.Exchange && a.Settle == b.Settle && messageOf(a) == messageOf(b)
}

// wait returns the bounds of the records between the settles on either side of one.
func (r *recording) wait(at int) (from, to int) {
	from, to = at, at
	for from > 0 && r.history[from-1].Settle == nil {
		from--
	}
	for to < len(r.history) && r.history[to].Settle == nil {
		to++
	}
	return from, to
}

// polls lists the records that answer the same read as one does, in the same wait. The last ended the polling.
func (r *recording) polls(at int) (polls []int) {
	for i, to := r.wait(at); i < to; i++ {
		if answer := r.history[i].Response; answer != nil && answer.GetType() == r.history[at].Response.GetType() {
			polls = append(polls, i)
		}
	}
	return polls
}
