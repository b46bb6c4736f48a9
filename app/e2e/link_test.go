package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"purser/app/apptest"
	"purser/app/core/link"
)

// agentPage opens the link in its query as a popup, and keeps each message that it is sent.
const agentPage = `<!doctype html>
<title>Agent</title>
<p>This is the agent's page.</p>
<button onclick="window.open(new URLSearchParams(location.search).get('link'), '', 'popup')">Ask the owner</button>
<script>
  const messages = [];
  addEventListener("message", ({ origin, data }) => messages.push({ origin, data }));
</script>`

// serveAgentPage returns an origin that answers every path with agentPage.
func serveAgentPage(t *testing.T) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, agentPage) }))
	t.Cleanup(site.Close)
	return site.URL
}

type postedMessage struct {
	Origin string      `json:"origin"`
	Data   link.Result `json:"data"`
}

func TestALinkAnswersItsPopupByMessageAndRedirect(t *testing.T) {
	t.Parallel()
	browser, p := chromium(t), serve(t)
	agent, agentSite := p.SetUp("USD").Connect(nil), serveAgentPage(t)
	browser.signIn(p.URL + "/app")

	// answer opens an approval from a page at opener, presses a button, and returns the result that the redirect carried.
	answer := func(opener, button string, status link.Status) link.Result {
		t.Helper()
		waiting := agent.Pay(20_00)
		want := link.Result{
			Type: "link.result", State: `<a b="c">&` + waiting.OperationID, Intent: link.Approve, Status: status, OperationID: waiting.OperationID,
		}
		approval := apptest.Link(t, waiting) + "?" + url.Values{"state": {want.State}, "redirect_uri": {agentSite + "/callback"}}.Encode()
		browser.open(opener + "/?" + url.Values{"link": {approval}}.Encode())
		popup := browser.popup("Ask the owner")
		popup.shows("$20.00")
		popup.fill(apptest.WithPassword(nil))
		popup.click(button)
		popup.shows("This is the agent's page.")
		apptest.Equal(t, "the redirect", popup.location(), agentSite+"/callback?"+url.Values{
			"type": {want.Type}, "state": {want.State}, "intent": {"approve"}, "status": {string(status)},
			"retryable": {"false"}, "operation_id": {want.OperationID},
		}.Encode())
		return want
	}
	messages := func() []postedMessage { return evaluate[[]postedMessage](browser, "messages") }

	for button, status := range map[string]link.Status{"Approve": link.Completed, "Reject": link.Cancelled} {
		want := answer(agentSite, button, status)
		apptest.Eventually(t, "the message arrives", func() bool { return len(messages()) > 0 })
		apptest.Equal(t, "the messages", messages(), []postedMessage{{p.URL, want}})
	}
	agent.HasMoney(9_980_00, 0)

	answer(serveAgentPage(t), "Reject", link.Cancelled)
	apptest.Equal(t, "messages to an opener that is not the redirect_uri's origin", len(messages()), 0)
}
