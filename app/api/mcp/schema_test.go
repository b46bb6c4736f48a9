package mcp_test

import (
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	. "purser/app/apptest"
)

// A closed schema with no properties passes every other check, and leaves a model unable to call the tool.
func TestListedSchemasNameTheirArguments(t *testing.T) {
	t.Parallel()
	tools := listTools(t, Start(t).SetUp("USD").Connect(nil))
	Equal(t, "tools without arguments", names(tools, func(tool listedTool) bool { return len(tool.InputSchema.Properties) == 0 }),
		[]string{"get_account_state", "get_wallet_balance", "get_wallet_connection", "list_catalog_merchants", "list_spendable_instructions"})

	payment := tools[slices.IndexFunc(tools, func(tool listedTool) bool { return tool.Name == "prepare_payment" })].InputSchema
	Equal(t, "prepare_payment's arguments", slices.Sorted(maps.Keys(payment.Properties)), []string{"amount", "currency", "description", "merchantId"})
	Equal(t, "those that it requires", slices.Sorted(slices.Values(payment.Required)), []string{"amount", "currency", "merchantId"})
}

func TestListeningIsCheckedLikeAReadAndEndsAtOnce(t *testing.T) {
	t.Parallel()
	s := Start(t)
	admin := s.SetUp("USD")
	mine, other := admin.Connect(nil), s.Invite(admin, "Second", "USD").Connect(nil)
	uri := "clink://operations/" + mine.Prepare(1_00).OperationID
	listen := func(agent *Agent) string {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, agent.Endpoint, strings.NewReader(
			`{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{"notifications":{"resourceSubscriptions":["`+uri+`"]},
			"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`))
		Must(t, err)
		request.Header = http.Header{
			"Authorization": {"Bearer " + agent.Token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
			"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"subscriptions/listen"},
		}
		response, err := agent.HTTP.Do(request)
		Must(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		Must(t, err)
		return string(body)
	}
	Contains(t, listen(mine), "notifications/subscriptions/acknowledged", `"result"`)
	Contains(t, listen(other), `"error"`, "not_found")
}
