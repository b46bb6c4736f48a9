// Package guarded is the HTTP client for every URL that an outsider chooses.
// It speaks only HTTPS to public addresses, follows no redirect, and bounds
// the size and time of an answer.
package guarded

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"
)

const (
	// MaxBodyBytes bounds an answer after decompression.
	MaxBodyBytes = 2 << 20
	timeout      = 20 * time.Second
)

// ErrRefused marks a request that the guard stopped before anything was sent.
var ErrRefused = errors.New("refused")

// Policy says where the client may go.
type Policy struct {
	// Allow is asked about the address being dialled, after DNS, so a name
	// cannot change its answer between the check and the connection.
	Allow func(netip.Addr) bool
	// TLS is nil for the system's roots.
	TLS *tls.Config
}

// Internet is the policy for production.
var Internet = Policy{Allow: IsPublic}

// NewClient returns a client that keeps to the policy. It uses no proxy,
// which would dial on its behalf and so escape the address check.
func NewClient(policy Policy) *http.Client {
	dialer := &net.Dialer{Timeout: 5 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(address); err != nil || !policy.Allow(target.Addr()) {
			return fmt.Errorf("%w: not a public address", ErrRefused)
		}
		return nil
	}}
	return Bounded(httpsOnly{&http.Transport{
		DialContext:            dialer.DialContext,
		TLSClientConfig:        policy.TLS,
		ForceAttemptHTTP2:      true,
		MaxIdleConns:           32,
		IdleConnTimeout:        time.Minute,
		MaxResponseHeaderBytes: 64 << 10,
	}})
}

// Bounded returns a client for addresses that the operator chose: it goes
// anywhere, but still follows no redirect and bounds each answer.
func Bounded(transport http.RoundTripper) *http.Client {
	return &http.Client{
		Transport:     boundedBody{transport},
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type httpsOnly struct{ next http.RoundTripper }

func (t httpsOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" {
		return nil, fmt.Errorf("%w: not an HTTPS URL", ErrRefused)
	}
	return t.next.RoundTrip(request)
}

type boundedBody struct{ next http.RoundTripper }

func (t boundedBody) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, MaxBodyBytes)
	}
	return response, err
}
