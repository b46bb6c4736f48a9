package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"purser/app/api/mcp"
	"purser/app/apptest"
	"purser/app/drive"
)

// The newest revision of each of MCP's two eras.
const (
	handshakeEra = "2025-11-25"
	statelessEra = "2026-07-28"
)

// typeScriptSDK is an agent whose every call goes through an official TypeScript SDK.
type typeScriptSDK struct {
	*apptest.Agent
	printed transcript
	// consentLink is where the SDK sent the owner when it was challenged.
	consentLink string
}

func startSDK(t *testing.T, owner *apptest.Owner, args ...string) typeScriptSDK {
	t.Helper()
	sdk := typeScriptSDK{Agent: owner.Using(""), printed: launch(t, nodeScript(t, "sdk-client.js", args...))}
	sdk.Endpoint, sdk.consentLink = sdk.printed.await(`requests (\S+)`), sdk.printed.await(`authorize (\S+)`)
	return sdk
}

// consentTo allows a client without Chromium, takes the answer to its callback, and returns what that says.
func consentTo(t *testing.T, owner *apptest.Owner, link string, consent drive.Fields) string {
	t.Helper()
	callback := owner.Do(link, "Allow", consent).Header.Get("Location")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, callback, nil)
	apptest.Must(t, err)
	response, err := owner.Agent("").HTTP.Do(request)
	apptest.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	apptest.Must(t, err)
	return string(body)
}

// toolList is the result of tools/list.
type toolList struct{ Tools []struct{ Name string } }

func (l toolList) names() (names []string) {
	for _, tool := range l.Tools {
		names = append(names, tool.Name)
	}
	return names
}

func toolsOf(t *testing.T, agent *apptest.Agent) []string {
	t.Helper()
	var list toolList
	apptest.Must(t, agent.Request(t.Context(), "tools/list", drive.Args{}, &list))
	apptest.Contains(t, strings.Join(list.names(), " "), "execute_payment")
	return list.names()
}

func TestTypeScriptSDKSignsInPaysAndIsWoken(t *testing.T) {
	t.Parallel()
	browser, p := chromium(t), serve(t)
	sdk := startSDK(t, p.SetUp("USD"), "1", p.URL+"/mcp")

	browser.signIn(sdk.consentLink)
	browser.shows("Connect TypeScript SDK 1?", "Unverified")
	browser.screenshot("consent")
	browser.press("Allow", apptest.WithPassword(nil))
	browser.shows("Connected by protocol " + handshakeEra)

	waiting := sdk.Pay(12_50)
	browser.open(apptest.Link(t, waiting))
	browser.shows("$12.50", "sandbox-shop")
	browser.screenshot("approval")
	browser.fill(apptest.WithPassword(nil))

	var woken mcp.Envelope
	polled := make(chan error, 1)
	go func() {
		var err error
		woken, err = drive.Call[mcp.Envelope](t.Context(), sdk.Agent.Agent, "get_operation", drive.Args{"operationId": waiting.OperationID, "maxWaitSeconds": 60})
		polled <- err
	}()
	sdk.printed.await("calling get_operation")
	sdk.HasMoney(10_000_00, 0)
	apptest.Equal(t, "answers before the owner's", len(polled), 0)

	browser.press("Approve", nil)
	apptest.Must(t, <-polled)
	apptest.Equal(t, "what woke the SDK", string(woken.Status), "SUCCEEDED")
	sdk.HasMoney(9_987_50, 0)
	browser.shows("Approved up to $12.50")
}

func TestAPreregisteredClientPaysWithNoOwnerPresent(t *testing.T) {
	t.Parallel()
	browser, p := chromium(t), serve(t)
	sdk := startSDK(t, p.SetUp("USD"), "1", p.URL+"/mcp", "--client-id", "local")

	browser.signIn(sdk.consentLink)
	browser.shows("Connect Local agent?", "Verified")
	browser.press("Allow", apptest.WithPassword(apptest.AutoPay("100", "30", "")))
	browser.shows("Connected")

	apptest.Equal(t, "a payment inside the mandate", string(sdk.Pay(30_00).Status), "SUCCEEDED")
	apptest.Contains(t, apptest.State(sdk.Pay(30_01)), "REDIRECT_USER")
	sdk.HasMoney(9_970_00, 0)
}

func TestTypeScriptSDKsListAndCallUnderEitherLoopbackName(t *testing.T) {
	t.Parallel()
	for name, client := range map[string]struct {
		args     []string
		protocol string
	}{
		"1.x":           {[]string{"1"}, handshakeEra},
		"2.x":           {[]string{"2"}, handshakeEra},
		"2.x stateless": {[]string{"2", "--negotiate", "auto"}, statelessEra},
	} {
		for _, host := range []string{"localhost", "127.0.0.1"} {
			t.Run(name+" at "+host, func(t *testing.T) {
				t.Parallel()
				p := serve(t)
				owner := p.SetUp("USD")
				sdk := startSDK(t, owner, append(client.args, strings.Replace(p.URL, "localhost", host, 1)+"/mcp")...)
				apptest.Equal(t, "the callback", consentTo(t, owner, sdk.consentLink, nil), "Connected by protocol "+client.protocol)

				apptest.Equal(t, "the tools", toolsOf(t, sdk.Agent), toolsOf(t, owner.Connect(nil)))
				sdk.HasMoney(10_000_00, 0)
				// SDK 1.x holds even a refusal to the tool's output schema.
				refusal := sdk.Refused("unsupported_currency", "prepare_payment", drive.Args{"merchantId": "sandbox-shop", "amount": 100, "currency": "EUR"})
				apptest.Contains(t, refusal.Message, "USD")
			})
		}
	}
}
