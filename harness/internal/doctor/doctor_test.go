package doctor

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
)

func TestChoosesByIDAndListsNearNames(t *testing.T) {
	all := load(t, "hoarded").examine(t, "").Frameworks
	if len(all) != 4 || all[0].State != starved || all[3].Name != "hoarder" || all[3].State != served {
		t.Fatalf("got %+v, want three starved frameworks and then the hoarder", all)
	}
	if chosen := load(t, "hoarded").examine(t, all[3].ID).Frameworks; len(chosen) != 1 || chosen[0].Name != "hoarder" {
		t.Errorf("the hoarder's id chose %+v", chosen)
	}
	_, err := Examine(t.Context(), "http://master.invalid", load(t, "hoarded"), Options{Framework: "Patinet"})
	if !errors.Is(err, ErrNoSuchFramework) || !strings.Contains(err.Error(), `lists "patient", `) {
		t.Errorf("error is %v, want one that lists the patient first", err)
	}
}

func TestDoesWithoutWhatItMayNotRead(t *testing.T) {
	replies := load(t, "leftovers")
	delete(replies, master.Call_GET_FLAGS)
	report := replies.examine(t, patientName)
	scenario{
		want: leftoversTooSmall, inferred: true, says: "only Mesos's default", hides: []string{"view_flags"},
	}.check(t, report)
	if !slices.ContainsFunc(report.Unknowns, func(note string) bool { return strings.Contains(note, "GET_FLAGS") }) {
		t.Errorf("the unknowns do not name GET_FLAGS: %q", report.Unknowns)
	}
}

func TestTextFromTheClusterStaysText(t *testing.T) {
	replies := load(t, "reserved")
	replies.edit(t, master.Call_GET_AGENTS, func(r *master.Response) {
		r.GetAgents.Agents[0].AgentInfo.Hostname = "a\x1b[2J\nb\u202e"
	})
	var text strings.Builder
	must(t, replies.examine(t, patientName).WriteText(&text))
	if !strings.Contains(text.String(), `a\x1b[2J\nb\u202e`) {
		t.Errorf("the hostname is not escaped in %q", text.String())
	}
}

func inRegion(name string) *mesos.DomainInfo {
	return &mesos.DomainInfo{
		FaultDomain: &mesos.DomainInfo_FaultDomain{Region: mesos.DomainInfo_FaultDomain_RegionInfo{Name: name}},
	}
}

// These need hardware or set-ups that the real clusters lack, so a recorded sample is edited.
func TestCapabilitiesThatAgentsNeed(t *testing.T) {
	for capability, change := range map[mesos.FrameworkInfo_Capability_Type]func(*master.Response_GetAgents_Agent){
		mesos.FrameworkInfo_Capability_GPU_RESOURCES: func(a *master.Response_GetAgents_Agent) {
			a.TotalResources = append(a.TotalResources, scalar("gpus", 1))
		},
		mesos.FrameworkInfo_Capability_REGION_AWARE: func(a *master.Response_GetAgents_Agent) {
			a.AgentInfo.Domain = inRegion("far")
		},
		mesos.FrameworkInfo_Capability_REVOCABLE_RESOURCES: func(a *master.Response_GetAgents_Agent) {
			slack := scalar("cpus", 1)
			slack.Revocable = &mesos.Resource_RevocableInfo{}
			a.TotalResources = []mesos.Resource{slack, scalar("mem", 512)}
		},
	} {
		for capable, want := range map[bool]scenario{
			false: {want: capabilityMissing, says: capability.String()},
			true:  {want: filtered, inferred: true},
		} {
			replies := load(t, "filtered")
			replies.edit(t, master.Call_GET_MASTER, func(r *master.Response) {
				r.GetMaster.MasterInfo.Domain = inRegion("home")
			})
			replies.edit(t, master.Call_GET_AGENTS, func(r *master.Response) { change(&r.GetAgents.Agents[0]) })
			replies.edit(t, master.Call_GET_FRAMEWORKS, func(r *master.Response) {
				for i := range r.GetFrameworks.Frameworks {
					if info := &r.GetFrameworks.Frameworks[i].FrameworkInfo; capable {
						info.Capabilities = append(info.Capabilities, mesos.FrameworkInfo_Capability{Type: capability})
					}
				}
			})
			want.check(t, replies.examine(t, patientName))
		}
	}
}

