package properties_test

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/executor"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// The rows here edit histories of real Mesos, since their properties look at every field.

// edited makes a row that fails, from a recording and an edit of its first record that matches. Such an edit may
// well break other properties too.
func edited(property, kind, recording string, matches func(*history.Record) bool, edit recordEdit) table {
	name := recording + ", " + kind
	return fails(property, kind, name, func(s *story) { s.replay(recording, matches, edit) }).amongOthers()
}

// replay tells a recording as far as the settle after an edit. That expires if something is then still due.
func (s *story) replay(recording string, matches func(*history.Record) bool, edit recordEdit) {
	h := loadRecording(recording)
	i := slices.IndexFunc(h, func(r history.Record) bool { return matches(&r) })
	h = slices.Concat(h[:i], edit(h[i]), h[i+1:])
	end := i + slices.IndexFunc(h[i:], func(r history.Record) bool { return r.Settle != nil })
	h[end].Settle.Expired = len(properties.Replay(h[:end], properties.Catalogue()).Due()) > 0
	s.ended = slices.Concat(h[:end+1], history.History{{At: h[end].At, End: &history.End{}}})
}

func loadRecording(recording string) history.History {
	h, err := history.Load("../fixtures/recorded/histories/" + recording + ".jsonl.gz")
	if err != nil {
		panic(err)
	}
	return h
}

// passIn makes rows in which a recording, as it is, exercises some properties.
func passIn(recording string, ids ...string) (rows table) {
	for _, id := range ids {
		rows = append(rows, passes(id, recording, func(s *story) { s.ended = loadRecording(recording) })...)
	}
	return rows
}

func becomes(state mesos.TaskState) recordEdit {
	return status(func(s *mesos.TaskStatus) { s.State = &state })
}

// A recordEdit returns the records that take one's place.
type recordEdit = func(history.Record) history.History

func dropped(history.Record) history.History { return nil }
func twice(r history.Record) history.History { return history.History{r, r} }

func changed(change func(*history.Record)) recordEdit {
	return func(r history.Record) history.History {
		change(&r)
		return history.History{r}
	}
}

// followedBy adds an event on the same stream.
func followedBy(event func(history.Record) *scheduler.Event) recordEdit {
	return func(r history.Record) history.History {
		return history.History{r, {At: r.At, Who: r.Who, Stream: r.Stream, Event: event(r)}}
	}
}

func status(change func(*mesos.TaskStatus)) recordEdit {
	return changed(func(r *history.Record) { change(&r.Event.Update.Status) })
}

// andAnother adds a changed copy of an update.
func andAnother(change func(*mesos.TaskStatus)) recordEdit {
	return followedBy(func(r history.Record) *scheduler.Event {
		update := *r.Event.Update
		change(&update.Status)
		return &scheduler.Event{Type: scheduler.Event_UPDATE, Update: &update}
	})
}

func eventOf(t scheduler.Event_Type) func(*history.Record) bool {
	return func(r *history.Record) bool { return r.Event.GetType() == t }
}

func toExecutor(t executor.Event_Type) func(*history.Record) bool {
	return func(r *history.Record) bool { return r.ExecutorEvent.GetType() == t }
}

func updateTo(state mesos.TaskState) func(*history.Record) bool {
	return func(r *history.Record) bool {
		return r.Event.GetUpdate() != nil && *r.Event.Update.Status.State == state
	}
}

func anAnswer(r *history.Record) bool {
	return r.Event.GetUpdate() != nil && r.Event.Update.Status.GetReason() == mesos.REASON_RECONCILIATION
}

func failureOf(id func(history.Record) *scheduler.Event_Failure) recordEdit {
	return followedBy(func(r history.Record) *scheduler.Event {
		return &scheduler.Event{Type: scheduler.Event_FAILURE, Failure: id(r)}
	})
}
