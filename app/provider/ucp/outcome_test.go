package ucp_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"purser/app/apptest"
	"purser/app/base/guarded"
	"purser/app/flow/checkout"
	"purser/app/provider/ucp"
	"purser/app/provider/ucp/wire"
)

func TestOnlyADeclineIsANoToACompletion(t *testing.T) {
	completed := `"status":"completed","order":{"id":"o1"}`
	for name, test := range map[string]struct {
		answer        http.HandlerFunc
		get, complete string
	}{
		"completed":              {says(200, sound(completed)), yes, yes},
		"declined":               {says(200, failed("payment_failed")), "payment_failed", "payment_failed"},
		"forgotten":              {says(200, failed("not_found")), "not_found", unknown},
		"declined with an order": {says(200, `{"order":{"id":"o1"},`+failed("payment_failed")[1:]), unknown, unknown},
		"an error with no code":  {says(200, failed("")), unknown, unknown},
		"401":                    {says(401, ``), ucp.Rejected, unknown},
		"404":                    {says(404, `<html>`), ucp.NotFound, unknown},
		"409":                    {says(409, failed("payment_failed")), unknown, unknown},
		"429":                    {says(429, ``), unknown, unknown},
		"500":                    {says(500, failed("payment_failed")), unknown, unknown},
		"a redirect":             {says(307, sound(completed)), unknown, unknown},
		"not JSON":               {says(200, `<html>`), unknown, unknown},
		"null":                   {says(200, `null`), unknown, unknown},
		"another checkout":       {says(200, sound(completed+`,"id":"c2"`)), unknown, unknown},
		"a made-up status":       {says(200, sound(`"status":"paid"`)), unknown, unknown},
		"no order":               {says(200, sound(`"status":"completed"`)), unknown, unknown},
		"cancelled and ordered":  {says(200, sound(`"status":"canceled","order":{"id":"o1"}`)), unknown, unknown},
		"a made-up currency":     {says(200, sound(`"currency":"GOLD"`)), unknown, unknown},
		"a fraction":             {says(200, sound(`"totals":[{"type":"total","amount":11.5}]`)), unknown, unknown},
		"oversized":              {says(200, sound(completed+`,"pad":"`+strings.Repeat("x", guarded.MaxBodyBytes)+`"`)), unknown, unknown},
		"a dropped connection":   {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, unknown, unknown},
	} {
		for _, transport := range []string{wire.REST, wire.MCP} {
			t.Run(name+" "+transport, func(t *testing.T) {
				m := serve(t, transport, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if r.URL.Path == "/elsewhere" {
						t.Error("a redirect was followed")
					}
					test.answer(w, r)
				}))
				apptest.Equal(t, "get", outcome(m.client.Get(t.Context(), m.Merchant, "c1")), test.get)
				apptest.Equal(t, "complete", outcome(m.client.Complete(t.Context(), m.Merchant, "key", payment)), test.complete)
			})
		}
	}
}

func TestJSONRPCErrorsAreReadWithTheirHTTPStatus(t *testing.T) {
	const profileError = `"error":{"code":-32001,"message":"No","data":{"code":"profile_unreachable"}}`
	for name, test := range map[string]struct {
		answer http.HandlerFunc
		want   string
	}{
		"discovery":       {saysRPC(200, profileError), "profile_unreachable"},
		"discovery, 424":  {saysRPC(424, profileError), "profile_unreachable"},
		"discovery, 503":  {saysRPC(503, profileError), unknown},
		"forbidden":       {saysRPC(403, `"error":{"code":-32000,"message":"No"}`), ucp.Rejected},
		"ambiguous":       {saysRPC(200, `"error":{"code":-32000,"message":"No"}`), unknown},
		"internal":        {saysRPC(200, `"error":{"code":-32603,"message":"No"}`), unknown},
		"text only":       {saysRPC(200, `"result":{"isError":true,"content":[{"type":"text","text":"No"}]}`), unknown},
		"another request": {saysRPC(200, `"id":7,"result":{"structuredContent":`+sound(``)+`}`), unknown},
	} {
		m := serve(t, wire.MCP, test.answer)
		apptest.Equal(t, name, outcome(m.client.Get(t.Context(), m.Merchant, "c1")), test.want)
		apptest.Equal(t, name+", completing", outcome(m.client.Complete(t.Context(), m.Merchant, "key", payment)), unknown)
	}
}

func TestSilenceIsUnknown(t *testing.T) {
	for _, transport := range []string{wire.REST, wire.MCP} {
		ctx, hangUp := context.WithCancel(t.Context())
		m := serve(t, transport, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			hangUp()
			<-r.Context().Done()
		}))
		apptest.Equal(t, transport, outcome(m.client.Complete(ctx, m.Merchant, "key", payment)), unknown)
		apptest.Equal(t, "attempts", m.calls.Load(), 1)
	}
}

func TestMCPServersThatWantASessionGetOne(t *testing.T) {
	result := json.RawMessage(sound(``))
	library := server.NewMCPServer("test", "1")
	library.AddTool(mcp.NewTool("get_checkout"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultStructuredOnly(result), nil
	})
	official := sdk.NewServer(&sdk.Implementation{Name: "test", Version: "1"}, nil)
	official.AddTool(&sdk.Tool{Name: "get_checkout", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{StructuredContent: result}, nil
	})
	for _, handler := range []http.Handler{
		server.NewStreamableHTTPServer(library, server.WithStateful(true)),
		sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return official }, nil),
	} {
		m := serve(t, wire.MCP, handler)
		s, err := m.client.Get(t.Context(), m.Merchant, "c1")
		apptest.Must(t, err)
		apptest.Equal(t, "total", s.Total, payment.Total)
	}
}

