package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"purser/app/api/mcp"
	"purser/app/apptest"
	"purser/app/core/outbox"
	"purser/app/drive"
)

func TestTheDocumentedReceiverHearsBothMessagesAndNoForgery(t *testing.T) {
	t.Parallel()
	page := apptest.ReadFile(t, "docs/webhooks.md")
	inPage := func(pattern string) string { return regexp.MustCompile(pattern).FindStringSubmatch(page)[1] }
	secret := inPage(`SECRET=(\S+) node`)
	node := nodeScript(t, "")
	node.Args[1], node.Env = "receiver.mjs", append(node.Env, "PORT=0", "SECRET="+secret)
	apptest.Must(t, os.WriteFile(filepath.Join(node.Dir, "receiver.mjs"), []byte(inPage("(?s)```js\n(.*?)```")), 0o600))
	printed := launch(t, node)
	port := printed.await(`listening on (\d+)`)

	recipient := strings.NewReplacer("8403", port, "\n", ",").Replace(inPage("(?s)```yaml\nwebhooks:\n  - (.*?)\n```"))
	p := serve(t, "SANDBOX_LATENCY=0s", "WEBHOOKS=[{"+recipient+"}]")
	owner := p.SetUp("USD")
	agent := owner.Connect(nil)
	quote := apptest.Call[mcp.Offers](agent, "search_flights", flightQuery()).Offers[0]
	order := apptest.Call[mcp.TravelOrder](agent, "create_travel_order", drive.Args{"quoteId": quote.QuoteID})
	owner.Do(order.ApprovalURL+"?state=abc", "Approve", nil)
	printed.await("link.result abc completed")
	printed.await("travel_order.final " + order.OrderID + " CONFIRMED")

	send := func(secret, state string, age time.Duration) int {
		hook := outbox.Webhook{URL: "http://127.0.0.1:" + port, Secret: secret}
		request, err := hook.Request(t.Context(), fmt.Appendf(nil, `{"type":"link.result","state":%q}`, state), time.Now().Add(-age))
		apptest.Must(t, err)
		response, err := p.Transport.RoundTrip(request)
		apptest.Must(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	apptest.Equal(t, "another secret", send("another", "forged", 0), http.StatusUnauthorized)
	apptest.Equal(t, "an old signature", send(secret, "replayed", time.Hour), http.StatusUnauthorized)
	apptest.Equal(t, "a repeat", send(secret, "abc", 0), http.StatusNoContent)
	apptest.Equal(t, "results acted on", strings.Count(printed.String(), "link.result"), 1)
}
