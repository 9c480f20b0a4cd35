package cases

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A builder turns a step's operations into Mesos's, out of the resources at hand.
type builder struct {
	*Planner
	framework  *model.Framework // nil for the operator
	agent      *model.Agent
	role       string
	left       resources.Set
	merged     bool // it comes from more than one offer
	operations []mesos.Offer_Operation
	texts      []string
	// unmade are the volumes of flawed CREATEs, which a later task can still name.
	unmade resources.Set
}

// trial returns a planner on which to find out whether operations fit. The names and notes that it gives are lost.
func (p *Planner) trial() *Planner {
	return &Planner{Model: p.Model, Owner: p.Owner, Avoid: p.Avoid, names: maps.Clone(p.names)}
}

// builderOn builds on a selection's offers.
func (p *Planner) builderOn(sel selection) *builder {
	base := sel.base
	b := &builder{Planner: p, framework: sel.framework, agent: base.Agent, role: base.Role, left: base.Resources}
	for i, o := range sel.offers {
		if o != base && o.Ended == "" && samePlace(o, base) && !slices.Contains(sel.offers[:i], o) {
			b.left, b.merged = b.left.Plus(o.Resources), true
		}
	}
	return b
}

// add adds operations in order, up to the first that does not fit, and reports whether they all did.
func (b *builder) add(ops ...Op) bool {
	return attempt(func() {
		for _, op := range ops {
			fits(Operations[op.Do].Build != nil)
			operation, text := Operations[op.Do].Build(b, op)
			b.operations, b.texts = append(b.operations, operation), append(b.texts, flawed(text, op.Flaw))
		}
	}) == ""
}

// fits gives up on the operation that is being built, unless a condition holds.
func fits(holds bool) { need(holds, "the operation does not fit") }

// conversion makes the Build of an operation on reservations or volumes. Such an operation can have an id.
// What a speculative one makes is at hand for the next in the same call.
func conversion(build buildFunc, speculative bool) buildFunc {
	return func(b *builder, op Op) (mesos.Offer_Operation, string) {
		operation, text := build(b, op)
		if op.Flaw == RepeatedOperationID {
			fits(b.framework != nil && len(b.framework.Operations) > 0)
			operation.ID = &mesos.OperationID{Value: last(b.framework.Operations)[0].ID}
		} else if op.Feedback {
			operation.ID = &mesos.OperationID{Value: b.name("op")}
		}
		if operation.ID != nil {
			text += " as " + operation.ID.Value
		}
		if c := model.ConversionOf(&operation); op.Flaw == "" {
			b.left = b.left.Beyond(c.From).Plus(when(speculative, c.To))
		}
		return operation, text
	}
}

type buildFunc = func(*builder, Op) (operation mesos.Offer_Operation, text string)

// needsOf says what an operation is built from.
func needsOf(op Op) string {
	return fmt.Sprintf("%s needs: %s%s%s%s", op.Do, Operations[op.Do].BuiltFrom,
		when(op.Reserved, ", a reservation"),
		when(op.Volume, ", a volume"),
		when(op.Flaw != "", ", and a subject for the flaw "+op.Flaw))
}

// noteCut notes an operation that gets less of something than it asks for.
func (b *builder) noteCut(op Op, got resources.Set) {
	for _, wanted := range amounts(op.Resources) {
		if have := counted(got, wanted.Name); have < wanted.Milli {
			const format = "%s got %s:%g of the %v that it asks for at most"
			text := fmt.Sprintf(format, op.Do, wanted.Name, float64(have)/1000, wanted)
			b.notes = append(b.notes, Departure{Text: text, Cut: true})
		}
	}
}

// can reports whether the framework has a capability. The operator has all.
func (b *builder) can(c mesos.FrameworkInfo_Capability_Type) bool {
	return b.framework == nil || b.framework.Can(c)
}

// owns reports whether a kind is reserved for the builder's own role. The operator owns all reservations.
func (b *builder) owns(k resources.Kind) bool {
	return reserved(k) && (b.framework == nil || k.Role() == b.role)
}

// proto writes resources as the framework, or the operator, would.
func (b *builder) proto(set resources.Set) []mesos.Resource {
	format := resources.Refined
	if !b.can(mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT) {
		format = resources.Legacy
	}
	return set.Proto(format, when(b.framework != nil && b.can(mesos.FrameworkInfo_Capability_MULTI_ROLE), b.role))
}

// amounts reads the first of some texts that is not empty.
func amounts(texts ...string) resources.Set {
	list, _ := ParseAmounts(cmp.Or(texts...)) // cases are validated
	var items []resources.Item
	for _, amount := range list {
		items = append(items, resources.Scalar(amount.Name, amount.Value))
	}
	return resources.Of(items...)
}

// carve finds up to the wanted amount of each resource among what is left, in the first kind that passes a test.
// The tests are tried in order. Ports are wanted by number.
func (b *builder) carve(want resources.Set, tests ...func(resources.Kind) bool) resources.Set {
	var found []resources.Item
	for _, wanted := range want {
		for _, test := range tests {
			fitting := b.left.Where(func(k resources.Kind) bool {
				return k.Name == wanted.Name && !k.IsVolume() && test(k)
			})
			if len(fitting) > 0 {
				most := slices.MaxFunc(fitting, func(x, y resources.Item) int { return cmp.Compare(x.Milli, y.Milli) })
				found = append(found, portion(most, wanted.Milli))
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

func reserved(k resources.Kind) bool { return k.Reservations != "" }

// excess is more of a kind than any agent has.
func excess(k resources.Kind) resources.Set {
	return resources.Of(resources.Item{Kind: k, Milli: 1e12})
}

// staysUnacknowledged is the risk of an operation with an id: if that is never acknowledged, it stays on its agent.
func staysUnacknowledged(p *Planner, s Step) bool {
	withholds := func(f *Scheduler) bool { return f.Withholds }
	hasID := s.Ops[0].Feedback || s.Flaw == RepeatedOperationID
	return hasID && slices.ContainsFunc(slices.Collect(maps.Values(p.Schedulers)), withholds)
}
