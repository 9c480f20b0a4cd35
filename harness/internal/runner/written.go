package runner

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

// This file holds pinned and hand-written cases to what they say. A generated case only guesses, and may skip steps.

// lacking lists the features that a case needs and a target lacks. An optional step may go without.
func lacking(c cases.Case, lacks []string) []string {
	needs := c.Without(func(s cases.Step) bool { return s.Optional }).Needs()
	return slices.DeleteFunc(slices.Clone(lacks), func(lack string) bool { return !slices.Contains(needs, lack) })
}

// Playable reports whether a case needs none of the features that a target lacks.
func Playable(c cases.Case, lacks []string) bool { return len(lacking(c, lacks)) == 0 }

// pinnedCases lists this shard's pinned cases that concern a chosen property and that the target can play.
// It notes the others of those.
func (r *run) pinnedCases() []cases.Case {
	lacks := r.Lacks()
	var chosen []cases.Case
	for i, c := range r.Pinned {
		switch b := r.pool.borrower; {
		case !r.Shard.Has(i) || len(c.Checks) > 0 && !slices.ContainsFunc(c.Checks, r.Choice.Has):
		case !Playable(c, lacks):
			r.leaveOut(c, "it needs "+strings.Join(lacking(c, lacks), " and ")+", which the target lacks")
		case b != nil && b.crashes(c):
			r.leaveOut(c, "it is known to crash Mesos, and the cluster is someone else's")
		default:
			chosen = append(chosen, c)
		}
	}
	return chosen
}

func (r *run) leaveOut(c cases.Case, why string) {
	r.noteDepartures(c, []report.Departure{{Text: "it was not played: " + why, Allowed: c.BuiltIn}})
}

// departures lists what a play of a pinned case left undone or did otherwise.
func (r *run) departures(o Outcome) []report.Departure {
	c, borrowed := o.Case, r.Target.Info().Borrowed()
	allowed := c.BuiltIn && r.unusual() // the built-in cases are written for the harness's own clusters
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var list []report.Departure
	if borrowed && !c.BuiltIn && (len(c.Cluster.Agents) > 0 || !c.Cluster.Stepped()) {
		list = append(list,
			report.Departure{Text: "it was played on the running cluster, and not on the one that it describes"})
	}
	for _, d := range o.Departures {
		if !d.Cut || !c.BuiltIn {
			list = append(list,
				report.Departure{Step: d.Step, Text: d.Text, Allowed: allowed || d.Cut || c.Steps[d.Step-1].Optional})
		}
	}
	for _, id := range c.Checks {
		p := r.report.Property(id)
		if p == nil || o.Exercised[id] > 0 {
			continue
		}
		missed := report.Departure{Text: "it did not reach " + id + ", which is among its checks", Allowed: allowed}
		if p.Lacks != "" {
			missed.Text, missed.Allowed = missed.Text+": the target lacks "+p.Missing(), c.BuiltIn
		} else if o.Derailed {
			missed.Text += ": judging stopped at " + nameOf(o.Derailer, r.Choice, r.Known)
			missed.Allowed = c.BuiltIn
		}
		list = append(list, missed)
	}
	return list
}

func (r *run) noteDepartures(c cases.Case, list []report.Departure) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, d := range list {
		d.Case, d.BuiltIn = c.Name, c.BuiltIn
		if !r.departed[d] {
			r.departed[d], r.report.Departures = true, append(r.report.Departures, d)
		}
	}
}

// keepPlay saves the first play of the n-th pinned case, and puts its story in the report.
func (r *run) keepPlay(n int, o Outcome) {
	folder := path.Join("played", strconv.Itoa(n))
	if err := saveOutcome(filepath.Join(r.Out, folder), o.Case, o); err != nil {
		r.giveUp(fmt.Sprintf("saving the play of %s: %v", o.Case.Name, err))
	}
	play := report.Play{
		Case: o.Case.Name, History: path.Join(folder, "history.jsonl"),
		Story: report.Story(o.Model, len(o.Model.History)-1),
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.plays[n] = play
}

// savedCase is the case of a play, with the steps that were not played as written made optional, so that it can pass.
func (o Outcome) savedCase() cases.Case {
	c := o.Case
	c.Steps = slices.Clone(c.Steps)
	for _, d := range o.Departures {
		c.Steps[d.Step-1].Optional = c.Steps[d.Step-1].Optional || !d.Cut
	}
	return c
}
