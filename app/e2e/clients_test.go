package e2e

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	gosdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"purser/app/api/mcp"
	"purser/app/apptest"
	"purser/app/drive"
)

// consentLine is how a command-line tool asks its user to sign in.
const consentLine = `(http\S+/oauth/authorize\S+)`

// connectGoSDK has the official Go SDK discover, register and sign in. consent
// is given the consent page, and returns where it sent the browser.
func connectGoSDK(t *testing.T, site *apptest.Site, protocol, callback string, consent func(link string) string) *gosdk.ClientSession {
	t.Helper()
	client := &http.Client{Transport: site.Transport}
	signIn, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		Client: client,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{ClientName: "Go SDK", RedirectURIs: []string{callback}},
		},
		AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			answer, err := url.Parse(consent(args.URL))
			if err != nil {
				return nil, err
			}
			query := answer.Query()
			return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
		},
	})
	apptest.Must(t, err)
	transport := &gosdk.StreamableClientTransport{Endpoint: site.URL + "/mcp", HTTPClient: client, OAuthHandler: signIn}
	session, err := goSDK().Connect(t.Context(), transport, &gosdk.ClientSessionOptions{ProtocolVersion: protocol})
	apptest.Must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	apptest.Equal(t, "the protocol", session.InitializeResult().ProtocolVersion, protocol)
	return session
}

func goSDK() *gosdk.Client {
	return gosdk.NewClient(&gosdk.Implementation{Name: "e2e", Version: "1"}, nil)
}

// goSDKCall calls a tool that must succeed.
func goSDKCall[Result any](t *testing.T, session *gosdk.ClientSession, tool string, args drive.Args) (result Result) {
	t.Helper()
	answer, err := session.CallTool(t.Context(), &gosdk.CallToolParams{Name: tool, Arguments: args})
	apptest.Must(t, err)
	structured, err := json.Marshal(answer.StructuredContent)
	apptest.Must(t, err)
	if answer.IsError {
		t.Fatalf("%s: %s", tool, structured)
	}
	apptest.Must(t, json.Unmarshal(structured, &result))
	return result
}

func goSDKTools(t *testing.T, session *gosdk.ClientSession) (names []string) {
	t.Helper()
	for tool, err := range session.Tools(t.Context(), nil) {
		apptest.Must(t, err)
		names = append(names, tool.Name)
	}
	return names
}

// unusedPort is for a tool that must be told where to listen.
func unusedPort(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	apptest.Must(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func TestGoSDKListsAndCalls(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{handshakeEra, statelessEra} {
		t.Run(protocol, func(t *testing.T) {
			p := serve(t)
			owner := p.SetUp("USD")
			session := connectGoSDK(t, p.Site, protocol, drive.Callback, func(link string) string {
				return owner.Do(link, "Allow", nil).Header.Get("Location")
			})
			apptest.Equal(t, "the tools", goSDKTools(t, session), toolsOf(t, owner.Connect(nil)))
			apptest.Equal(t, "the balance", goSDKCall[mcp.Balance](t, session, "get_wallet_balance", drive.Args{}).Available, 10_000_00)
		})
	}
}

func TestMCPRemoteSignsInAsLocalAndPays(t *testing.T) {
	t.Parallel()
	p := serve(t)
	owner := p.SetUp("USD")
	remote := nodeCLI(t, "mcp-remote", p.URL+"/mcp", unusedPort(t), "--static-oauth-client-info", `{"client_id":"local"}`)
	remote.Env = append(remote.Env, "NODE_OPTIONS=--import="+strconv.Quote(nodeFile(t, "no-browser.js")))
	printed := newTranscript(t)
	remote.Stderr = printed.File

	var session *gosdk.ClientSession
	connected := make(chan error, 1)
	go func() {
		var err error
		session, err = goSDK().Connect(t.Context(), &gosdk.CommandTransport{Command: remote}, &gosdk.ClientSessionOptions{ProtocolVersion: handshakeEra})
		connected <- err
	}()
	consentTo(t, owner, printed.await(consentLine), apptest.AutoPay("100", "", ""))
	apptest.Must(t, <-connected)
	defer session.Close()

	apptest.Equal(t, "the tools", goSDKTools(t, session), toolsOf(t, owner.Connect(nil)))
	prepared := goSDKCall[mcp.Envelope](t, session, "prepare_payment", drive.Args{"merchantId": "sandbox-shop", "amount": 5_00, "currency": "USD"})
	paid := goSDKCall[mcp.Envelope](t, session, "execute_payment", drive.ThreeIDs(prepared))
	apptest.Equal(t, "the payment", string(paid.Status), "SUCCEEDED")
}

func TestInspectorFindsEverySchemaPortable(t *testing.T) {
	t.Parallel()
	p := serve(t)
	agent := p.SetUp("USD").Connect(nil)
	inspect := func(result any, args ...string) {
		t.Helper()
		cmd := nodeCLI(t, "mcp-inspector", append([]string{
			"--cli", agent.Endpoint, "--stored-auth-only", "--header", "Authorization: Bearer " + agent.Token,
		}, args...)...)
		cmd.Env = append(cmd.Env, "MCP_INSPECTOR_SECRET_STORE=memory")
		// The strict check exits 0 on mere warnings, which it prints to stderr.
		warnings := newTranscript(t)
		cmd.Stderr = warnings.File
		apptest.Must(t, json.Unmarshal([]byte(stdoutOf(t, cmd)), result))
		apptest.Equal(t, "the Inspector's warnings", warnings.String(), "")
	}

	var list toolList
	inspect(&list, "--method", "tools/list", "--strict")
	apptest.Equal(t, "the tools", list.names(), toolsOf(t, agent))
	var called struct{ StructuredContent mcp.Balance }
	inspect(&called, "--method", "tools/call", "--tool-name", "get_wallet_balance")
	apptest.Equal(t, "the balance", called.StructuredContent.Available, 10_000_00)
}
