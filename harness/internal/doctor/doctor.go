// Package doctor explains why a framework gets no offers. It samples a live
// master's operator API, and cannot send it anything but reads.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// DefaultDuration outlasts Mesos's default filter of 5s by two allocation
// intervals, so that a framework which merely declines is seen to get offers.
const DefaultDuration = 7 * time.Second

// ShortestDuration is Mesos's default allocation interval. In less, an offer
// that is being answered would look like one that is held.
const ShortestDuration = time.Second

// ErrNoSuchFramework is returned if [Options.Framework] matches none.
var ErrNoSuchFramework = errors.New("no such framework")

// Options say what to examine.
type Options struct {
	Framework string        // a name or an id; empty means every framework
	Duration  time.Duration // from the first reading to the last
}

// Examine samples the leading master at url, and ranks the causes that keep offers from its frameworks.
func Examine(ctx context.Context, url string, transport http.RoundTripper, options Options) (*Report, error) {
	s, err := takeSample(ctx, newReader(url, transport), options)
	if err != nil {
		return nil, err
	}
	patients, err := choose(s.last(), options.Framework)
	if err != nil {
		return nil, err
	}
	e := newExam(s)
	report := &Report{
		Format: reportFormat, Master: url, Version: s.master.GetVersion(),
		Seconds: s.elapsed.Round(time.Millisecond).Seconds(), Agents: len(s.agents),
		Frameworks: []Diagnosis{}, Cluster: e.unmatchedMachines(), Unknowns: e.unknowns(),
	}
	for _, f := range patients {
		d := e.diagnose(f)
		if options.Framework != "" && d.State != starved {
			d.Withheld = e.withheld(f)
		}
		report.Frameworks = append(report.Frameworks, d)
	}
	slices.SortStableFunc(report.Frameworks, func(a, b Diagnosis) int {
		return cmp.Compare(slices.Index(stateOrder, a.State), slices.Index(stateOrder, b.State))
	})
	return report, nil
}

// choose returns the frameworks with an id or name, or all if it is empty.
// A removed framework is chosen only if no other matches.
func choose(r *reading, wanted string) ([]*framework, error) {
	if wanted == "" {
		return r.frameworks, nil
	}
	other := func(f *framework) bool { return f.id != wanted && f.name != wanted }
	if live := slices.DeleteFunc(slices.Clone(r.frameworks), other); len(live) > 0 {
		return live, nil
	}
	if removed := slices.DeleteFunc(slices.Clone(r.removed), other); len(removed) > 0 {
		return removed[len(removed)-1:], nil
	}
	if len(r.frameworks) == 0 {
		return nil, fmt.Errorf("%w: %q; the master lists none, so it has not subscribed, or this principal may not view it", ErrNoSuchFramework, wanted)
	}
	const shown = 20
	return nil, fmt.Errorf("%w: %q; the master lists %s", ErrNoSuchFramework, wanted, listed(namesNearest(r.frameworks, wanted), shown))
}

// namesNearest returns each name once, quoted, those most like wanted first.
func namesNearest(frameworks []*framework, wanted string) []string {
	wanted = strings.ToLower(wanted)
	sharedPairs := map[string]int{}
	var names []string
	for _, f := range frameworks {
		quoted, lower := fmt.Sprintf("%q", f.name), strings.ToLower(f.name)
		if _, seen := sharedPairs[quoted]; seen {
			continue
		}
		names, sharedPairs[quoted] = append(names, quoted), 0
		for i := range len(wanted) - 1 {
			if strings.Contains(lower, wanted[i:i+2]) {
				sharedPairs[quoted]++
			}
		}
	}
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(sharedPairs[b], sharedPairs[a]), cmp.Compare(len(a), len(b)))
	})
	return names
}
