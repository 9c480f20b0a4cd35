package history

import (
	"cmp"
	"time"
)

// An API is one of the interfaces of Mesos. A history may name others than those listed here.
type API string

// The APIs whose messages have members of their own in a [Record].
const (
	SchedulerAPI API = "scheduler"
	OperatorAPI  API = "operator"
	ExecutorAPI  API = "executor"
)

// An Exchange is a call and its reply, on any API and transport.
type Exchange struct {
	API       API           `json:"api"`
	Principal string        `json:"principal,omitempty"` // whom the caller authenticated as
	To        string        `json:"to,omitempty"`        // the daemon that was called, unless it was simply the leader
	Sent      time.Duration `json:"sent"`
	// Credentials says what was wrong with them, if anything. They are never recorded.
	Credentials string `json:"credentials,omitempty"`

	// Raw and RawReply are the bodies that no member of the record can hold.
	Raw      []byte `json:"raw,omitempty"`
	RawReply []byte `json:"raw_reply,omitempty"`

	// Status is that of HTTP, or 0 if no reply came. A transport without replies gives 202 to all that it delivers.
	Status    int    `json:"status"`
	ReplyText string `json:"reply_text,omitempty"` // the start of a refusal, or why no reply came
	// Lost is set if the caller hung up before the reply, to what the master's state later showed.
	Lost Fate `json:"lost,omitempty"`

	// Raced is set if other calls were under way, so that the order of the records is not that of their effects.
	Raced bool `json:"raced,omitempty"`
	// Overtaken lists the offers in the call whose RESCIND was sent before the call arrived, but is recorded later.
	Overtaken []string `json:"overtaken,omitempty"`

	HTTP *HTTP `json:"http,omitempty"` // nil on another transport
}

// OK reports whether the reply has a 2xx status.
func (x *Exchange) OK() bool { return x.Status/100 == 2 }

// Refused reports whether the reply has a 4xx status.
func (x *Exchange) Refused() bool { return x.Status/100 == 4 }

// Envelope is the call's HTTP, which is empty on another transport.
func (x *Exchange) Envelope() *HTTP { return cmp.Or(x.HTTP, &HTTP{}) }

// HTTP is the method and the headers of a call, and the headers of its reply.
type HTTP struct {
	Method      string `json:"method,omitempty"` // POST if empty
	Path        string `json:"path,omitempty"`   // the API's own if empty
	ContentType string `json:"content_type,omitempty"`
	Accept      string `json:"accept,omitempty"`
	StreamID    string `json:"stream_id,omitempty"`

	ReplyType     string `json:"reply_type,omitempty"`
	ReplyStreamID string `json:"reply_stream_id,omitempty"`
	Location      string `json:"location,omitempty"`
}

// A Fate is what became of a call whose reply was lost. Either is legal.
type Fate string

// The fates.
const (
	Applied   Fate = "applied"
	Unapplied Fate = "unapplied"
)
