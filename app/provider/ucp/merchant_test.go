package ucp_test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"purser/app/base/answer"
	"purser/app/base/guarded"
	"purser/app/base/money"
	"purser/app/flow/checkout"
	"purser/app/provider/ucp"
	"purser/app/provider/ucp/wire"
)

var payment = checkout.Payment{SessionID: "c1", HandlerID: "h1", Total: money.Currency("USD").Of(1100), Reference: "op_1"}

// merchant is a configured merchant on loopback, whose profile and answers a test chooses.
type merchant struct {
	checkout.Merchant
	client          *ucp.Client
	profile         http.Handler
	profiles, calls atomic.Int32
	now             time.Time
}

func profileAt(origin, version, transport string) wire.Profile {
	if transport == wire.MCP {
		return wire.NewProfile(version, "", origin+"/mcp")
	}
	return wire.NewProfile(version, origin+"/rest", "")
}

func serve(t *testing.T, transport string, handler http.Handler) *merchant {
	t.Helper()
	m := &merchant{now: time.Now()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, wire.ProfilePath) {
			m.profiles.Add(1)
			m.profile.ServeHTTP(w, r)
			return
		}
		m.calls.Add(1)
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	m.Merchant, m.profile = checkout.Merchant{ID: "test", URL: server.URL, Configured: true}, profileAt(server.URL, wire.Current, transport)
	m.client = ucp.NewClient(ucp.Config{
		Trusted: guarded.Bounded(server.Client().Transport), Guarded: guarded.NewClient(guarded.Internet),
		ProfileURL: server.URL + "/platform.json", Tokens: &ucp.Tokens{Key: []byte("key")}, Now: func() time.Time { return m.now },
	})
	return m
}

// guardedTo is a guard for which one loopback TLS server counts as the internet.
func guardedTo(server *httptest.Server) *http.Client {
	roots := server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	return guarded.NewClient(guarded.Policy{Allow: netip.Addr.IsLoopback, TLS: &tls.Config{RootCAs: roots}})
}

// says answers with a status and a body, which over MCP becomes a tool's result if the status is 200.
func says(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/mcp" && status == http.StatusOK {
			saysRPC(status, `"result":{"structuredContent":`+body+`}`)(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func saysRPC(status int, members string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request struct{ ID json.RawMessage }
		_ = json.NewDecoder(r.Body).Decode(&request)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, request.ID, members)
	}
}

// sound is a checkout with nothing wrong, until members replace its own.
func sound(members string) string {
	all := map[string]json.RawMessage{}
	for _, text := range []string{`"ucp":{"version":"2026-08-25","payment_handlers":{"dev.purser.wallet":[{"id":"h1","version":"2026-08-25"}]}},
		"id":"c1","status":"ready_for_complete","currency":"USD",
		"line_items":[{"id":"l1","item":{"id":"i1","title":"Tea","price":1000},"quantity":1,"totals":[{"type":"subtotal","amount":1000}]}],
		"totals":[{"type":"subtotal","amount":1000},{"type":"tax","amount":100},{"type":"total","amount":1100}]`, members} {
		if err := json.Unmarshal([]byte("{"+text+"}"), &all); err != nil {
			panic(err)
		}
	}
	text, _ := json.Marshal(all)
	return string(text)
}

func failed(code string) string {
	return `{"ucp":{"version":"2026-08-25","status":"error"},"messages":[{"type":"error","code":"` + code + `","severity":"unrecoverable","content":"No."}]}`
}

const (
	yes     = "yes"
	unknown = "unknown"
)

// outcome is yes, unknown, or the code of a no.
func outcome[T any](_ T, err error) string {
	if no, refused := answer.Refused(err); refused {
		return no.Code
	}
	if err != nil {
		return unknown
	}
	return yes
}
