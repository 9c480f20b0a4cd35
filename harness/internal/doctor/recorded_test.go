package doctor

import (
	"bytes"
	"compress/gzip"
	"encoding/gob"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
)

// A recording holds a master's replies, in order, by the type of call.
// As a transport it gives them again, repeating the last of each type.
type recording map[master.Call_Type][][]byte

func callOf(request *http.Request) (master.Call_Type, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return 0, err
	}
	request.Body = io.NopCloser(bytes.NewReader(body))
	var call master.Call
	err = call.Unmarshal(body)
	return call.Type, err
}

func (r recording) RoundTrip(request *http.Request) (*http.Response, error) {
	kind, err := callOf(request)
	if err != nil {
		return nil, err
	}
	replies := r[kind]
	if len(replies) == 0 {
		return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
	}
	if len(replies) > 1 {
		r[kind] = replies[1:]
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(replies[0]))}, nil
}

type recorder struct {
	next    http.RoundTripper
	replies recording
}

func (r *recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	kind, err := callOf(request)
	if err != nil {
		return nil, err
	}
	response, err := r.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode == http.StatusOK { // A recording forbids what it lacks.
		r.replies[kind] = append(r.replies[kind], body)
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, err
}

// edit changes every reply to a call.
func (r recording) edit(t testing.TB, kind master.Call_Type, change func(*master.Response)) {
	t.Helper()
	for i, body := range r[kind] {
		var response master.Response
		must(t, response.Unmarshal(body))
		change(&response)
		body, err := response.Marshal()
		must(t, err)
		r[kind][i] = body
	}
}

// save leaves out the flags that hold paths, and most of the metrics that the doctor ignores.
func (r recording) save(t *testing.T, version, name string) {
	r.edit(t, master.Call_GET_FLAGS, func(response *master.Response) {
		response.GetFlags.Flags = slices.DeleteFunc(response.GetFlags.Flags, func(f mesos.Flag) bool {
			return strings.Contains(f.GetValue(), "/")
		})
	})
	r.edit(t, master.Call_GET_METRICS, func(response *master.Response) {
		response.GetMetrics.Metrics = slices.DeleteFunc(response.GetMetrics.Metrics, func(m mesos.Metric) bool {
			return !usedMetric(m.Name) || !slices.ContainsFunc([]string{
				"offer", "suppressed", "allocation_runs", "launch", "slaves_",
				"frameworks_", "_total", "_used", "quota", "uptime",
			}, func(word string) bool { return strings.Contains(m.Name, word) })
		})
	})
	var data bytes.Buffer
	must(t, gob.NewEncoder(&data).Encode(r))
	saveCompressed(t, version, name+".gob", data.Bytes())
}

func saveCompressed(t *testing.T, version, name string, data []byte) {
	var file bytes.Buffer
	compressed := gzip.NewWriter(&file)
	_, err := compressed.Write(data)
	must(t, err)
	must(t, compressed.Close())
	must(t, os.MkdirAll(filepath.Join("testdata", version), 0o755))
	must(t, os.WriteFile(filepath.Join("testdata", version, name+".gz"), file.Bytes(), 0o644))
}

func loadCompressed(t testing.TB, name string) []byte {
	t.Helper()
	file, err := os.ReadFile(filepath.Join("testdata", recordedVersion, name+".gz"))
	must(t, err)
	plain, err := gzip.NewReader(bytes.NewReader(file))
	must(t, err)
	data, err := io.ReadAll(plain)
	must(t, err)
	return data
}

func load(t testing.TB, name string) recording {
	t.Helper()
	var r recording
	must(t, gob.NewDecoder(bytes.NewReader(loadCompressed(t, name+".gob"))).Decode(&r))
	return r
}

func (r recording) examine(t *testing.T, framework string) *Report {
	t.Helper()
	report, err := Examine(t.Context(), "http://master.invalid:5050", r, Options{Framework: framework})
	must(t, err)
	return report
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const recordedVersion = "1.11.0"

func TestCausesInRecordedSamples(t *testing.T) {
	for _, sc := range scenarios {
		t.Run(sc.name, func(t *testing.T) { sc.check(t, load(t, sc.name).examine(t, patientName)) })
	}
}
