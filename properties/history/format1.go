package history

import (
	"time"
)

// members1 are the members of a record that only format 1 has.
type members1 struct {
	HTTP *struct {
		HTTP
		Sent        time.Duration `json:"sent"`
		Raw         []byte        `json:"raw"`
		Credentials string        `json:"credentials"`
		Status      int           `json:"status"`
		Lost        Fate          `json:"lost"`
		ReplyText   string        `json:"reply_text"`
	} `json:"http"`
	Master    string   `json:"master"`
	Overtaken []string `json:"overtaken"`
}

// exchange is the call that a record of format 1 holds, or nil.
func (old members1) exchange(r *Record) *Exchange {
	h := old.HTTP
	if h == nil {
		return nil
	}
	api := SchedulerAPI
	if r.OperatorCall != nil {
		api = OperatorAPI
	} else if r.ExecutorCall != nil {
		api = ExecutorAPI
	}
	return &Exchange{
		API: api, To: old.Master, Sent: h.Sent, Credentials: h.Credentials, Raw: h.Raw,
		Status: h.Status, ReplyText: h.ReplyText, Lost: h.Lost, Overtaken: old.Overtaken, HTTP: &h.HTTP,
	}
}

// awaited1 is what the label of a step told the judge in format 1.
var awaited1 = map[string]Awaited{
	"await-heartbeat": Heartbeats, "await-retry": Retries, "await-filters": ShortFilters,
	"await-offer-timeout": OfferTimeouts, "compare-state": MatchingState,
}

// migrate1 spells out what format 1 left to the labels of steps and to the text of commands.
func (h History) migrate1() {
	start := h[0].Start
	start.Format = Format
	start.Commands = map[string]Lifetime{"sleep 86400": Endless, "exit 0": Succeeds, "exit 1": Fails}
	racing := false
	for i := range h {
		r := &h[i]
		switch {
		case r.Step != nil:
			r.Awaits, racing = awaited1[r.Step.Label], r.Step.Race
		case r.Settle != nil:
			racing = false
		case r.Exchange != nil:
			r.Exchange.Raced = racing
		}
	}
}
