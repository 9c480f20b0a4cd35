package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/access"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
)

// remoteKind is the kind of a cluster that someone else runs, with or without TLS.
const remoteKind = "http"

// Remote holds the options of a cluster that someone else runs. None is a secret.
type Remote struct {
	access.Options
	// Disposable is the user's word that the cluster may be changed, and even broken.
	Disposable bool
	// TaskUser is who tasks run as: nobody if it is empty.
	TaskUser string
}

// Borrowed reports whether someone else runs the cluster. Then there is only one, whatever
// shape is asked for, and closing it removes nothing: its user must leave it as it was.
func (i Info) Borrowed() bool { return i.Kind == remoteKind }

// Refusef returns an error that says why a running cluster, or the way to use it, will not do. It is an [ErrUsage].
func Refusef(format string, args ...any) error { return usagef(format, args...) }

func isURL(spec string) bool { return strings.Contains(spec, "://") }

// Printable returns a target as it may be shown: a URL loses its credentials.
func Printable(spec string) string {
	if isURL(spec) {
		return access.Printable(spec)
	}
	return spec
}

// checkRemote refuses the options that do not go with the kind of target.
func checkRemote(spec string, o Options) error {
	switch {
	case !isURL(spec) && o.Remote != Remote{}:
		return usagef("--disposable, --task-user, --credentials-file, --ca-file, --cert-file and --key-file " +
			"apply only to a target of the form http(s)://HOST:PORT")
	case !isURL(spec):
		return nil
	case len(o.MasterFlags)+len(o.AgentFlags)+len(o.Env) > 0,
		o.Platform+o.ZooKeeper+o.Upgrade != "", o.InsecureOpenPorts:
		return usagef("--master-flag, --agent-flag, --env, --platform, --zookeeper, --upgrade-to " +
			"and --insecure-open-ports do not apply to a cluster that is already running")
	case !o.Remote.Disposable:
		return usagef("the suite launches tasks, sets quota and schedules maintenance, "+
			"and a defect that it finds may crash the cluster; "+
			"give --disposable if nothing depends on %s, or use 'mesoscheck doctor', which only reads", Printable(spec))
	}
	return nil
}

// A remote is both a target and its one cluster.
type remote struct {
	connection *access.Connection
	info       Info
	identity   Identity

	configuration Configuration
}

// openRemote sends only reads.
func openRemote(ctx context.Context, spec string, o Options) (Target, error) {
	connection, err := access.Connect(ctx, spec, o.Remote.Options)
	if errors.Is(err, access.ErrUsage) {
		return nil, usageError{err}
	} else if err != nil {
		return nil, err
	}
	r := &remote{
		connection: connection, info: Info{Kind: remoteKind, Name: Printable(spec)},
		identity: Identity{
			Principal: cmp.Or(connection.Principal, ownPrincipal), User: cmp.Or(o.Remote.TaskUser, "nobody"),
		},
	}
	ctx, cancel := withTimeout(ctx, o.stretch(startTimeout))
	defer cancel()
	if err := r.describe(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", r.info.Name, err), r.Close())
	}
	return r, nil
}

func (r *remote) describe(ctx context.Context) error {
	client := wire.NewClient(r.connection.URL, r.NewTransport())
	var version master.Response
	if err := client.Operator(ctx, &master.Call{Type: master.Call_GET_VERSION}, &version); err != nil {
		return fmt.Errorf("GET_VERSION: %w", err)
	}
	build := version.GetGetVersion().GetVersionInfo()
	r.info.Version, r.info.Simulator = build.Version, "("+build.GetBuildUser()+")" == simulatorMark
	if err := known.CheckSupported(build.Version); err != nil {
		return usageError{err}
	}
	flags, err := readFlags(ctx, masterProgram, client)
	if err != nil {
		return err
	}
	// Another authenticator could lock the account after a wrong secret.
	r.identity.Required = flags["http_authenticators"] == "basic" &&
		flags["http_framework_authenticators"] == "basic" &&
		flags["authenticate_http_readwrite"] == "true" && flags["authenticate_http_frameworks"] == "true"
	s := newSurvey(r)
	if err := s.apply(masterProgram, flags); err != nil {
		return err
	}
	if err := s.readCapabilities(ctx, client); err != nil {
		return err
	}
	r.configuration = s.configuration(0)
	return nil
}

func (r *remote) Info() Info                   { return r.info }
func (r *remote) Identity() Identity           { return r.identity }
func (r *remote) Configuration() Configuration { return r.configuration }
func (r *remote) Can(Fault) bool               { return false }
func (r *remote) NewTransport() wire.Transport { return remoteTransport{r.connection} }

func (r *remote) Start(context.Context, cases.Shape) (Cluster, error) { return r, nil }

func (r *remote) Close() error {
	r.connection.Close()
	return nil
}

// URL is that of the master alone. Agents may be out of reach, and get no credentials.
func (r *remote) URL(daemon string) string {
	if daemon != MasterName {
		return ""
	}
	return r.connection.URL
}

func (r *remote) Inject(context.Context, string, Fault) error            { return ErrUnsupported }
func (r *remote) Treat(context.Context, string, string, Treatment) error { return ErrUnsupported }
func (r *remote) Traffic(context.Context, string) (Traffic, error)       { return Traffic{}, ErrUnsupported }
func (r *remote) Exits() ([]Exit, error)                                 { return nil, nil }
func (r *remote) TrimLogs()                                              {}
func (r *remote) Starved() error                                         { return nil }
func (r *remote) Logs(context.Context) map[string][]byte                 { return nil }

// A remoteTransport masks the secret in refusals, which histories keep and which a proxy may fill with the request.
type remoteTransport struct{ connection *access.Connection }

func (t remoteTransport) CloseIdleConnections() { t.connection.Close() }

func (t remoteTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	const longestRefusal = 64 << 10
	response, err := t.connection.Transport.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, longestRefusal))
	if err != nil {
		return nil, errors.New(t.connection.Redact(err.Error()))
	}
	response.Body = io.NopCloser(bytes.NewBufferString(t.connection.Redact(string(text))))
	return response, nil
}