func TestAdmitsWhenItCannotExplain(t *testing.T) {
	replies := load(t, "filtered")
	replies.edit(t, master.Call_GET_METRICS, func(r *master.Response) {
		r.GetMetrics.Metrics = slices.DeleteFunc(r.GetMetrics.Metrics, func(m mesos.Metric) bool {
			return strings.HasPrefix(m.Name, "allocator/")
		})
	})
	scenario{want: unexplained, inferred: true, says: "0 allocation runs"}.check(t, replies.examine(t, patientName))
}

func TestEachPredicateOfADumpIsUnderstood(t *testing.T) {
	const saved = `{"groups":[
		{"attribute_constraints":[
			{"selector":{"attribute_name":"a"},"predicate":{"exists":{}}},
			{"selector":{"attribute_name":"b"},"predicate":{"not_exists":{}}},
			{"selector":{"attribute_name":"c"},"predicate":{"text_equals":{"value":"1"}}}]},
		{"attribute_constraints":[
			{"selector":{"pseudoattribute_type":"HOSTNAME"},"predicate":{"text_not_equals":{"value":"2"}}},
			{"selector":{"pseudoattribute_type":"REGION"},"predicate":{"text_matches":{"regex":"3"}}},
			{"selector":{"pseudoattribute_type":"ZONE"},"predicate":{"text_not_matches":{"regex":"4"}}}]}]}`
	const want = `a exists and b is absent and c == "1", or HOSTNAME != "2" and REGION =~ "3" and ZONE !~ "4"`
	var constraints roleConstraints
	must(t, json.Unmarshal([]byte(saved), &constraints))
	if got := describeConstraints(constraints.groups()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// Findings are shared between frameworks, which must not change any of them.
func TestAFrameworkIsDiagnosedAloneAsAmongOthers(t *testing.T) {
	for _, sc := range scenarios {
		for _, among := range load(t, sc.name).examine(t, "").Frameworks {
			alone := load(t, sc.name).examine(t, among.ID).Frameworks[0]
			if alone.Withheld = nil; !reflect.DeepEqual(alone, among) {
				t.Errorf("%s: alone %+v, among others %+v", sc.name, alone, among)
			}
		}
	}
}

func TestALoopIsReportedOnceAmongAllFrameworks(t *testing.T) {
	for _, name := range []string{"restart-loop", "restart-loop-leaving-ids", "restart-loop-forgotten"} {
		for _, away := range []bool{false, true} {
			replies := load(t, name)
			if away { // The last reading falls between two of its ids.
				last := recording{master.Call_GET_FRAMEWORKS: replies[master.Call_GET_FRAMEWORKS][readingsPerSample-1:]}
				last.edit(t, master.Call_GET_FRAMEWORKS, func(r *master.Response) {
					r.GetFrameworks.Frameworks = slices.DeleteFunc(r.GetFrameworks.Frameworks,
						func(f master.Response_GetFrameworks_Framework) bool {
							return f.FrameworkInfo.Name == patientName && f.Connected
						})
				})
			}
			patients := slices.DeleteFunc(replies.examine(t, "").Frameworks, func(d Diagnosis) bool {
				return d.Name != patientName
			})
			if len(patients) != 1 || patients[0].Causes[0].ID != string(restartLoop) {
				t.Errorf("%s, away %t: got %+v, want one loop", name, away, patients)
			}
		}
	}
}

// On a busy cluster, tasks end between the call for the metrics and the call for the agents.
func TestTasksThatComeAndGoAreNotCalledHidden(t *testing.T) {
	replies, used := load(t, "healthy-beside-acls"), []float64{1, 1, 1, 3, 1.5}
	replies.edit(t, master.Call_GET_METRICS, func(r *master.Response) {
		i := slices.IndexFunc(r.GetMetrics.Metrics, func(m mesos.Metric) bool { return m.Name == "master/cpus_used" })
		r.GetMetrics.Metrics[i].Value, used = &used[0], used[1:]
	})
	if hidden := replies.examine(t, patientName).Hidden; len(hidden) > 0 {
		t.Errorf("hidden are %+v", hidden)
	}
}
