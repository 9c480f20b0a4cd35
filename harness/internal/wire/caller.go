package wire

import (
	"context"
	"net/http"
)

// A Transport carries requests, and can drop the connections that it keeps warm.
type Transport interface {
	http.RoundTripper
	CloseIdleConnections()
}

// A Caller says which credentials a request is to carry. Only a transport knows them, so no request holds a secret.
type Caller string

// The callers.
const (
	Self             Caller = ""
	Colleague        Caller = "colleague" // a second principal, which only the harness's own clusters know
	Anonymous        Caller = "no-credentials"
	WrongSecret      Caller = "wrong-secret"
	UnknownPrincipal Caller = "unknown-principal"
)

// ColleaguePrincipal is the principal of [Colleague]. It has the same secret as [Self].
const ColleaguePrincipal = "invented"

type callerKey struct{}

func withCaller(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// Authenticate returns a request with the basic authentication that its [Caller] asks for.
func Authenticate(request *http.Request, principal, secret string) *http.Request {
	const wrong = "mesoscheck-stranger"
	switch request.Context().Value(callerKey{}) {
	case Anonymous:
		return request
	case Colleague:
		principal = ColleaguePrincipal
	case WrongSecret:
		secret = wrong
	case UnknownPrincipal:
		principal, secret = wrong, wrong
	}
	request = request.Clone(request.Context())
	request.SetBasicAuth(principal, secret)
	return request
}
