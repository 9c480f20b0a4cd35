package model

import (
	"slices"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A View is what the master should say of its agents and frameworks at one moment. Later records do not change it.
type View struct {
	Agents map[*Agent]AgentView
	// Frameworks leaves out those that were removed.
	Frameworks map[*Framework]FrameworkView
}

// An AgentView is an agent at one moment.
type AgentView struct {
	Link Link
	// Recovering is set if it has not registered since the master restarted.
	Recovering            bool
	Deactivated, Draining bool
	Total                 resources.Set
	Holdings              []Holding
}

// A FrameworkView is a framework at one moment.
type FrameworkView struct {
	Stream             *Stream // nil unless it is connected
	Stalled, Forgotten bool
	InfoAt             int // the record that gave it its FrameworkInfo
	Inverse            []*InverseOffer
}

// View renders the present moment.
func (m *Model) View() View {
	v := View{make(map[*Agent]AgentView, len(m.Agents)), map[*Framework]FrameworkView{}}
	for _, a := range m.Agents {
		holdings := slices.Collect(a.Holdings)
		v.Agents[a] = AgentView{a.Link, a.recovering, a.Deactivated != 0, a.Draining, a.Total, holdings}
	}
	for _, f := range m.Frameworks {
		if !f.Removed {
			v.Frameworks[f] = FrameworkView{f.Stream, f.Connected() && f.Offline(), f.Forgotten, f.infoAt, f.Inverse}
		}
	}
	return v
}

// FirstView renders the start of the history.
func (m *Model) FirstView() View {
	v := View{Agents: map[*Agent]AgentView{}}
	for _, a := range m.Agents[:len(m.Start.Agents)] {
		v.Agents[a] = AgentView{Total: a.resources}
	}
	return v
}

// FrameworkWithID returns the framework with an id, or nil.
func (set *FrameworkSet) FrameworkWithID(id string) *Framework { return set.frameworks[id] }

// Joining reports whether a daemon with some hostname is about to register under an id that is not yet known.
func (set *AgentSet) Joining(hostname string) bool {
	return slices.ContainsFunc(set.Agents, func(a *Agent) bool { return a.Hostname == hostname && a.joining })
}
