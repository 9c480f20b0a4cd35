package main

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"

	"github.com/mesoscheck/mesoscheck/harness/internal/tampers/fields"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// What a tamper does.
const (
	change = "change" // a field gets another value
	remove = "remove" // a field is missing
	drop   = "drop"   // an event is missing, with its retries
	repeat = "repeat" // an event comes twice
	swap   = "swap"   // an event changes places with one that must follow it
)

// wholeEvent stands in a tamper's name where others have a field.
const wholeEvent = "event"

// A tamper is one way to corrupt one kind of message.
type tamper struct {
	kind   string
	field  string // or wholeEvent; for a swap, the kind of the other event
	action string
}

func (t tamper) String() string { return t.kind + " " + t.field + " " + t.action }

func (t tamper) compare(other tamper) int { return strings.Compare(t.String(), other.String()) }

// An instance is a tamper at one place in one recording.
type instance struct {
	tamper
	recording *recording
	at        int
	target    fields.Field // of a change or a removal
	partner   int          // the other record of a swap
	lot       uint64       // drawn from the seed: the lowest are taken, and it chooses the new value
}

// place names the recording and the line of its file.
func (i instance) place() string { return fmt.Sprintf("%s:%d", i.recording.name, i.at+1) }

// toldBefore reports whether an earlier message held the value that the instance corrupts, so that it is not fresh.
func (i instance) toldBefore() bool {
	if !i.target.Value.IsValid() {
		return false
	}
	for _, r := range i.recording.history[:i.records()[0]] {
		for _, message := range []any{callOf(r), messageOf(r)} {
			if message != nil && slices.ContainsFunc(fields.Of(message), i.target.Same) {
				return true
			}
		}
	}
	return false
}

// records lists those in which a field is corrupted: the instance's own, and a polled read's repeats.
func (i instance) records() []int {
	if i.recording.history[i.at].Response == nil {
		return []int{i.at}
	}
	return slices.DeleteFunc(i.recording.polls(i.at), func(at int) bool {
		return at != i.at && !i.target.In(i.recording.history[at].Response)
	})
}

// instancesAt lists every tamper that can be made with one record.
func (r *recording) instancesAt(at int) (all []instance) {
	record := r.history[at]
	add := func(kind, field, action string) *instance {
		all = append(all, instance{tamper: tamper{kind, field, action}, recording: r, at: at})
		return &all[len(all)-1]
	}
	if record.Response != nil && slices.Max(r.polls(at)) != at {
		return nil // an answer that is not yet right is only asked for again
	}
	if record.Exchange != nil && record.Exchange.Status != 0 {
		add(kindOfReply(record), "status", change)
	}
	message := messageOf(record)
	if message == nil {
		return all
	}
	kind := kindOf(message)
	for _, f := range fields.Of(message) {
		if f.Scalar() {
			add(kind, f.Path, change).target = f
		}
		if f.Removable {
			add(kind, f.Path, remove).target = f
		}
	}
	if isEvent(record) {
		add(kind, wholeEvent, drop)
		add(kind, wholeEvent, repeat)
		if next, ok := r.successor(at); ok {
			add(kind, kindOf(messageOf(r.history[next])), swap).partner = next
		}
	}
	return all
}

// successor finds the nearest event of the same stream that must follow one.
func (r *recording) successor(at int) (next int, ok bool) {
	first := r.history[at]
	for next = at + 1; next < r.judged; next++ {
		second := r.history[next]
		if isEvent(second) && second.Stream == first.Stream && mustPrecede(messageOf(first), messageOf(second)) {
			return next, true
		}
	}
	return 0, false
}

// unjudged reports whether a record lies where a crash or an expired wait keeps the judge from a verdict.
// That includes the reads of the wait that expired, which no answer ended.
func (r *recording) unjudged(at int) bool {
	_, end := r.wait(at)
	return at >= r.judged || r.history[at].Response != nil && end == r.judged && end < len(r.history) &&
		r.history[end].Settle.Expired
}

// A sample is the instances that one run judges.
type sample struct {
	instances []instance // in order of their tampers' names
	distinct  int        // tampers
	// The instances that could be made in the unjudged parts, and the tampers that can be made nowhere else.
	leftOut, leftOutDistinct int
}

