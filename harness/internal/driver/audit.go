package driver

import (
	"slices"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/ledger"
)

const probe = "probe"

// audit heals the cluster, lifts every restriction, and has all that is free
// offered. It comes before any teardown, which would hide a leak in the allocator.
func (p *play) audit() {
	for _, d := range p.Daemons() {
		if _, down := p.Mode(d); down {
			p.auditStep(cases.Step{Do: cases.StopMaintenance, Agent: d.Name})
		}
		p.auditStep(cases.Step{Do: cases.RestoreAgent, Agent: d.Name})
	}
	for _, f := range those(p.Frameworks, func(f *ledger.Framework) bool { return !f.Removed && !f.Connected() }) {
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
	// Leftovers too small to be offered alone show only when they can join the rest of their agent.
	if !p.Quiet() {
		p.auditStep(p.probeStep())
		for _, f := range p.Frameworks {
			p.auditStep(cases.Step{Do: cases.Decline, Framework: f.Name, Offers: []string{"all"}})
		}
	}
	p.auditStep(cases.Step{Do: cases.CompareState})
}

// auditStep plays a step that is not part of the case, if it has a subject.
func (p *play) auditStep(s cases.Step) {
	if !p.going() {
		return
	}
	if d := p.plan(s); d.actor != nobody {
		p.perform(history.Step{Label: string(s.Do), Text: d.text}, d)
	}
}

// probeStep subscribes a new framework that can be offered anything.
func (p *play) probeStep() cases.Step {
	roles := []string{probe}
	for _, a := range p.Agents {
		for _, item := range a.Total {
			if role := item.Role(); role != "" && !slices.Contains(roles, role) {
				roles = append(roles, role)
			}
		}
	}
	return cases.Step{Do: cases.Subscribe, Framework: p.name(probe), Roles: roles}
}

// probeShortfall tells a leak from a framework that was passed over, by whether a newcomer gets what is missing.
func (p *play) probeShortfall() {
	d := p.plan(p.probeStep())
	if d.do == nil {
		return
	}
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
