package weburl

import (
	"errors"
	"net/url"
	"strings"
)

// Site is a server's public origin.
type Site struct{ origin url.URL }

// ParseSite reads an origin, which must be HTTPS unless it is loopback.
func ParseSite(raw string) (Site, error) {
	u, err := Parse(raw)
	switch {
	case err != nil:
		return Site{}, err
	case u.Scheme != "https" && !IsLoopback(u):
		return Site{}, errors.New("must start with https:// unless the host is localhost")
	case strings.Trim(u.Path, "/") != "" || u.RawQuery != "":
		return Site{}, errors.New("must be an origin such as " + Origin(u) + ", with no path")
	}
	return Site{url.URL{Scheme: u.Scheme, Host: u.Host}}, nil
}

func (s Site) String() string { return Origin(&s.origin) }

// Hostname is the host without its port.
func (s Site) Hostname() string { return s.origin.Hostname() }

// Port is empty for the scheme's default port.
func (s Site) Port() string { return s.origin.Port() }

// IsHTTPS reports whether the site is served over TLS.
func (s Site) IsHTTPS() bool { return s.origin.Scheme == "https" }

// IsLoopback reports whether only this machine can reach the site.
func (s Site) IsLoopback() bool { return IsLoopback(&s.origin) }

// URL makes a path on this site absolute, and returns anything else unchanged.
func (s Site) URL(link string) string {
	if strings.HasPrefix(link, "/") {
		return s.String() + link
	}
	return link
}

// Under returns the site as it is named by a request's Host, and whether that
// is one of its names. A loopback site answers to every loopback name.
func (s Site) Under(host string) (Site, bool) {
	named := Site{url.URL{Scheme: s.origin.Scheme, Host: Host(s.origin.Scheme, host)}}
	return named, named == s || s.IsLoopback() && named.IsLoopback() && named.Port() == s.Port()
}

// Owns reports whether u is on this site, under any of its names.
func (s Site) Owns(u *url.URL) bool {
	_, ok := s.Under(u.Host)
	return ok && u.Scheme == s.origin.Scheme
}
