package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"path"
	"testing"
	"time"

	"purser/app/api/mcp"
	"purser/app/apptest"
	"purser/app/core/page"
	"purser/app/drive"
	"purser/app/flow/travel"
)

// tour uses every tool and page once, and times each request from its sending to the end of its answer.
type tour struct {
	history
	b       *testing.B
	refresh func()
	bridge  func()
	// step names the request that is being timed, if one is.
	step    string
	steps   []string
	samples map[string][]time.Duration
}

func newTour(b *testing.B, h history) *tour {
	t := &tour{history: h, b: b, samples: map[string][]time.Duration{}}
	t.owner.HTTP.Transport, t.agent.HTTP.Transport = t, t

	signIn := t.owner.Authorize("cursor")
	code, err := signIn.Allow(b.Context(), apptest.WithPassword(nil))
	apptest.Must(b, err)
	token, err := signIn.Redeem(b.Context(), code)
	apptest.Must(b, err)
	t.refresh = func() {
		token, err = signIn.Refresh(b.Context(), token.RefreshToken)
		apptest.Must(b, err)
	}

	bridge := command(b, []string{"TOKEN=" + t.owner.PersonalToken("A bridge")}, "bridge", h.URL)
	in, inErr := bridge.StdinPipe()
	out, outErr := bridge.StdoutPipe()
	apptest.Must(b, cmp.Or(inErr, outErr, bridge.Start()))
	b.Cleanup(func() { _ = bridge.Wait() })
	answers := bufio.NewReader(out)
	t.bridge = func() {
		_, _ = in.Write(append(toolCall("get_wallet_balance", "{}"), '\n'))
		answer, _ := answers.ReadString('\n')
		apptest.Contains(b, answer, `"available":`)
	}
	return t
}

func (t *tour) RoundTrip(request *http.Request) (*http.Response, error) {
	start := time.Now()
	response, err := t.Transport.RoundTrip(request)
	if err != nil || t.step == "" {
		return response, err
	}
	body, err := io.ReadAll(response.Body)
	t.record(t.step, time.Since(start))
	t.step, response.Body = "", io.NopCloser(bytes.NewReader(body))
	return response, err
}

func (t *tour) record(step string, took time.Duration) {
	if t.samples[step] == nil {
		t.steps = append(t.steps, step)
	}
	t.samples[step] = append(t.samples[step], took)
}

func use[Result any](t *tour, tool string, args drive.Args) Result {
	t.step = tool
	return apptest.Call[Result](t.agent, tool, args)
}

// read calls a tool whose answer must hold want.
func (t *tour) read(tool string, args drive.Args, want string) {
	apptest.Contains(t.b, string(use[json.RawMessage](t, tool, args)), want)
}

// op calls a tool that must leave its Operation in this state.
func (t *tour) op(tool string, args drive.Args, state string) mcp.Envelope {
	op := use[mcp.Envelope](t, tool, args)
	apptest.Contains(t.b, apptest.State(op), state)
	return op
}

func (t *tour) view(name, link string) {
	t.step = "Page: " + name
	apptest.Must(t.b, t.owner.Get(link).Err())
}

func (t *tour) run() {
	for _, part := range []func(){t.reads, t.payments, t.travel, t.cards, t.checkout, t.pages} {
		part()
	}
}

func (t *tour) reads() {
	t.step = "tools/list"
	apptest.Must(t.b, t.agent.Request(t.b.Context(), "tools/list", nil, new(struct{})))
	t.step = "Token refresh"
	t.refresh()
	t.record("A read through the bridge", timed(t.bridge))
	for _, read := range [][2]string{
		{"get_skill_manifest", "current_version"}, {"get_wallet_connection", `"canAutoPay":true`}, {"get_account_state", "4242"}, {"get_wallet_balance", `"reserved":0`},
		{"list_transactions", "nextCursor"}, {"list_catalog_merchants", "sandbox-shop"}, {"list_spendable_instructions", "ACTIVE"},
	} {
		t.read(read[0], nil, read[1])
	}
}

