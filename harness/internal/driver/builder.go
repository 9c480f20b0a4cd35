package driver

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A builder turns a step's operations into Mesos's, out of the resources at hand.
type builder struct {
	owner      owner
	framework  *model.Framework // nil for the operator
	agent      *model.Agent
	role       string
	left       resources.Set
	merged     bool           // it comes from more than one offer
	counts     map[string]int // of the names given; a trial has its own
	operations []mesos.Offer_Operation
	texts      []string
	departures []Departure
	// unmade are the volumes of flawed CREATEs, which a later task can still name.
	unmade resources.Set
}

// newBuilder builds on a selection's offers. A trial only finds out whether the operations fit.
func (p *play) newBuilder(sel selection, trial bool) *builder {
	base := sel.base
	b := &builder{owner: p.owner, framework: sel.framework, agent: base.Agent, role: base.Role, left: base.Resources, counts: p.counts}
	if trial {
		b.counts = maps.Clone(p.counts)
	}
	for i, o := range sel.offers {
		if o != base && o.Ended == "" && o.Agent == base.Agent && o.Role == base.Role && !slices.Contains(sel.offers[:i], o) {
			b.left, b.merged = b.left.Plus(o.Resources), true
		}
	}
	return b
}

// addAll adds operations in order, and reports whether they all fit.
func (b *builder) addAll(ops []cases.Op) bool { return b.addWhileFitting(ops) == len(ops) }

// addWhileFitting adds operations up to the first that does not fit, and returns how many it added.
func (b *builder) addWhileFitting(ops []cases.Op) int {
	for i, op := range ops {
		add := b.convert
		if op.Do == cases.Launch || op.Do == cases.LaunchGroup {
			add = b.launch
		}
		if !add(op) {
			return i
		}
	}
	return len(ops)
}

// noteCut notes an operation that gets less of something than it asks for.
func (b *builder) noteCut(op cases.Op, got resources.Set) {
	for _, wanted := range amounts(op.Resources, "") {
		if have := counted(got, wanted.Name); have < wanted.Milli {
			text := fmt.Sprintf("%s got %s:%g of the %v that it asks for at most", op.Do, wanted.Name, float64(have)/1000, wanted)
			b.departures = append(b.departures, Departure{Text: text, Cut: true})
		}
	}
}

func (b *builder) instead(format string, args ...any) {
	b.departures = append(b.departures, Departure{Text: fmt.Sprintf(format, args...)})
}

func (b *builder) name(prefix string) string {
	b.counts[prefix]++
	return fmt.Sprint(prefix, b.counts[prefix])
}

// proto writes resources as the framework, or the operator, would.
func (b *builder) proto(set resources.Set) []mesos.Resource {
	format, role := resources.Refined, ""
	if f := b.framework; f != nil {
		if !f.Can(mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT) {
			format = resources.Legacy
		}
		if f.Can(mesos.FrameworkInfo_Capability_MULTI_ROLE) {
			role = b.role
		}
	}
	return set.Proto(format, role)
}

func amounts(text, fallback string) resources.Set {
	list, _ := cases.ParseAmounts(cmp.Or(text, fallback)) // cases are validated
	items := make([]resources.Item, len(list))
	for i, amount := range list {
		items[i] = resources.Scalar(amount.Name, amount.Value)
	}
	return resources.Of(items...)
}

// carve finds up to the wanted amount of each resource among what is left, in the first kind that passes a test.
// The tests are tried in order. Ports are wanted by number.
func (b *builder) carve(want resources.Set, tests ...func(resources.Kind) bool) resources.Set {
	var found []resources.Item
	for _, wanted := range want {
		for _, test := range tests {
			fitting := b.left.Where(func(k resources.Kind) bool { return k.Name == wanted.Name && !k.IsVolume() && test(k) })
			if len(fitting) > 0 {
				found = append(found, portion(slices.MaxFunc(fitting, func(x, y resources.Item) int { return cmp.Compare(x.Milli, y.Milli) }), wanted.Milli))
				break
			}
		}
	}
	return resources.Of(found...)
}

func portion(item resources.Item, milli int64) resources.Item {
	part := resources.Item{Kind: item.Kind, Milli: min(item.Milli, milli)}
	count := uint64(milli / 1000)
	for _, r := range item.Ranges {
		if count > 0 {
			r.End = min(r.End, r.Begin+count-1)
			part.Ranges, count = append(part.Ranges, r), count-(r.End-r.Begin+1)
		}
	}
	return part
}

// counted is the amount of a resource in thousandths, where each port counts as one.
func counted(set resources.Set, name string) int64 {
	milli := set.Quantity(name)
	for _, item := range set.Where(func(k resources.Kind) bool { return k.Name == name }) {
		for _, r := range item.Ranges {
			milli += 1000 * int64(r.End-r.Begin+1)
		}
	}
	return milli
}

func unreserved(k resources.Kind) bool { return k.Reservations == "" }
func reserved(k resources.Kind) bool   { return k.Reservations != "" }

// excess is more of a kind than any agent has.
func excess(k resources.Kind) resources.Set {
	return resources.Of(resources.Item{Kind: k, Milli: 1e12})
}
