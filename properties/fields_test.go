package properties

import (
	"fmt"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

func TestCompareFields(t *testing.T) {
	offer := func() *mesos.Offer {
		return &mesos.Offer{
			Hostname: "h", URL: &mesos.URL{Scheme: "http"}, Resources: historytest.Resources("cpus:2 mem:1"),
			ExecutorIDs: []mesos.ExecutorID{{Value: "a"}, {Value: "b"}},
		}
	}
	for _, row := range []struct {
		want   string
		change func(*mesos.Offer)
	}{
		{"<nil>", func(o *mesos.Offer) { o.ExecutorIDs = []mesos.ExecutorID{{Value: "b"}, {Value: "a"}} }},
		{"<nil>", func(o *mesos.Offer) { o.Resources = historytest.Resources("mem:1 cpus:1 cpus:1") }},
		{"<nil>", func(o *mesos.Offer) { o.URL.Path, o.URL.Address.Port = new(""), 7 }},
		{`has hostname "x", which should be "h"`, func(o *mesos.Offer) { o.Hostname = "x" }},
		{`lacks url.scheme, which should be "http"`, func(o *mesos.Offer) { o.URL.Scheme = "" }},
		{`should not have url.path "/"`, func(o *mesos.Offer) { o.URL.Path = new("/") }},
		{`lacks executor_ids, which should be {"value":"b"}`,
			func(o *mesos.Offer) { o.ExecutorIDs = o.ExecutorIDs[:1] }},
		{`has executor_ids.value "a", which should be "b"`, func(o *mesos.Offer) { o.ExecutorIDs[1].Value = "a" }},
		{
			`has resources "mem:1, cpus:2 for web", which should be "cpus:2 mem:1"`,
			func(o *mesos.Offer) { o.Resources[0].Allocate("web") },
		},
	} {
		got := offer()
		row.change(got)
		if text := fmt.Sprint(compareFields(got, offer(), "url.address.port")); text != row.want {
			t.Errorf("got %s, want %s", text, row.want)
		}
	}
}
