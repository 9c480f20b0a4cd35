package properties_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// The simulator has no ZooKeeper, so these properties are shown to fail on a real history that is altered.
func TestAlteredEnsemblesAreCaught(t *testing.T) {
	for want, alter := range map[string]func(*history.HTTP){
		"":                            func(*history.HTTP) {},
		"failover.one-leader":         func(h *history.HTTP) { h.Status = http.StatusOK },
		"failover.followers-redirect": func(h *history.HTTP) { h.Location = "//elsewhere:5050/api/v1" },
	} {
		h, err := history.Load("../fixtures/recorded/histories/leader-lost.jsonl.gz")
		if err != nil {
			t.Fatal(err)
		}
		alter(h[slices.IndexFunc(h, func(r history.Record) bool { return r.Master != "" && r.HTTP.Status == http.StatusTemporaryRedirect })].HTTP)
		if got := append(violated(h), ""); got[0] != want {
			t.Errorf("the violations are %q, want %q", got, want)
		}
	}
}