func TestAFailedDiscoveryIsANoExceptToACompletion(t *testing.T) {
	edited := func(edit func(origin string, header *wire.Header)) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			profile := profileAt("http://"+r.Host, wire.Current, wire.REST)
			edit("http://"+r.Host, &profile.UCP)
			profile.ServeHTTP(w, r)
		}
	}
	for name, test := range map[string]struct {
		profile http.Handler
		want    string
	}{
		"missing":    {says(404, ``), ucp.NotUCP},
		"redirected": {says(302, ``), ucp.NotUCP},
		"a page":     {says(200, `<html>`), ucp.NotUCP},
		"oversized":  {says(200, strings.Repeat(" ", guarded.MaxBodyBytes+1)), ucp.NotUCP},
		"down":       {says(503, ``), unknown},
		"too old":    {edited(func(_ string, h *wire.Header) { h.Version = "2026-01-11" }), ucp.VersionUnsupported},
		"a leaf of the wrong release": {edited(func(origin string, h *wire.Header) {
			h.Version, h.SupportedVersions = "2099-01-01", map[string]string{wire.Current: origin + wire.ProfilePath + "/leaf"}
		}), ucp.VersionUnsupported},
		"no transport": {edited(func(_ string, h *wire.Header) { h.Services[wire.Shopping][0].Transport = "a2a" }), ucp.NotOffered},
		"no checkout":  {edited(func(_ string, h *wire.Header) { delete(h.Capabilities, wire.CapabilityCheckout) }), ucp.NotOffered},
		"a foreign schema": {edited(func(_ string, h *wire.Header) {
			h.Capabilities[wire.CapabilityCheckout][0].Schema = "https://ucp.dev.example/checkout.json"
		}), ucp.NotOffered},
	} {
		m := serve(t, wire.REST, says(200, sound(``)))
		m.profile = test.profile
		apptest.Equal(t, name, outcome(m.client.Create(t.Context(), m.Merchant, "key", checkout.Draft{})), test.want)
		apptest.Equal(t, name+", completing", outcome(m.client.Complete(t.Context(), m.Merchant, "key", payment)), unknown)
		apptest.Equal(t, name+": calls", m.calls.Load(), 0)
	}
}

func TestOnlyAConfiguredMerchantsOwnOriginEscapesTheGuard(t *testing.T) {
	for _, transport := range []string{wire.REST, wire.MCP} {
		m, other := serve(t, transport, says(200, sound(``))), serve(t, transport, says(200, sound(``)))
		stranger := checkout.Merchant{ID: "stranger", URL: other.URL}
		apptest.Equal(t, "a stranger", outcome(m.client.Get(t.Context(), stranger, "c1")), ucp.NotPublic)

		m.profile = wire.Profile{UCP: wire.Header{Version: "2099-01-01", SupportedVersions: map[string]string{wire.Current: other.URL + wire.ProfilePath}}}
		apptest.Equal(t, "a leaf elsewhere", outcome(m.client.Get(t.Context(), m.Merchant, "c1")), ucp.NotPublic)
		m.profile = other.profile
		apptest.Equal(t, "an endpoint elsewhere", outcome(m.client.Get(t.Context(), m.Merchant, "c1")), ucp.NotPublic)
		apptest.Equal(t, "completing there", outcome(m.client.Complete(t.Context(), m.Merchant, "key", payment)), unknown)
		apptest.Equal(t, "requests that got through", other.profiles.Load()+other.calls.Load(), 0)
	}
}

func TestAStrangerIsReachedThroughTheGuardAndToldTheRelease(t *testing.T) {
	agents := make(chan string, 1)
	outside := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == wire.ProfilePath {
			profileAt("https://"+r.Host, wire.Previous, wire.REST).ServeHTTP(w, r)
			return
		}
		agents <- r.Header.Get("UCP-Agent")
		says(200, sound(``))(w, r)
	}))
	defer outside.Close()
	client := ucp.NewClient(ucp.Config{Guarded: guardedTo(outside), ProfileURL: "https://wallet.example/ucp/platform.json"})
	s, err := client.Get(t.Context(), checkout.Merchant{URL: outside.URL + "/any/page"}, "c1")
	apptest.Must(t, err)
	apptest.Equal(t, "agent", <-agents, `profile="https://wallet.example/ucp/platform.json?version=2026-04-08"`)
	apptest.Equal(t, "a handler, with no tokens", s.HandlerID, "")
}

func TestAProfileIsKeptForAWhile(t *testing.T) {
	m := serve(t, wire.REST, says(200, sound(``)))
	for i, want := range []int32{1, 1, 2} {
		apptest.Equal(t, "get", outcome(m.client.Get(t.Context(), m.Merchant, "c1")), yes)
		apptest.Equal(t, "profiles fetched", m.profiles.Load(), want)
		m.now = m.now.Add(time.Duration(i) * time.Hour)
	}
	apptest.Equal(t, "an id that climbs the path", outcome(m.client.Get(t.Context(), m.Merchant, "..")), ucp.NotFound)
}
