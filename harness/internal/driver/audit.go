package driver

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

const probe = "probe"

// audit heals the cluster, lifts every restriction, and has all that is free
// offered. It comes before any teardown, which would hide a leak in the allocator.
func (p *play) audit() {
	if p.healLinks(); p.going() {
		p.noteEmptyTreatments()
	}
	for _, d := range p.Daemons() {
		if _, down := p.Mode(d); down {
			p.auditStep(cases.Step{Do: cases.StopMaintenance, Agent: d.Name})
		}
		p.auditStep(cases.Step{Do: cases.RestoreAgent, Agent: d.Name})
	}
	for _, f := range those(p.Frameworks, func(f *model.Framework) bool { return !f.Removed && !f.Connected() }) {
		p.auditStep(cases.Step{Do: cases.Reconnect, Framework: f.Name})
	}
	p.auditStep(cases.Step{Do: cases.Acknowledge})
	for _, d := range p.Daemons() {
		p.auditStep(cases.Step{Do: cases.Reactivate, Agent: d.Name})
	}
	for _, role := range p.QuotaRoles() {
		p.auditStep(cases.Step{Do: cases.Quota, Role: role})
	}
	for _, f := range those(p.Frameworks, p.Restricted) {
		p.auditStep(cases.Step{Do: cases.Revive, Framework: f.Name})
	}
	if p.going() && !p.Quiet() {
		p.performAudit(cases.Subscribe, p.probe())
	}
	p.auditStep(cases.Step{Do: cases.CompareState})
}

// auditStep plays a step that is not part of the case, if it has a subject.
func (p *play) auditStep(s cases.Step) {
	if !p.going() {
		return
	}
	if d := p.plan(s); !d.skipped {
		p.performAudit(s.Do, d)
	}
}

func (p *play) performAudit(action cases.Action, d deed) {
	p.perform(history.Step{Label: string(action), Text: d.text}, d)
}

// probe subscribes a new framework that can be offered anything, and if the target allows, however little.
func (p *play) probe() deed {
	roles := []string{probe}
	for _, a := range p.Agents {
		for _, item := range a.Total {
			if role := item.Role(); role != "" && !slices.Contains(roles, role) {
				roles = append(roles, role)
			}
		}
	}
	name := p.name(probe + "-")
	info := p.frameworkInfo(name, cases.Step{Roles: roles})
	admitGPUs(&info)
	if p.Has(history.OfferFilters) {
		info.OfferFilters = map[string]mesos.OfferFilters{}
		for _, role := range roles {
			info.OfferFilters[role] = mesos.OfferFilters{MinAllocatableResources: &mesos.OfferFilters_MinAllocatableResources{}}
		}
	}
	return deed{text: name + " subscribes with " + roleList(roles), do: func() {
		p.actors[name] = &actor{}
		p.openSubscription(name, profile{info: info}, "")
	}}
}

// probeShortfall tells a leak from a framework that was passed over, by whether a newcomer gets what is missing.
func (p *play) probeShortfall() {
	d := p.probe()
	p.record(history.Record{Step: &history.Step{Label: string(cases.Subscribe), Text: d.text}})
	d.do()
	began := p.now()
	for round := 0; p.working() && (round < hurriedBarriers || p.now()-began < 5*p.timedInterval() || len(p.Due()) > 0 && p.now()-began < p.timing.Offer); round++ {
		p.kick()
		p.flush(true)
		p.awaitRecords(p.timedInterval())
	}
	p.record(history.Record{Settle: &history.Settle{Waited: p.now() - began}})
}
