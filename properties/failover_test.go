package properties_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// The simulator has no ZooKeeper, so these properties are shown to fail on a real history that is altered.
func TestAlteredEnsemblesAreCaught(t *testing.T) {
	for want, alter := range map[string]func(*history.Exchange){
		"":                            func(*history.Exchange) {},
		"failover.one-leader":         func(h *history.Exchange) { h.Status = http.StatusOK },
		"failover.followers-redirect": func(h *history.Exchange) { h.HTTP.Location = "//elsewhere:5050/api/v1" },
	} {
		h, err := history.Load("../fixtures/recorded/histories/leader-lost.jsonl.gz")
		if err != nil {
			t.Fatal(err)
		}
		alter(h[slices.IndexFunc(h, func(r history.Record) bool {
			return r.Exchange != nil && r.Exchange.To != "" && r.Exchange.Status == http.StatusTemporaryRedirect
		})].Exchange)
		if got := append(violated(h), ""); got[0] != want {
			t.Errorf("the violations are %q, want %q", got, want)
		}
	}
}
