package access

import (
	"cmp"
	"net"
	"net/url"
	"strings"

	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
)

// Printable returns a master's URL without credentials, for reports and printed
// commands. Of a URL that Connect would refuse, it shows nothing.
func Printable(rawURL string) string {
	address, _, err := parseAddress(rawURL)
	if err != nil {
		return "[malformed URL]"
	}
	return address.String()
}

// parseAddress splits a master's URL from its credentials. A path is kept, for
// masters behind a reverse proxy. Its errors never quote the URL.
func parseAddress(rawURL string) (*url.URL, *url.Userinfo, error) {
	u, err := url.Parse(strings.TrimSpace(rawURL))
	// An unescaped / ? or # in a secret makes a host of the principal, and leaves the @ further on.
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" ||
		strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return nil, nil, usagef("the master's URL is malformed; write http://HOST:PORT or https://HOST:PORT, " +
			"and give credentials with --credentials-file")
	}
	path := strings.TrimSuffix(strings.TrimRight(u.Path, "/"), wire.OperatorPath)
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: path}, u.User, nil
}

// origin is equal for URLs of one scheme, host and port.
func origin(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), port)
}
