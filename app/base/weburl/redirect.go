package weburl

import (
	"errors"
	"net/url"
	"slices"
	"strings"
)

const maxRedirectLength = 2048

// Schemes that a browser runs or reads itself, rather than handing to an app.
var browserSchemes = []string{
	"javascript", "vbscript", "data", "file", "blob", "about", "filesystem", "view-source", "ftp", "ws", "wss",
}

// CheckRedirect says why a browser must not be sent to raw with a secret.
// HTTPS, HTTP on loopback and an app's own scheme are allowed.
func CheckRedirect(raw string) error {
	u, err := url.Parse(raw)
	switch {
	case len(raw) > maxRedirectLength:
		return errors.New("is too long")
	case err != nil, u.Scheme == "", strings.ContainsAny(raw, " \\"):
		return errors.New("must be a full URI")
	case strings.Contains(raw, "#"):
		return errors.New("must not have a #fragment")
	case u.User != nil:
		return errors.New("must not hold a user name or password")
	case slices.Contains(browserSchemes, u.Scheme):
		return errors.New("must not use the " + u.Scheme + ": scheme")
	case u.Scheme == "https" && u.Hostname() == "":
		return errors.New("must name a host")
	case u.Scheme == "http" && !IsLoopback(u):
		return errors.New("must use https unless the host is localhost")
	}
	return nil
}

// RedirectMatches reports whether asked is the registered URI. On loopback the
// port is ignored, as a native app takes whichever is free (RFC 8252, 7.3).
func RedirectMatches(registered, asked string) bool {
	if CheckRedirect(asked) != nil {
		return false
	}
	return registered == asked || withoutLoopbackPort(registered) == withoutLoopbackPort(asked)
}

func withoutLoopbackPort(raw string) string {
	u, err := url.Parse(raw)
	if err != nil || u.Scheme != "http" || !IsLoopback(u) {
		return raw
	}
	u.Host = strings.TrimSuffix(u.Host, ":"+u.Port())
	u.Path = "/" + strings.TrimPrefix(u.Path, "/")
	return u.String()
}

// WithQuery adds parameters to a checked URI, keeping those that it has.
func WithQuery(uri string, params url.Values) string {
	if strings.Contains(uri, "?") {
		return uri + "&" + params.Encode()
	}
	return uri + "?" + params.Encode()
}
