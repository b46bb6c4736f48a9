package guarded_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"purser/app/base/guarded"
)

// The addresses here are only classified. Nothing is sent to them.
func TestIsPublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "1.2.3.4 100.128.0.1 172.32.0.1 ::ffff:1.2.3.4 2600::1",
		false: "127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1 198.18.0.1 " +
			"224.0.0.1 255.255.255.255 :: ::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 fe80::1 fe80::1%eth0 fd00::1 " +
			"ff02::1 64:ff9b::a00:1 2002:a00:1:: 2001::1 2600::1%eth0",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := guarded.IsPublic(netip.MustParseAddr(address)); got != want {
				t.Errorf("IsPublic(%s) = %t", address, got)
			}
		}
	}
}

func TestTheClientKeepsToItsPolicy(t *testing.T) {
	var arrivals atomic.Int32
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrivals.Add(1)
		if r.URL.Path == "/redirect" {
			http.Redirect(w, r, "/", http.StatusFound)
			return
		}
		_, _ = w.Write(make([]byte, guarded.MaxBodyBytes+1))
	})
	secure, plain := httptest.NewTLSServer(handler), httptest.NewServer(handler)
	defer secure.Close()
	defer plain.Close()
	roots := secure.Client().Transport.(*http.Transport).TLSClientConfig
	internet := guarded.NewClient(guarded.Policy{Allow: guarded.Internet.Allow, TLS: roots})
	loopback := guarded.NewClient(guarded.Policy{Allow: netip.Addr.IsLoopback, TLS: roots})
	get := func(client *http.Client, url string) (int, error) {
		response, err := client.Get(url)
		if err != nil {
			return 0, err
		}
		defer response.Body.Close()
		_, err = io.Copy(io.Discard, response.Body)
		return response.StatusCode, err
	}

	for url, client := range map[string]*http.Client{
		secure.URL: internet,
		strings.Replace(secure.URL, "127.0.0.1", "localhost", 1): internet,
		plain.URL: loopback,
	} {
		if _, err := get(client, url); !errors.Is(err, guarded.ErrRefused) || arrivals.Load() != 0 {
			t.Fatalf("%s: %v, and %d requests arrived", url, err, arrivals.Load())
		}
	}
	if status, err := get(loopback, secure.URL+"/redirect"); status != http.StatusFound || arrivals.Load() != 1 {
		t.Errorf("a redirect gave %d, %v after %d requests", status, err, arrivals.Load())
	}
	if _, err := get(loopback, secure.URL); !errors.As(err, new(*http.MaxBytesError)) {
		t.Errorf("an oversized answer gave %v", err)
	}
}
