package doctor

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"syscall"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

const (
	largeAgents        = 5000
	largeTasksPerAgent = 20
	largeFrameworks    = 500
	metricsOfFramework = 80
)

func scalar(name string, value float64) mesos.Resource {
	return resources.Set{resources.Scalar(name, value)}.Proto(resources.Endpoint, "")[0]
}

// largeCluster makes up a state that is costly to read and to survey: each framework
// has its own role, each task on an agent is another's, and every agent is on offer.
func largeCluster(b *testing.B) recording {
	parse := func(format string, args ...any) resources.Set {
		set, err := resources.Parse(fmt.Sprintf(format, args...))
		must(b, err)
		return set
	}
	frameworks := make([]master.Response_GetFrameworks_Framework, largeFrameworks)
	used := make([]resources.Set, largeFrameworks)
	role := func(i int) string { return fmt.Sprintf("role-%d", i) }
	agents := make([]master.Response_GetAgents_Agent, largeAgents)
	for i := range agents {
		id := mesos.AgentID{Value: fmt.Sprintf("agent-%036d", i)}
		total := parse("cpus:32;mem:65536;disk:65536;ports:[31000-32000]")
		a := &agents[i]
		a.AgentInfo = mesos.AgentInfo{ID: &id, Hostname: id.Value, Resources: total.Proto(resources.Endpoint, "")}
		a.Active, a.TotalResources = true, a.AgentInfo.Resources
		for n := range largeTasksPerAgent {
			owner := (i*largeTasksPerAgent + n) % largeFrameworks
			task := parse("cpus:1;mem:1024;disk:1024;ports:[%d-%[1]d]", 31000+2*((i+n)%500))
			a.AllocatedResources = append(a.AllocatedResources, task.Proto(resources.Endpoint, role(owner))...)
			total, used[owner] = total.Beyond(task), used[owner].Plus(task)
		}
		a.OfferedResources = total.Proto(resources.Endpoint, role(0))
		frameworks[0].Offers = append(frameworks[0].Offers,
			mesos.Offer{ID: mesos.OfferID(id), AgentID: id, Resources: a.OfferedResources})
	}
	var metrics []mesos.Metric
	for i := range frameworks {
		f, name := &frameworks[i], fmt.Sprintf("framework-%036d", i)
		f.FrameworkInfo = mesos.FrameworkInfo{Name: name, ID: &mesos.FrameworkID{Value: name}, Role: new(role(i))}
		f.Active, f.Connected, f.AllocatedResources = true, true, used[i].Proto(resources.Endpoint, role(i))
		prefix := frameworkMetrics + name + "/" + name
		metrics = append(metrics, mesos.Metric{Name: prefix + "/offers/sent", Value: new(1.0)})
		for n := range metricsOfFramework - 1 {
			metrics = append(metrics, mesos.Metric{Name: fmt.Sprintf("%s/calls/kind-%d", prefix, n), Value: new(1.0)})
		}
	}
	replies := load(b, "hoarded")
	replies.edit(b, master.Call_GET_AGENTS, func(r *master.Response) { r.GetAgents.Agents = agents })
	replies.edit(b, master.Call_GET_FRAMEWORKS, func(r *master.Response) { r.GetFrameworks.Frameworks = frameworks })
	replies.edit(b, master.Call_GET_METRICS, func(r *master.Response) { r.GetMetrics.Metrics = metrics })
	return replies
}

// BenchmarkLargeCluster examines every framework of a mock master. The peak
// memory is the whole process's, so it includes the mock.
func BenchmarkLargeCluster(b *testing.B) {
	replies := largeCluster(b)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		kind, _ := callOf(request)
		_, _ = w.Write(replies[kind][0])
	}))
	defer server.Close()
	for name, options := range map[string]Options{"default": {Duration: DefaultDuration}, "no-waiting": {}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				report, err := Examine(b.Context(), server.URL, wire.NewTransport(), options)
				must(b, err)
				must(b, report.WriteText(io.Discard))
				first := report.Frameworks[0].Causes[0]
				if first.ID != string(offersHoarded) || first.Agents != largeAgents {
					b.Fatalf("the first cause is %+v", first)
				}
			}
			b.ReportMetric(peakMegabytes(b), "peak-MB")
		})
	}
}

// largeDump repeats the one agent and the one task of a recorded dump, in the shape of [largeCluster].
// The agents are full, so that every framework is surveyed.
func largeDump(b *testing.B, form string) string {
	var state map[string]any
	must(b, json.Unmarshal(loadDumps(b, "full")[form], &state))
	at := func(value any, path ...string) map[string]any {
		for _, key := range path {
			value = value.(map[string]any)[key]
		}
		return value.(map[string]any)
	}
	// repeat makes a list of n copies of a value, in each of which the ids have their own ending.
	ids := regexp.MustCompile(`([0-9a-f]{12}-S?)\d+"`)
	repeat := func(value any, n int) json.RawMessage {
		text, err := json.Marshal(value)
		must(b, err)
		copies := make([][]byte, n)
		for i := range copies {
			copies[i] = ids.ReplaceAll(text, fmt.Appendf(nil, `${1}%d"`, i))
		}
		return slices.Concat([]byte("["), bytes.Join(copies, []byte(",")), []byte("]"))
	}
	first := func(holder map[string]any, key string) any { return holder[key].([]any)[0] }
	const tasks = largeAgents * largeTasksPerAgent
	if form == formV1 {
		agents, frameworks := at(state, "get_state", "get_agents"), at(state, "get_state", "get_frameworks")
		taskList := at(state, "get_state", "get_tasks")
		agents["agents"] = repeat(first(agents, "agents"), largeAgents)
		frameworks["frameworks"] = repeat(first(frameworks, "frameworks"), largeFrameworks)
		taskList["tasks"] = repeat(first(taskList, "tasks"), tasks)
	} else {
		frameworks := state["frameworks"].([]any)
		tenant := at(frameworks[slices.IndexFunc(frameworks, func(f any) bool { return at(f)["name"] == "tenant" })])
		tenant["tasks"] = repeat(first(tenant, "tasks"), tasks/largeFrameworks)
		state["slaves"] = repeat(first(state, "slaves"), largeAgents)
		state["frameworks"] = repeat(tenant, largeFrameworks)
	}
	text, err := json.Marshal(state)
	must(b, err)
	path := filepath.Join(b.TempDir(), form+".json")
	must(b, os.WriteFile(path, text, 0o644))
	return path
}

func BenchmarkLargeDump(b *testing.B) {
	for _, form := range []string{formV0, formV1} {
		b.Run(form, func(b *testing.B) {
			path := largeDump(b, form)
			for b.Loop() {
				file, err := os.Open(path)
				must(b, err)
				report, err := ExamineDump(file, path, "")
				must(b, errors.Join(err, file.Close()))
				must(b, report.WriteText(io.Discard))
				first := report.Frameworks[0].Causes[0]
				if first.ID != string(agentsFull) || first.Agents != largeAgents {
					b.Fatalf("the first cause is %+v", first)
				}
			}
			info, err := os.Stat(path)
			must(b, err)
			b.ReportMetric(float64(info.Size())/1e6, "file-MB")
		})
	}
}

func peakMegabytes(b *testing.B) float64 {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	if runtime.GOOS == "darwin" {
		return float64(usage.Maxrss) / 1e6
	}
	return float64(usage.Maxrss) * 1024 / 1e6
}