// draw takes up to some instances of each tamper that is wanted, each from another recording.
// What it takes for one tamper depends on no other, so that a narrower run shows the same instances.
func draw(recordings []*recording, wanted func(tamper) bool, each int, seed uint64) (s sample) {
	candidates, chosen := map[tamper][]instance{}, map[tamper]bool{}
	for _, r := range recordings {
		best := map[tamper]instance{}
		for at := range r.history {
			unjudged := r.unjudged(at)
			for n, i := range r.instancesAt(at) {
				if _, asked := chosen[i.tamper]; !asked {
					chosen[i.tamper] = wanted(i.tamper)
				}
				if !chosen[i.tamper] {
					continue
				}
				if unjudged {
					s.leftOut++
					continue
				}
				i.lot = lot(seed, r.name, at, n)
				if rival, ok := best[i.tamper]; !ok || i.lot < rival.lot {
					best[i.tamper] = i
				}
			}
		}
		for t, i := range best {
			candidates[t] = append(candidates[t], i)
		}
	}
	for _, t := range slices.SortedFunc(maps.Keys(candidates), tamper.compare) {
		// A recording gets no better chance for holding the field more often.
		ticket := func(i instance) uint64 { return lot(seed, t.String()+i.recording.name, 0, 0) }
		slices.SortFunc(candidates[t], func(a, b instance) int { return cmp.Compare(ticket(a), ticket(b)) })
		s.instances = append(s.instances, candidates[t][:min(each, len(candidates[t]))]...)
	}
	s.distinct = len(candidates)
	for t, wanted := range chosen {
		if wanted && candidates[t] == nil {
			s.leftOutDistinct++
		}
	}
	return s
}

func lot(seed uint64, name string, at, n int) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return rand.NewPCG(hash.Sum64()+seed, uint64(at)<<32|uint64(n)).Uint64()
}

// apply returns a tampered copy of the recording, and says what is different.
func (i instance) apply() (h history.History, edit string) {
	h = slices.Clone(i.recording.history)
	record, random := h[i.at], rand.New(rand.NewPCG(i.lot, 0))
	switch {
	case i.action == drop:
		isCopy := func(r history.Record) bool { return uuidOf(record) != "" && uuidOf(r) == uuidOf(record) }
		return slices.DeleteFunc(slices.Delete(h, i.at, i.at+1), isCopy), "dropped"
	case i.action == repeat:
		return slices.Insert(h, i.at, record), "repeated"
	case i.action == swap:
		h[i.at] = withMessage(record, messageOf(h[i.partner]))
		h[i.partner] = withMessage(h[i.partner], messageOf(record))
		return h, fmt.Sprint("swapped with line ", i.partner+1)
	case !i.target.Value.IsValid():
		h[i.at] = withOtherStatus(record, random)
		return h, fmt.Sprint(record.Exchange.Status, " -> ", h[i.at].Exchange.Status)
	}
	corrupt, edit := i.target.Remove, "removed"
	if i.action == change {
		value := i.target.Other(i.recording.seen[i.at], random)
		corrupt = func(message any) any { return i.target.Set(message, value) }
		edit = fields.Show(i.target.Value) + " -> " + fields.Show(value)
	}
	for _, at := range i.records() {
		h[at] = withMessage(h[at], corrupt(messageOf(h[at])))
	}
	return h, edit
}

// withOtherStatus turns a success into a refusal, and a refusal into a success or another refusal.
func withOtherStatus(r history.Record, random *rand.Rand) history.Record {
	statuses := []int{http.StatusBadRequest, http.StatusForbidden, http.StatusConflict}
	if !r.Exchange.OK() {
		statuses = append(statuses, http.StatusOK, http.StatusAccepted, http.StatusAccepted)
	}
	statuses = slices.DeleteFunc(statuses, func(status int) bool { return status == r.Exchange.Status })
	exchange := *r.Exchange
	exchange.Status = statuses[random.IntN(len(statuses))]
	if exchange.OK() {
		exchange.ReplyText = ""
	}
	r.Exchange, r.Response = &exchange, nil
	return r
}
