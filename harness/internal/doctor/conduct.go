package doctor

import (
	"strings"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

const (
	frameworkMetrics  = "master/frameworks/"
	filterMetrics     = "allocator/mesos/offer_filters/roles/"
	allocationRuns    = "allocator/mesos/allocation_runs"
	declineCalls      = "master/messages_decline_offers"
	launchCalls       = "master/messages_launch_tasks"
	unreachableAgents = "master/slaves_unreachable"
	uptime            = "master/uptime_secs"

	connectedFrameworks    = "master/frameworks_connected"
	disconnectedFrameworks = "master/frameworks_disconnected"
	outstandingOffers      = "master/outstanding_offers"
)

// usedMetric drops the dozens of counters of calls, events and tasks that each framework has.
func usedMetric(name string) bool {
	return !strings.HasPrefix(name, frameworkMetrics) || strings.Contains(name, "/offers/") ||
		strings.HasSuffix(name, "/suppressed")
}

type offerCounts struct{ sent, accepted, declined, rescinded int }

// A conduct is what one framework did with its offers during the sample.
type conduct struct {
	metered      bool // the master publishes its metrics, without which the counts are zero
	during, ever offerCounts
	suppressed   map[string]bool // by role

	sightings    map[string]int  // in how many readings each offer was seen
	readingsWith int             // how many readings showed it with an offer
	sawUsable    bool            // one of its offers could run a task
	offered      map[string]bool // the names of the resources in such offers
	expiring     bool            // it lets its offers time out
}

// metricPrefixes maps framework ids to the start of their metrics' names. The names
// in them are those of the first subscription, so only the id can be relied on.
func metricPrefixes(metrics map[string]float64) map[string]string {
	prefixes := map[string]string{}
	for name := range metrics {
		if prefix, ok := strings.CutSuffix(name, "/offers/sent"); ok && strings.HasPrefix(name, frameworkMetrics) {
			_, id, _ := strings.Cut(strings.TrimPrefix(prefix, frameworkMetrics), "/")
			prefixes[id] = prefix + "/"
		}
	}
	return prefixes
}

func (s *sample) conducts() map[string]*conduct {
	conducts := map[string]*conduct{}
	prefixes := metricPrefixes(s.last().metrics)
	for _, f := range s.last().frameworks {
		conducts[f.id] = s.meter(f, prefixes[f.id])
	}
	for _, r := range s.readings {
		for _, f := range r.frameworks {
			if c := conducts[f.id]; c != nil {
				c.see(f.offers)
			}
		}
	}
	for _, f := range s.last().frameworks {
		conducts[f.id].expiring = s.letsOffersExpire(conducts[f.id], len(f.offers))
	}
	return conducts
}

func (s *sample) meter(f *framework, prefix string) *conduct {
	c := &conduct{
		metered: prefix != "", suppressed: map[string]bool{}, sightings: map[string]int{}, offered: map[string]bool{},
	}
	if !c.metered {
		return c
	}
	count := func(value func(metric string) int) offerCounts {
		of := func(name string) int { return value(prefix + "offers/" + name) }
		return offerCounts{of("sent"), of("accepted"), of("declined"), of("rescinded")}
	}
	c.during = count(s.growth)
	c.ever = count(func(metric string) int { return int(s.last().metrics[metric]) })
	for _, role := range f.roles {
		c.suppressed[role] = s.last().metrics[prefix+"roles/"+role+"/suppressed"] > 0
	}
	return c
}

func (c *conduct) see(offers []offer) {
	if len(offers) > 0 {
		c.readingsWith++
	}
	type place struct{ agent, role string }
	sums := map[place]resources.Set{}
	for _, o := range offers {
		c.sightings[o.id]++
		at := place{o.agent, o.role}
		sums[at] = sums[at].Plus(o.resources)
	}
	for _, sum := range sums {
		if runsATask(sum) {
			c.sawUsable = true
			addNames(c.offered, sum)
		}
	}
}

func addNames(names map[string]bool, set resources.Set) {
	for _, item := range set {
		names[item.Name] = true
	}
}

// letsOffersExpire has to infer, since Mesos counts a rescind without its reason.
func (s *sample) letsOffersExpire(c *conduct, held int) bool {
	answered := c.during.accepted + c.during.declined
	switch {
	case s.flags != nil && s.flags["offer_timeout"] == "":
		return false
	case !c.metered:
		return c.readingsWith > 1 && len(c.sightings) > max(held, 1) && s.answers() == 0
	case c.during.rescinded > 0:
		return c.during.rescinded > answered
	}
	// The timeout may be longer than the sample.
	return held > 0 && answered == 0 && c.ever.rescinded > c.ever.accepted+c.ever.declined
}

// answers counts the calls by which any framework declined or launched during the sample.
func (s *sample) answers() int { return s.growth(declineCalls) + s.growth(launchCalls) }

// keeps reports whether the framework sits on an offer, and is not about to answer it.
func (c *conduct) keeps(o offer) bool { return c.expiring || c.sightings[o.id] > 1 }

// filters is the most offer filters that any reading showed for a role, of all its frameworks together.
func (s *sample) filters(role string) int {
	most := 0.0
	for _, r := range s.readings {
		most = max(most, r.metrics[filterMetrics+role+"/active"])
	}
	return int(most)
}
