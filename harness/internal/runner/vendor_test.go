package runner

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/fixtures/simmesos"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

const vendorSecret = "s3cr3t-of-the-vendor"

var vendorToken = base64.StdEncoding.EncodeToString([]byte("vendor:" + vendorSecret))

// vendorAgents differ from every shape. Two of them share a machine.
var vendorAgents = [][]string{
	{"--hostname=Node.example", "--resources=cpus:2;cpus(web):1;disk(web):512", "--attributes=rack:5;gen:new"},
	{"--hostname=Node.example", "--resources=cpus:8;mem:1000;gpus:1", "--attributes=rack:r1"},
	{"--hostname=other"},
}

// A vendor runs the simulator's daemons by hand, behind a proxy that watches what the harness sends.
type vendor struct {
	*testing.T
	address string // of the master itself
	spec    string
	options cluster.Options

	writes  atomic.Int32 // calls that are not reads
	refused atomic.Int32 // the type of operator call that gets a 403
	hook    atomic.Pointer[func(master.Call_Type)]
}

func startVendor(t *testing.T, masterFlags ...string) *vendor {
	v := &vendor{T: t, options: cluster.Options{Remote: cluster.Remote{Disposable: true}}}
	credentials := filepath.Join(t.TempDir(), "credentials")
	v.must(os.WriteFile(credentials,
		fmt.Appendf(nil, `{"credentials":[{"principal":"vendor","secret":%q}]}`, vendorSecret), 0o600))
	v.address = v.daemon("mesos-master", append(masterFlags, "--credentials="+credentials,
		"--authenticate_http_readwrite", "--authenticate_http_frameworks", "--http_framework_authenticators=basic"))
	for i, flags := range vendorAgents {
		v.daemon("mesos-agent", slices.Concat(flags, []string{"--master=" + v.address}))
		for deadline := time.Now().Add(time.Minute); len(v.agents()) <= i; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("an agent did not register")
			}
		}
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: v.address})
	proxy.Transport, proxy.ErrorLog = wire.NewTransport(), log.New(io.Discard, "", 0)
	front := httptest.NewServer(v.watching(proxy))
	t.Cleanup(front.Close)
	v.spec = "http://vendor:" + vendorSecret + "@" + front.Listener.Addr().String()
	return v
}

func (v *vendor) must(err error) {
	v.Helper()
	if err != nil {
		v.Fatal(err)
	}
}

func (v *vendor) daemon(program string, flags []string) string {
	d, err := simmesos.Start(program, append(flags, "--port=0", "--work_dir="+v.TempDir()), nil)
	v.must(err)
	v.Cleanup(d.Kill)
	return d.Addr()
}

