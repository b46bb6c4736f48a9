// Package weburl holds the rules for comparing and trusting URLs.
package weburl

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
)

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// Parse reads an absolute HTTP or HTTPS URL into normal form: a lower-case
// host and no default port. It refuses credentials and fragments.
func Parse(raw string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	switch {
	case err != nil, defaultPorts[u.Scheme] == "", u.Hostname() == "":
		return nil, errors.New("must be a full URL that starts with https:// or http://")
	case u.User != nil:
		return nil, errors.New("must not hold a user name or password")
	case u.Fragment != "":
		return nil, errors.New("must not have a #fragment")
	}
	u.Host = Host(u.Scheme, u.Host)
	return u, nil
}

// Host puts a host and port into normal form.
func Host(scheme, hostport string) string {
	lower := strings.Map(func(r rune) rune {
		if r == 'İ' { // it lowers to a plain i, but in DNS it is another name
			return r
		}
		return unicode.ToLower(r)
	}, hostport)
	return strings.TrimSuffix(lower, ":"+defaultPorts[scheme])
}

// Origin returns the scheme, host and port of u.
func Origin(u *url.URL) string { return u.Scheme + "://" + u.Host }

// IsLoopback reports whether u names the machine that opens it.
func IsLoopback(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return strings.EqualFold(u.Hostname(), "localhost") || err == nil && address.IsLoopback()
}

// IsLocalNetwork reports whether u is plainly not on the internet: a private
// address, a bare name such as a container's, or a name kept for local use.
func IsLocalNetwork(u *url.URL) bool {
	host := u.Hostname()
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback() || address.IsPrivate()
	}
	for _, suffix := range []string{".localhost", ".local", ".internal", ".home.arpa"} {
		if strings.HasSuffix(host, suffix) {
			return true
		}
	}
	return !strings.Contains(host, ".")
}

// ASCIIHost returns u's host name as DNS sees it, so that a look-alike shows as "xn--…".
func ASCIIHost(u *url.URL) string {
	host, err := idna.Lookup.ToASCII(u.Hostname())
	if err != nil {
		return url.PathEscape(u.Hostname())
	}
	return host
}
