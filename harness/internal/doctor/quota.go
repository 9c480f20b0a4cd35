package doctor

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

type quota struct {
	guarantee resources.Set
	limits    ceilings
}

// ceilings bound scalars by name, in thousandths. Unlike a set, they can hold a zero.
type ceilings map[string]int64

func newQuotas(response *master.Response_GetQuota) map[string]quota {
	quotas := map[string]quota{}
	for _, config := range response.Status.Configs {
		q := quota{quantitiesOf(config.Guarantees), ceilings{}}
		for name, limit := range config.Limits {
			q.limits[name] = resources.Milli(limit.Value)
		}
		quotas[config.Role] = q
	}
	if len(quotas) > 0 {
		return quotas
	}
	for _, info := range response.Status.Infos { // Before Mesos 1.9, a guarantee is also the limit.
		q := quota{quantities(amounts(info.Guarantee, anyResource)), ceilings{}}
		for _, item := range q.guarantee {
			q.limits[item.Name] = item.Milli
		}
		quotas[info.GetRole()] = q
	}
	return quotas
}

// recoverQuotas takes from the metrics the quotas that GET_QUOTA left out, and what roles have
// consumed if the agents do not show all of it. Mesos 1.9 and earlier do not publish the latter.
func (s *sample) recoverQuotas() {
	found, consumed := map[string]quota{}, map[string]resources.Set{}
	for metric, value := range s.last().metrics {
		parts := quotaMetric.FindStringSubmatch(metric)
		if _, steady := s.readings[0].metrics[metric]; parts == nil || !steady {
			continue
		}
		role, name, milli := parts[1], parts[2], resources.Milli(value)
		q := found[role]
		if q.limits == nil {
			q.limits = ceilings{}
		}
		switch parts[3] {
		case "guarantee":
			q.guarantee = q.guarantee.Plus(amount(name, milli))
		case "limit":
			q.limits[name] = milli
		default:
			consumed[role] = consumed[role].Plus(amount(name, milli))
			continue
		}
		found[role] = q
	}
	for _, role := range slices.Sorted(maps.Keys(found)) {
		if _, listed := s.quotas[role]; !listed {
			s.quotas[role], s.hidden.quotas = found[role], append(s.hidden.quotas, role)
		}
	}
	if s.hidden.hidesRoles() {
		s.consumed = consumed
	}
}

var quotaMetric = regexp.MustCompile(`^allocator/mesos/quota/roles/(.+)/resources/([^/]+)/(guarantee|limit|consumed)$`)

// trim cuts the unreserved part of a set down to the ceilings. Quota never withholds a reservation.
func (c ceilings) trim(set resources.Set) resources.Set {
	if len(c) == 0 {
		return set
	}
	trimmed := slices.Clone(set)
	for i, item := range trimmed {
		if ceiling, ok := c[item.Name]; ok && isUnreserved(item.Kind) {
			trimmed[i].Milli = min(item.Milli, ceiling)
		}
	}
	return slices.DeleteFunc(trimmed, func(item resources.Item) bool { return item.Milli <= 0 })
}

// below drops the ceilings that are too high to matter on any agent, so that more roles have equal ones.
func (c ceilings) below(largest resources.Set) ceilings {
	maps.DeleteFunc(c, func(name string, ceiling int64) bool { return ceiling >= largest.Quantity(name) })
	return c
}

func (c ceilings) String() string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(c)) {
		words = append(words, resources.Item{Kind: resources.Kind{Name: name}, Milli: c[name]}.String())
	}
	return strings.Join(words, " ")
}

// A quotaAccount is how far each role has got with its quota.
type quotaAccount struct {
	quotas   map[string]quota
	consumed map[string]resources.Set // by role with a quota: what it uses or has reserved
	unmet    map[string]resources.Set // by role: the rest of its guarantee
	allUnmet resources.Set
	free     resources.Set // unreserved, in the whole cluster
}

// newQuotaAccount counts the unreserved quantities in offered, by role, as consumed.
func newQuotaAccount(s *sample, offered map[string]resources.Set) *quotaAccount {
	account := &quotaAccount{quotas: s.quotas, consumed: map[string]resources.Set{}, unmet: map[string]resources.Set{}}
	if len(s.quotas) == 0 {
		return account
	}
	charged := map[string]resources.Set{}
	for _, a := range s.agents {
		account.free = account.free.Plus(a.unused.Where(isUnreserved))
		for role, used := range a.usedUnreserved {
			charged[role] = charged[role].Plus(used)
		}
		for _, item := range a.total.Where(isReserved) {
			charged[item.Role()] = charged[item.Role()].Plus(quantities(resources.Set{item}))
		}
	}
	account.free = account.free.Beyond(s.hidden.used.Beyond(s.hidden.reserved))
	for role, set := range offered {
		charged[role], account.free = charged[role].Plus(set), account.free.Beyond(set)
	}
	for role, q := range s.quotas {
		account.consumed[role] = sumWithin(charged, role)
		if counted, ok := s.consumed[role]; ok {
			account.consumed[role] = counted.Plus(sumWithin(offered, role))
		}
		account.unmet[role] = q.guarantee.Beyond(account.consumed[role])
		account.allUnmet = account.allUnmet.Plus(account.unmet[role])
	}
	return account
}

// belowLimit is what a role may still get before it reaches its limit.
func (a *quotaAccount) belowLimit(role string) ceilings {
	left := ceilings{}
	for name, limit := range a.quotas[role].limits {
		left[name] = max(limit-a.consumed[role].Quantity(name), 0)
	}
	return left
}

// besideGuarantees is what a role may get without eating into the guarantees of others.
func (a *quotaAccount) besideGuarantees(role string) ceilings {
	left := ceilings{}
	for _, needed := range a.allUnmet {
		left[needed.Name] = a.unmet[role].Quantity(needed.Name) + max(a.free.Quantity(needed.Name)-needed.Milli, 0)
	}
	return left
}

func (a *quotaAccount) limitEvidence(role string) string {
	return fmt.Sprintf("Role %q is limited to %v, and uses or has reserved %v.",
		role, a.quotas[role].limits, a.consumed[role])
}

func (a *quotaAccount) guaranteeEvidence(role string) string {
	var owed []string
	for _, other := range slices.Sorted(maps.Keys(a.unmet)) {
		if other != role && len(a.unmet[other]) > 0 {
			owed = append(owed, fmt.Sprintf("%v for role %q", a.unmet[other], other))
		}
	}
	return fmt.Sprintf("The cluster has %v unreserved and unused, and must keep %s.", a.free, listed(owed, examples))
}