func (v *vendor) watching(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		var call master.Call
		if r.URL.Path == wire.OperatorPath {
			_ = wire.Encoding(r.Header.Get("Content-Type")).Decode(body, &call)
		}
		if !strings.HasPrefix(call.Type.String(), "GET_") {
			v.writes.Add(1)
		}
		if hook := v.hook.Load(); hook != nil {
			(*hook)(call.Type)
		}
		if call.Type != master.Call_UNKNOWN && int32(call.Type) == v.refused.Load() {
			http.Error(w, "not with "+r.Header.Get("Authorization"), http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// on does something just before the master gets a type of call.
func (v *vendor) on(want master.Call_Type, do func()) {
	v.hook.Store(new(func(got master.Call_Type) {
		if got == want {
			do()
		}
	}))
}

func (v *vendor) lab() *Lab {
	target, err := cluster.Open(v.Context(), v.spec, v.options)
	v.must(err)
	lab := NewLab(target, LabOptions{TimeScale: v.options.TimeScale})
	v.Cleanup(func() { _ = errors.Join(lab.Close(), target.Close()) })
	return lab
}

// run also returns what closing the lab says.
func (v *vendor) run(ctx context.Context, plan Plan) (*report.Report, error) {
	lab := v.lab()
	return Run(ctx, lab, plan), lab.Close()
}

// send posts JSON straight to the master, as someone else. A stream stays open until the test ends.
func (v *vendor) send(path, call string) io.Reader {
	request, err := http.NewRequestWithContext(v.Context(),
		http.MethodPost, "http://"+v.address+path, strings.NewReader(call))
	v.must(err)
	request.Header = http.Header{"Content-Type": {string(wire.JSON)}, "Authorization": {"Basic " + vendorToken}}
	response, err := wire.NewTransport().RoundTrip(request)
	v.must(err)
	v.Cleanup(func() { response.Body.Close() })
	if response.StatusCode/100 != 2 {
		v.Errorf("%s got %s", call, response.Status)
	}
	return response.Body
}

func (v *vendor) read(call master.Call_Type) *master.Response {
	var response master.Response
	body, err := io.ReadAll(v.send(wire.OperatorPath, fmt.Sprintf(`{"type":"%v"}`, call)))
	v.must(errors.Join(err, wire.JSON.Decode(body, &response)))
	return &response
}

// agents are in the order of [vendorAgents].
func (v *vendor) agents() []master.Response_GetAgents_Agent {
	agents := v.read(master.Call_GET_AGENTS).GetGetAgents().GetAgents()
	return slices.SortedFunc(slices.Values(agents), func(a, b master.Response_GetAgents_Agent) int {
		return strings.Compare(a.AgentInfo.ID.Value, b.AgentInfo.ID.Value)
	})
}

// state describes the cluster without its ids, so that two clusters can be compared.
func (v *vendor) state() string {
	state := v.read(master.Call_GET_STATE).GetGetState()
	text := fmt.Sprintln(len(state.GetTasks.Tasks), "tasks")
	for _, f := range state.GetFrameworks.Frameworks {
		text += fmt.Sprintln("framework", f.FrameworkInfo.Name, f.Connected)
	}
	for _, a := range v.agents() {
		total, _ := resources.FromProto(a.TotalResources)
		text += fmt.Sprintln("agent", a.Active, a.GetDeactivated(), total)
	}
	for _, call := range []master.Call_Type{
		master.Call_GET_QUOTA, master.Call_GET_WEIGHTS,
		master.Call_GET_MAINTENANCE_SCHEDULE, master.Call_GET_OPERATIONS,
	} {
		answer, err := v.read(call).MarshalJSON()
		v.must(err)
		text += string(answer) + "\n"
	}
	return text
}

func (v *vendor) requireState(want string) {
	v.Helper()
	if got := v.state(); got != want {
		v.Errorf("the cluster has\n%s\nand should have\n%s", got, want)
	}
}

// uses are the ways in which someone else may use a cluster, by the words that must name them.
var uses = map[string]func(*vendor){
	`framework "theirs"`: func(v *vendor) {
		v.send(wire.SchedulerPath,
			`{"type":"SUBSCRIBE","subscribe":{"framework_info":{"user":"u","name":"theirs","principal":"vendor"}}}`)
	},
	"dynamic reservations": func(v *vendor) {
		v.send(wire.OperatorPath, `{"type":"RESERVE_RESOURCES","reserve_resources":{"agent_id":{"value":"`+
			v.agents()[0].AgentInfo.ID.Value+`"},"resources":[
			{"name":"mem","type":"SCALAR","scalar":{"value":7},
				"reservations":[{"type":"DYNAMIC","role":"web","principal":"vendor"}]}]}}`)
		deadline := time.Now().Add(time.Minute)
		for ; strings.Contains(v.state(), "OPERATION_PENDING"); time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				v.Fatal("the agent did not confirm the reservation")
			}
		}
	},
	`quota for the role "theirs"`: func(v *vendor) {
		v.send(wire.OperatorPath,
			`{"type":"UPDATE_QUOTA","update_quota":{"quota_configs":[
				{"role":"theirs","limits":{"cpus":{"value":1}}}]}}`)
	},
	"maintenance schedule": func(v *vendor) {
		v.send(wire.OperatorPath, `{"type":"UPDATE_MAINTENANCE_SCHEDULE","update_maintenance_schedule":{"schedule":{
			"windows":[
			{"machine_ids":[{"hostname":"theirs"}],"unavailability":{"start":{"nanoseconds":1}}}]}}}`)
	},
	"deactivated agent": func(v *vendor) {
		v.send(wire.OperatorPath,
			`{"type":"DEACTIVATE_AGENT","deactivate_agent":{"agent_id":{"value":"`+v.agents()[1].AgentInfo.ID.Value+
				`"}}}`)
	},
}
