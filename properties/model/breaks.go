package model

import (
	"fmt"
	"slices"
	"time"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// promptReply is the longest that a call takes on a machine that is not overloaded.
const promptReply = time.Second

// A Hangup is the end of a stream that nothing in the history called for. The ledger stops there.
type Hangup struct {
	At  int
	Who string
	// Unprovoked is set if the master had answered every call promptly, and was found healthy afterwards.
	Unprovoked bool
}

func (l *Model) hungUp(who string) {
	l.Hangup = &Hangup{At: l.at, Who: who}
	l.stop("the stream of " + who + " ended for no known reason")
}

// asksAfterHangup reports whether a record is the question whether the master that hung up is healthy.
func (l *Model) asksAfterHangup(r *history.Record) bool {
	return l.Hangup != nil && r.OperatorCall.GetType() == master.Call_GET_HEALTH
}

func (l *Model) explainHangup(r *history.Record) {
	slow := slices.ContainsFunc(l.History, func(r history.Record) bool {
		return r.Exchange != nil && r.At-r.Exchange.Sent > promptReply
	})
	l.Hangup.Unprovoked = r.Response.GetGetHealth().GetHealthy() && !slow
}

// checkFailovers stops if a failover timeout that is too long to be waited out has run out by itself.
// The master may then have removed the framework at any moment of the step.
func (l *Model) checkFailovers() {
	for _, f := range l.Frameworks {
		if !f.Registered() || f.Connected() {
			continue
		}
		timeout, left := seconds(f.Info.GetFailoverTimeout()), l.History[f.Streams[len(f.Streams)-1].EndedAt].At
		if l.now-left > timeout {
			l.stop(fmt.Sprintf("the failover timeout of %v ran out during a later step; make it longer, or at most %v, which is waited out", f, ShortFailover))
		}
	}
}
