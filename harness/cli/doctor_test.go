package cli

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
)

const doctorSecret = "hunter2"

// serveDoctor returns the URL, with credentials, of a mock master whose one
// framework is disconnected. Any request but a read fails the test.
func serveDoctor(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var call master.Call
		body, _ := io.ReadAll(r.Body)
		encoding := wire.Encoding(r.Header.Get("Content-Type"))
		if encoding.Decode(body, &call) != nil || r.URL.Path != "/api/v1" ||
			!strings.HasPrefix(call.Type.String(), "GET_") {
			t.Errorf("the doctor sent %v to %s", call.Type, r.URL.Path)
		}
		if _, secret, _ := r.BasicAuth(); secret != doctorSecret {
			http.Error(w, secret, http.StatusUnauthorized)
			return
		}
		reply, _ := encoding.Request("", &master.Response{
			Type: master.Response_Type(master.Response_Type_value[call.Type.String()]),
			GetFrameworks: &master.Response_GetFrameworks{Frameworks: []master.Response_GetFrameworks_Framework{
				{FrameworkInfo: mesos.FrameworkInfo{Name: "marathon", ID: &mesos.FrameworkID{Value: "f1"}}},
			}},
		})
		_, _ = w.Write(reply.Body)
	}))
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "//", "//operator:"+doctorSecret+"@", 1)
}

func runDoctor(t *testing.T, args ...string) (string, error) {
	var out strings.Builder
	if !slices.Contains(args, "--dump") {
		args = append([]string{"--duration=1s"}, args...)
	}
	command := doctorCommand()
	command.SetArgs(args)
	command.SetOut(&out)
	command.SetErr(&out)
	err := command.ExecuteContext(t.Context())
	if strings.Contains(out.String(), doctorSecret) {
		t.Errorf("the secret is in %q", out.String())
	}
	return out.String(), err
}

func TestDoctorPrintsText(t *testing.T) {
	t.Parallel()
	out, err := runDoctor(t, "--master", serveDoctor(t), "--framework", "marathon")
	if err != nil || !strings.Contains(out, "1. The framework is disconnected") || !strings.Contains(out, "Remedy:") {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestDoctorPrintsJSON(t *testing.T) {
	t.Parallel()
	out, err := runDoctor(t, "--master", serveDoctor(t), "--json")
	if err != nil {
		t.Fatal(err)
	}
	var report struct {
		Format     int
		Frameworks []struct{ Causes []struct{ ID string } }
	}
	err = json.Unmarshal([]byte(out), &report)
	if err != nil || report.Format != 1 || report.Frameworks[0].Causes[0].ID != "disconnected" {
		t.Errorf("got %s, %v", out, err)
	}
}

func saveDump(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "state.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestDoctorReadsADump(t *testing.T) {
	path := saveDump(t, `{"slaves":[],"frameworks":[{"id":"f1","name":"marathon"}],"completed_frameworks":[]}`)
	out, err := runDoctor(t, "--dump", path, "--framework", "marathon")
	if err != nil || !strings.Contains(out, "1. The framework is disconnected") ||
		!strings.Contains(out, "What one reading cannot tell") {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestDoctorTellsUsageErrorsFromOthers(t *testing.T) {
	url := serveDoctor(t)
	for _, test := range []struct {
		args  []string
		want  string
		usage bool
	}{
		{nil, "--master", true},
		{[]string{"--dump", url}, "give a URL to --master", true},
		{[]string{"--dump", "state.json", "--master", url}, "cannot go with --dump", true},
		{[]string{"--dump", "absent.json"}, "absent.json", true},
		{[]string{"--dump", saveDump(t, `{"slaves":[`)}, "cut short", true},
		{[]string{url}, "no arguments", true},
		{[]string{"--master", url, "--duration", "0s"}, "at least", true},
		{[]string{"--master", strings.TrimPrefix(url, "http://")}, "malformed", true},
		{[]string{"--master", url, "--framework", "Marathon"}, `lists "marathon"`, true},
		{[]string{"--master", strings.Replace(url, "@", "-wrong@", 1)}, "refuses the credentials", false},
	} {
		_, err := runDoctor(t, test.args...)
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q: error is %v, want one with %q", test.args, err, test.want)
		} else if usage := reflect.TypeOf(err) == reflect.TypeOf(usageError(err)); usage != test.usage {
			t.Errorf("%q: %v is a usage error: %t, want %t", test.args, err, usage, test.usage)
		}
	}
}
