package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"purser/app/api/mcp"
	"purser/app/apptest"
	"purser/app/drive"
)

func TestBridgeServesTheGoSDKInBothEras(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	token := s.SetUp("USD").PersonalToken("bridge")
	for version, address := range map[string]string{"2025-11-25": s.URL, "2026-07-28": "http://" + s.Address + "/mcp/"} {
		transport := &sdk.CommandTransport{Command: command(t, []string{"TOKEN=" + token}, "bridge", address)}
		session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
		apptest.Must(t, err)
		apptest.Equal(t, "the version", session.InitializeResult().ProtocolVersion, version)

		var direct sdk.ListToolsResult
		apptest.Must(t, s.Stranger().Using(token).Request(t.Context(), "tools/list", nil, &direct))
		listed, err := session.ListTools(t.Context(), nil)
		apptest.Must(t, err)
		apptest.Equal(t, "the tools", listed.Tools, direct.Tools)

		balance, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "get_wallet_balance"})
		apptest.Must(t, err)
		apptest.Contains(t, balance.Content[0].(*sdk.TextContent).Text, "$10,000.00")
		_, err = session.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: "clink://skill/rules"})
		apptest.Must(t, err)
		apptest.Must(t, session.Close())
	}
}

func TestBridgeSignsInOnceAndKeepsItsTokensPrivate(t *testing.T) {
	t.Parallel()
	s, home := apptest.Start(t), t.TempDir()
	owner := s.SetUp("USD")
	// With no URL, the bridge goes where the settings say.
	b := startBridge(t, home, []string{"LISTEN=" + s.Address})
	for id := range 8 {
		b.call(id, "get_wallet_connection", nil)
	}
	link := b.link(1)
	apptest.Contains(t, link, "client_id=local", "code_challenge_method=S256", "resource="+url.QueryEscape(s.URL+"/mcp"))

	answer := bridgeConsent(owner, link, "Allow", apptest.AutoPay("100", "50", ""))
	for _, name := range []string{"state", "iss"} {
		altered := strings.Replace(answer, name+"=", name+"=x", 1)
		apptest.Equal(t, "an answer with another "+name, owner.Get(altered).Status, http.StatusBadRequest)
	}
	apptest.Contains(t, owner.Get(answer).Text(), "close this tab")
	for range 8 {
		apptest.Contains(t, b.next(), `"canAutoPay":true`)
	}
	apptest.Equal(t, "sign-ins", len(b.links()), 1)
	b.finish()

	file := bridgeTokenFile(t, home)
	for path, want := range map[string]os.FileMode{file: 0o600, filepath.Dir(file): 0o700} {
		info, err := os.Stat(path)
		apptest.Must(t, err)
		apptest.Equal(t, "the mode of "+path, info.Mode().Perm(), want)
	}
	later := startBridge(t, home, nil, s.URL)
	apptest.Contains(t, later.ask("get_wallet_balance"), "$10,000.00")

	// Another server is never shown these tokens.
	other := startBridge(t, home, nil, apptest.Start(t).URL)
	other.call(1, "get_wallet_balance", nil)
	other.link(1)
	apptest.Contains(t, later.ask("get_wallet_balance"), "$10,000.00")
}

func TestBridgesShareASignInThroughRotationAndRevocation(t *testing.T) {
	t.Parallel()
	s, home := apptest.Start(t), t.TempDir()
	owner := s.SetUp("USD")
	first, second := startBridge(t, home, nil, s.URL), startBridge(t, home, nil, s.URL)
	first.call(1, "get_wallet_balance", nil)
	link := first.link(1)
	second.call(1, "get_wallet_balance", nil)
	apptest.Eventually(t, "the second bridge waits", func() bool { return strings.Contains(second.log(), "waiting for another bridge") })
	owner.Get(bridgeConsent(owner, link, "Allow", nil))
	apptest.Contains(t, first.next(), "$10,000.00")
	apptest.Contains(t, second.next(), "$10,000.00")

	// Each wait outlasts the access token and the grace window, so a remembered refresh token would revoke the grant.
	for _, b := range []*bridgeProcess{first, second, second, first} {
		s.Skip(2 * time.Hour)
		apptest.Contains(t, b.ask("get_wallet_balance"), "$10,000.00")
	}
	apptest.Equal(t, "sign-ins", len(first.links())+len(second.links()), 1)

	owner.Click(bridgeResult[mcp.Connection](t, first.ask("get_wallet_connection")).LinkURL, "Revoke")
	first.call(1, "get_wallet_balance", nil)
	apptest.Contains(t, owner.Get(bridgeConsent(owner, first.link(2), "Deny", nil)).Text(), "not connected")
	apptest.Contains(t, first.next(), "not_sent", "access_denied")

	for id := range 4 {
		first.call(id, "get_wallet_balance", nil)
	}
	owner.Get(bridgeConsent(owner, first.link(3), "Allow", nil))
	for range 4 {
		apptest.Contains(t, first.next(), "$10,000.00")
	}
	apptest.Equal(t, "sign-ins", len(first.links()), 3)
}

