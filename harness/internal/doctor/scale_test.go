package doctor

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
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
		id, total := mesos.AgentID{Value: fmt.Sprintf("agent-%036d", i)}, parse("cpus:32;mem:65536;disk:65536;ports:[31000-32000]")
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
		frameworks[0].Offers = append(frameworks[0].Offers, mesos.Offer{ID: mesos.OfferID(id), AgentID: id, Resources: a.OfferedResources})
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
				if first := report.Frameworks[0].Causes[0]; first.ID != string(offersHoarded) || first.Agents != largeAgents {
					b.Fatalf("the first cause is %+v", first)
				}
			}
			b.ReportMetric(peakMegabytes(b), "peak-MB")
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
