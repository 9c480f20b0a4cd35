package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/mesos/mesos-go/api/v1/lib/executor"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/tampers/fields"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A proxy is a target whose scheduler, executor and operator APIs get one field wrong, in every message that has it.
// It stands in the target's transport, since nothing else reaches a sealed cluster.
// So the harness's own calls, such as those that survey a new cluster, get wrong answers too.
type proxy struct {
	cluster.Target
	// tamper is a change or a removal, for a whole family of kinds.
	// If it is zero, every message is decoded and encoded again, and none is corrupted.
	tamper  tamper
	masters sync.Map // whether each daemon's URL is a master's

	mutex     sync.Mutex
	random    *rand.Rand
	seen      fields.Seen
	corrupted int // messages
}

func newProxy(target cluster.Target, t tamper, seed uint64) *proxy {
	random := rand.New(rand.NewPCG(seed, lot(seed, t.String(), 0, 0)))
	return &proxy{Target: target, tamper: t, random: random, seen: fields.Seen{}}
}

func (p *proxy) control() bool { return p.tamper == tamper{} }

func (p *proxy) count() int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.corrupted
}

// Start notes which daemons are masters, since an agent has another API at the path of the operator's.
func (p *proxy) Start(ctx context.Context, shape cases.Shape) (cluster.Cluster, error) {
	c, err := p.Target.Start(ctx, shape)
	if err != nil {
		return nil, err
	}
	for i := range shape.Agents {
		p.masters.Store(c.URL(cases.AgentName(i)), false)
	}
	for _, name := range cluster.MasterNames(shape) {
		p.masters.Store(c.URL(name), true)
	}
	return c, nil
}

func (p *proxy) NewTransport() wire.Transport { return proxyTransport{p.Target.NewTransport(), p} }

type proxyTransport struct {
	wire.Transport
	proxy *proxy
}

func (t proxyTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	call, ours := t.proxy.decodeCall(request)
	response, err := t.Transport.RoundTrip(request)
	if err != nil || !ours {
		return response, err
	}
	call.Exchange.Status = response.StatusCode
	if kindOfReply(call) == t.proxy.tamper.kind {
		response.Body.Close()
		response.StatusCode, response.Body = t.proxy.otherStatus(call), http.NoBody
		return response, nil
	}
	source, blank := answersTo(call)
	if response.StatusCode != http.StatusOK || !t.proxy.control() && source != shorten(t.proxy.tamper.kind, 1) {
		return response, nil
	}
	encoding := encodingOf(response.Header)
	corrupt := func(data []byte) []byte { return t.proxy.corrupt(data, encoding, blank()) }
	if source != "read" {
		response.Body = &proxiedStream{Stream: wire.NewStream(response.Body), corrupt: corrupt}
		return response, nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	body = corrupt(body)
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response, nil
}

// decodeCall reads a request as a history would hold it, and reports whether it goes to one of the three APIs.
func (p *proxy) decodeCall(request *http.Request) (r history.Record, ours bool) {
	var data []byte
	if request.GetBody != nil {
		if body, err := request.GetBody(); err == nil {
			data, _ = io.ReadAll(body) // it is in memory
		}
	}
	decodes := func(call wire.Message) bool { return encodingOf(request.Header).Decode(data, call) == nil }
	isMaster, _ := p.masters.Load(request.URL.Scheme + "://" + request.URL.Host)
	switch path := request.URL.Path; {
	case path == wire.SchedulerPath:
		r.Exchange = &history.Exchange{API: history.SchedulerAPI}
		if call := new(scheduler.Call); decodes(call) {
			r.Call = call
		}
	case path == wire.ExecutorPath:
		r.Exchange = &history.Exchange{API: history.ExecutorAPI}
		if call := new(executor.Call); decodes(call) {
			r.ExecutorCall = call
		}
	case path == wire.OperatorPath && isMaster == true:
		r.Exchange = &history.Exchange{API: history.OperatorAPI}
		if call := new(master.Call); decodes(call) {
			r.OperatorCall = call
		}
	}
	return r, r.Exchange != nil
}

func encodingOf(header http.Header) wire.Encoding {
	if strings.HasPrefix(header.Get("Content-Type"), string(wire.JSON)) {
		return wire.JSON
	}
	return wire.Protobuf
}

// answersTo says how the kinds of the messages in a call's 200 begin, and makes blanks to decode them into.
func answersTo(call history.Record) (source string, blank func() wire.Message) {
	switch {
	case call.Exchange.API == history.SchedulerAPI:
		return "scheduler", func() wire.Message { return new(scheduler.Event) }
	case call.Exchange.API == history.ExecutorAPI:
		return "executor", func() wire.Message { return new(executor.Event) }
	case call.OperatorCall.GetType() == master.Call_SUBSCRIBE:
		return "operator", func() wire.Message { return new(master.Event) }
	}
	return "read", func() wire.Message { return new(master.Response) }
}

func (p *proxy) otherStatus(call history.Record) int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.corrupted++
	return withOtherStatus(call, p.random).Exchange.Status
}

// corrupt returns the bytes of a message with the field wrong wherever it occurs, or the same bytes if it has none.
func (p *proxy) corrupt(data []byte, encoding wire.Encoding, message wire.Message) []byte {
	if len(data) == 0 || encoding.Decode(data, message) != nil {
		return data
	}
	if p.control() {
		return encodeOr(data, encoding, message)
	}
	if familyOf(kindOf(message)) != p.tamper.kind {
		return data
	}
	targets := slices.DeleteFunc(fields.Of(message), func(f fields.Field) bool {
		return f.Path != p.tamper.field || p.tamper.action == remove && !f.Removable
	})
	if len(targets) == 0 {
		return data
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	const recent = 8 // older ids are no longer live
	fieldType := targets[0].Type
	p.seen[fieldType] = p.seen[fieldType][max(0, len(p.seen[fieldType])-recent):]
	p.seen.Add(targets)
	for _, f := range slices.Backward(targets) { // so that a removal moves none that is still to come
		if p.tamper.action == remove {
			message = f.Remove(message).(wire.Message)
		} else {
			message = f.Set(message, f.Other(p.seen, p.random)).(wire.Message)
		}
	}
	corrupted := encodeOr(data, encoding, message)
	if !bytes.Equal(corrupted, data) {
		p.corrupted++
	}
	return corrupted
}

// encodeOr encodes a message, or returns the bytes that it came as if mesos-go cannot.
func encodeOr(original []byte, encoding wire.Encoding, message wire.Message) []byte {
	if request, err := encoding.Request("", message); err == nil && len(request.Body) > 0 {
		return request.Body
	}
	return original
}

// A proxiedStream is RecordIO with each record corrupted. It reads only when it is read, so a stall reaches the master.
type proxiedStream struct {
	*wire.Stream
	corrupt func([]byte) []byte
	unread  bytes.Buffer
}

func (s *proxiedStream) Read(into []byte) (int, error) {
	if s.unread.Len() == 0 {
		record, err := s.Next()
		if err != nil {
			return 0, err
		}
		record = s.corrupt(record)
		fmt.Fprintf(&s.unread, "%d\n%s", len(record), record)
	}
	return s.unread.Read(into)
}