func (t *tour) payments() {
	prepared := t.op("prepare_payment", drive.Args{"merchantId": "sandbox-shop", "amount": 5_00, "currency": "USD"}, "CONFIRM")
	paid := t.op("execute_payment", drive.ThreeIDs(prepared), "SUCCEEDED")
	t.op("get_operation", drive.Args{"operationId": paid.OperationID}, "SUCCEEDED")
	t.op("prepare_tip", drive.Args{"recipientId": "sandbox-tip-jar", "amount": 1_00, "currency": "USD"}, "CONFIRM")
	refund := t.op("start_refund", drive.Args{"orderId": paid.Resources.PaymentOrderID}, "CONFIRM")
	t.agent.Next(t.op("execute_refund", drive.ThreeIDs(refund), "WAIT_OPERATION"))
	t.op("get_refund", drive.Args{"refundId": refund.Resources.RefundID}, "SUCCEEDED")
	t.view("receipt", page.Receipt(paid.Resources.PaymentOrderID))
}

func (t *tour) travel() {
	t.read("search_airports", drive.Args{"query": "London"}, "LHR")
	offers := use[mcp.Offers](t, "search_flights", drive.Args{"origin": "SFO", "destination": "JFK", "date": time.Now().AddDate(0, 1, 0).Format(time.DateOnly)})
	order := use[mcp.TravelOrder](t, "create_travel_order", drive.Args{"quoteId": offers.Offers[0].QuoteID})
	for !order.Final {
		order = use[mcp.TravelOrder](t, "wait_travel_order", drive.Args{"orderId": order.OrderID, "lastStatus": order.Status})
	}
	apptest.Equal(t.b, "the order", use[mcp.TravelOrder](t, "get_travel_order", drive.Args{"orderId": order.OrderID}).Status, travel.Confirmed)
}

func (t *tour) cards() {
	card := t.op("get_credential", drive.Args{"merchantUrl": "https://shop.example/pay", "amount": 20_00, "currency": "USD"}, "credential_issued")
	t.read("confirm_result", drive.Args{
		"orderId": card.Resources.PaymentOrderID, "paymentExecutionDetailId": card.Resources.PaymentDetailID, "operationId": card.OperationID, "outcome": "NOT_SUBMITTED",
	}, "card_not_charged")
	t.op("start_payment_method_action", drive.Args{"action": "add"}, "REDIRECT_USER")
	asked := t.op("create_purchase_instruction", drive.Args{"title": "Later", "totalLimit": 9_00, "currency": "USD", "merchants": "shop.example"}, "REDIRECT_USER")
	t.view("approval", apptest.Link(t.b, asked))
	t.read("get_instruction", drive.Args{"instructionId": asked.Resources.InstructionID}, "PENDING")
	t.op("start_instruction_action", drive.Args{"instructionId": asked.Resources.InstructionID, "action": "cancel"}, "instruction_cancelled")
}

func (t *tour) checkout() {
	t.read("search_catalog", drive.Args{"merchant": "sandbox-shop"}, "mug")
	t.read("get_product", drive.Args{"merchant": "sandbox-shop", "productId": "ebook"}, "variants")
	basket := drive.Args{"merchant": "sandbox-shop", "items": drive.Args{"id": "ebook", "quantity": 1}}
	t.op("cancel_checkout", drive.ThreeIDs(t.op("create_checkout", basket, "PROVIDE_INPUT")), "FAILED")
	details := drive.ThreeIDs(t.op("create_checkout", basket, "PROVIDE_INPUT"))
	details["buyer"] = drive.Args{"email": "buyer@example.com"}
	placed := t.op("complete_checkout", drive.ThreeIDs(t.op("update_checkout", details, "CONFIRM")), "SUCCEEDED")
	t.read("get_order", drive.Args{"orderId": placed.Resources.UCPOrderID}, "line_items")
}

func (t *tour) pages() {
	connection := t.agent.Connection().LinkURL
	agentID, yesterday := path.Base(connection), time.Now().AddDate(0, 0, -1).Format(time.DateOnly)
	for _, view := range [][2]string{
		{"home", "/app"}, {"agent", connection}, {"statement", "/app/statement"},
		{"statement, filtered", "/app/statement?agent=" + agentID + "&from=" + yesterday},
		{"audit log", "/app/audit"}, {"audit log, filtered", "/app/audit?agent=" + agentID + "&tool=execute_payment"},
		{"review", "/app/review"}, {"cards", "/app/cards"}, {"connect", "/app/connect"}, {"owners", "/app/owners"}, {"security", "/app/security"},
		{"consent", t.owner.Authorize("local").URL()}, {"/docs", "/docs"}, {"/shop", "/shop"},
	} {
		t.view(view[0], view[1])
	}
}
