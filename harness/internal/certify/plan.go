// Package certify runs the certification plan, and writes, joins and checks bundles of its evidence.
package certify

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// FixedSeed generates the cases that are the same in every certification. A fresh seed must be above it.
const FixedSeed = 1

// A plan is all that a certification plays and asks for.
type plan struct {
	version    int
	properties []properties.Property
	pinned     []cases.Case
	defects    known.List        // Apache's, of any version
	features   []history.Feature // those that its reports account for

	release *release // nil for the plan that is played

	fixed, fresh int // how many cases come from the fixed seed, and from the fresh one
	// A topic that is short of exercises gets up to this many more batches, aimed at it.
	rounds     int
	batchSize  int
	batchSizes map[string]int // for the topics whose cases are slow

	minimum  int
	minimums map[string]int // for the properties that few cases reach
}

// extras are the features that a vendor has to set up besides the build. The plan does not ask for them.
var extras = []history.Feature{history.Authentication, history.ZooKeeper, history.Upgrades}

func extra(feature history.Feature) bool { return slices.Contains(extras, feature) }

// minimumOf is how often a property must be exercised.
func (p *plan) minimumOf(property properties.Property) int {
	if !property.Required() || slices.ContainsFunc(property.Needs, extra) {
		return 0
	}
	return cmp.Or(p.minimums[property.ID], p.minimum)
}

// defectsOf keeps the plan's defects that a target may have. The simulator has none.
func (p *plan) defectsOf(target cluster.Info) known.List {
	if target.Simulator {
		return nil
	}
	return runner.KnownFor(p.defects, target)
}

// topics are in the order of the catalogue.
func (p *plan) topics() []string {
	var topics []string
	for _, property := range p.properties {
		if !slices.Contains(topics, property.Topic()) {
			topics = append(topics, property.Topic())
		}
	}
	return topics
}

// firstBatches are played by every certification, and shared out among its shards.
func (p *plan) firstBatches(seed uint64) []report.Batch {
	return []report.Batch{{Seed: FixedSeed, Cases: p.fixed}, {Seed: seed, Cases: p.fresh}}
}

// topUp is the batch for a topic in a round, counted from 1. Its seed follows from the fresh one.
func (p *plan) topUp(seed uint64, topic string, round int) report.Batch {
	return report.Batch{
		Seed:  seed*10000 + uint64(round*100+slices.Index(p.topics(), topic)),
		Topic: topic, Cases: cmp.Or(p.batchSizes[topic], p.batchSize),
	}
}

// nextBatches returns a further batch for each topic that is short and has rounds left. Each topic
// belongs to one shard, which must reach the minimums alone, since it cannot see the counts of the others.
func (p *plan) nextBatches(
	seed uint64, shard runner.Shard, played []report.Batch, short func(topic string) bool,
) []report.Batch {
	var next []report.Batch
	for i, topic := range p.topics() {
		round := 1
		for slices.Contains(played, p.topUp(seed, topic, round)) {
			round++
		}
		if shard.Has(i) && round <= p.rounds && short(topic) {
			next = append(next, p.topUp(seed, topic, round))
		}
	}
	return next
}

// pinnedFor lists a shard's pinned cases, without those that need what the target lacks.
func (p *plan) pinnedFor(shard runner.Shard, lacks []string) []cases.Case {
	var chosen []cases.Case
	for i, c := range p.pinned {
		playable := runner.Playable(c, lacks)
		if p.release != nil {
			playable = p.release.Pinned[i].playable(lacks)
		}
		spared := slices.Contains(lacks, string(history.OwnCluster)) && runner.PinsCrash(c, p.defects)
		if shard.Has(i) && playable && !spared {
			chosen = append(chosen, c)
		}
	}
	return chosen
}

// generate yields a shard's cases of some batches.
func (p *plan) generate(batches []report.Batch, shard runner.Shard, lacks []string) iter.Seq[cases.Case] {
	return func(yield func(cases.Case) bool) {
		for _, b := range batches {
			part := runner.Plan{Seed: b.Seed, Cases: b.Cases, Shard: shard}
			if b.Topic != "" {
				part.Choice.Only, part.Shard = []string{b.Topic + ".*"}, runner.Shard{}
			}
			for c := range part.GeneratedFor(p.properties, lacks) {
				if !yield(c) {
					return
				}
			}
		}
	}
}

// fingerprint tells this plan from any other, also where the version does not. The fixed cases stand for the generator.
func (p *plan) fingerprint() string {
	if p.release != nil {
		return p.release.Fingerprint
	}
	parts := []any{
		p.version, p.pinned, p.defects, p.fresh, p.rounds, p.batchSize, p.batchSizes,
		slices.Collect(p.generate(p.firstBatches(0)[:1], runner.Shard{}, nil)),
	}
	for _, property := range p.properties {
		parts = append(parts, property.ID, property.Guarantee, property.Source, property.Needs, p.minimumOf(property))
	}
	text, _ := json.Marshal(parts) // plain data, which cannot fail
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}