func TestBridgePassesOnRefusals(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	narrow := startBridge(t, t.TempDir(), []string{"TOKEN=" + s.SetUp("USD").Connect(nil, "catalog:read").Token}, s.URL)
	apptest.Contains(t, narrow.ask("get_wallet_balance"), `"isError":true`, "insufficient_scope", "wallet:read")

	narrow.send(`{"jsonrpc":"2.0","id":"big","method":"ping","params":{"pad":"` + strings.Repeat("x", mcp.MaxRequestBytes) + `"}}`)
	apptest.Contains(t, narrow.next(), `"id":"big"`, `"error"`)
	for line, want := range map[string]string{
		"not JSON": `"code":-32700`,
		`[{"jsonrpc":"2.0","id":1,"method":"ping"}]`: "not a batch",
		strings.Repeat("x", 9<<20):                   "under 4 MB",
	} {
		narrow.send(line)
		apptest.Contains(t, narrow.next(), `"id":null`, want)
	}
	narrow.send(`{"jsonrpc":"2.0","id":9007199254740993,"method":"ping"}`)
	apptest.Equal(t, "the next answer", narrow.next(), `{"jsonrpc":"2.0","id":9007199254740993,"result":{}}`)

	mistyped := startBridge(t, t.TempDir(), []string{"TOKEN=purser_pat_x"}, s.URL)
	apptest.Contains(t, mistyped.ask("get_wallet_balance"), "not_sent", "refuses PURSER_TOKEN")

	output, err := command(t, nil, "bridge", "http://wallet.example/mcp").CombinedOutput()
	apptest.Equal(t, "plain HTTP failed", err != nil, true)
	apptest.Contains(t, string(output), "must start with https://")
}

func TestBridgeAnswersDuringALongPollAndAfterItsInputEnds(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	owner := s.SetUp("USD")
	agent := owner.Using(owner.PersonalToken("bridge"))
	waiting := agent.Pay(1250)
	b := startBridge(t, t.TempDir(), []string{"TOKEN=" + agent.Token}, s.URL)

	b.call(7, "get_operation", drive.Args{"operationId": waiting.OperationID, "maxWaitSeconds": 50})
	apptest.Contains(t, b.ask("get_wallet_balance"), "$10,000.00")
	apptest.Must(t, b.stdin.Close())
	owner.Click(apptest.Link(t, waiting), "Reject")
	apptest.Contains(t, b.next(), `"id":7`, "FAILED")
	b.finish()
}

func TestBridgeSurvivesARestart(t *testing.T) {
	t.Parallel()
	p := serve(t)
	b := startBridge(t, t.TempDir(), []string{"TOKEN=" + p.SetUp("USD").PersonalToken("bridge")}, p.URL)
	apptest.Contains(t, b.ask("get_wallet_balance"), "$10,000.00")

	p.kill()
	apptest.Contains(t, b.ask("get_wallet_balance"), "not_sent", "no wallet answers at "+p.URL)
	p.start()
	apptest.Contains(t, b.ask("get_wallet_balance"), "$10,000.00")
}

// bridgeToStandIn starts a bridge to a server that answers as the test says.
func bridgeToStandIn(t *testing.T, handler http.HandlerFunc) *bridgeProcess {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return startBridge(t, t.TempDir(), []string{"TOKEN=any"}, server.URL)
}

func TestBridgeNeverResendsWhatMayHaveArrived(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]http.HandlerFunc{
		"a dropped connection": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"a proxy's timeout": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error":"late"}`, http.StatusGatewayTimeout)
		},
		"a redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/mcp", http.StatusTemporaryRedirect)
		},
		"half an answer":  func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"jsonrpc":"2.0","res`) },
		"an empty stream": func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "text/event-stream") },
	} {
		var arrived atomic.Int64
		b := bridgeToStandIn(t, func(w http.ResponseWriter, r *http.Request) {
			arrived.Add(1)
			answer(w, r)
		})
		apptest.Contains(t, b.ask("execute_payment"), "result_unknown", "Read what you began before you retry")
		b.finish()
		apptest.Equal(t, "requests after "+name, arrived.Load(), 1)
	}
}

func TestBridgeEndsOnlyTheCancelledCall(t *testing.T) {
	t.Parallel()
	var arrived, ended atomic.Int64
	release := make(chan struct{})
	b := bridgeToStandIn(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		arrived.Add(1)
		select {
		case <-r.Context().Done():
			ended.Add(1)
		case <-release:
			fmt.Fprint(w, `{"jsonrpc":"2.0","id":2,"result":{}}`)
		}
	})
	b.call(1, "get_operation", nil)
	b.call(2, "get_operation", nil)
	apptest.Eventually(t, "both calls arrive", func() bool { return arrived.Load() == 2 })
	b.send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	apptest.Eventually(t, "one HTTP call ends", func() bool { return ended.Load() == 1 })
	close(release)
	apptest.Equal(t, "the other's answer", b.next(), `{"jsonrpc":"2.0","id":2,"result":{}}`)
	b.finish()
}

func TestBridgeReadsStreamsAndRepeatsTheSettledVersion(t *testing.T) {
	t.Parallel()
	b := bridgeToStandIn(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, ": hello\n\ndata: noise\n\n"+`data: {"jsonrpc":"2.0","method":"notifications/progress"}`+"\n\n"+
			"event: message\r\n"+`data: {"jsonrpc":"2.0","id":1,`+"\r\n"+`data: "result":{"protocolVersion":"2025-06-18","header":%q}}`+"\r\n\r\n",
			r.Header.Get("MCP-Protocol-Version"))
	})
	for _, step := range [][2]string{{"initialize", ""}, {"ping", "2025-06-18"}} {
		b.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q}`, step[0]))
		apptest.Contains(t, b.next(), "notifications/progress")
		apptest.Contains(t, b.next(), fmt.Sprintf(`"header":%q`, step[1]))
	}
	b.finish()
}

// bridgeConsent answers the consent page, and returns where the browser is sent.
func bridgeConsent(owner *apptest.Owner, link, button string, fields drive.Fields) string {
	return owner.Do(link, button, fields).Header.Get("Location")
}

func bridgeResult[Result any](t *testing.T, answer string) Result {
	t.Helper()
	var decoded struct {
		Result struct{ StructuredContent Result }
	}
	apptest.Must(t, json.Unmarshal([]byte(answer), &decoded))
	return decoded.Result.StructuredContent
}
