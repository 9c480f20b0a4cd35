package cluster

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"path"
	"slices"

	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
)

// ownPrincipal is who the harness is, unless a running cluster's credentials say otherwise.
const ownPrincipal = "mesoscheck"

// An Identity is who the harness is on a target's clusters.
type Identity struct {
	Principal string
	User      string // that tasks run as
	// Required is set if the masters demand basic authentication of every scheduler and operator.
	Required bool
}

// authenticationFlags make a master demand credentials. Agents get none: Mesos's
// default executor calls its agent, and can authenticate only in a build with SSL.
var authenticationFlags = flagSet{
	"authenticate_http_readonly":    "true",
	"authenticate_http_readwrite":   "true",
	"authenticate_http_frameworks":  "true",
	"http_framework_authenticators": "basic",
}

func (s site) credentialsFile() string { return path.Join(s.home, "credentials") }

// authenticates reports whether the master has the flags, and the user has left its credentials to the harness.
func (t *target) authenticates() bool {
	for name := range maps.Keys(authenticationFlags) {
		if _, ok := t.known[masterProgram][name]; !ok {
			return false
		}
	}
	flags := []string{"credentials", "http_authenticators", "http_framework_authenticators"}
	return !slices.ContainsFunc(flags, func(name string) bool {
		_, given := t.given[masterProgram][name]
		return given
	})
}

func (t *target) Identity() Identity {
	return Identity{Principal: ownPrincipal, User: "root", Required: t.authenticates()}
}

func (t *target) NewTransport() wire.Transport { return t.newTransport() }

func (t *target) newTransport() ownTransport {
	base := wire.NewTransport()
	base.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
		return t.runtime.hub().Dial(ctx, address)
	}
	return ownTransport{base, t.secret}
}

// An ownTransport authenticates every request. It is only for daemons that the harness has started.
type ownTransport struct {
	*http.Transport
	secret func() string
}

func (t ownTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	return t.Transport.RoundTrip(wire.Authenticate(request, ownPrincipal, t.secret()))
}

// credentialFlags are the flags of a master at a site.
func (t *target) credentialFlags(at site) flagSet {
	if !t.authenticates() {
		return nil
	}
	flags := maps.Clone(authenticationFlags)
	flags["credentials"] = at.credentialsFile()
	return flags
}

// giveCredentials puts the file of credentials on a master's host.
func (t *target) giveCredentials(ctx context.Context, d *daemon) error {
	if d.program != masterProgram || !t.authenticates() {
		return nil
	}
	text := fmt.Sprintf(`{"credentials":[{"principal":%q,"secret":%q},{"principal":%q,"secret":%[2]q}]}`,
		ownPrincipal, t.secret(), wire.ColleaguePrincipal)
	if err := d.host.box.Write(ctx, d.host.credentialsFile(), text); err != nil {
		return fmt.Errorf("give %s its credentials, which fails if its disk is full: %w", d.name, err)
	}
	return nil
}
