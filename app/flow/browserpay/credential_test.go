package browserpay_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/base/pan"
	"purser/app/drive"
)

var exampleProduct = drive.Args{"productId": "item-001", "productName": "Example item", "quantity": 1, "unitPrice": "12.50", "currencyCode": "USD"}

// example is the request on Clink's public page.
var example = drive.Args{
	"merchantUrl": "https://shop.example.com/checkout", "merchantName": "Example Store", "merchantCountryCode": "US",
	"amount": 1250, "currency": "USD", "products": []drive.Args{exampleProduct},
}

// hasFields reads JSON by the names on the wire, as an agent that knows nothing of our types does.
func hasFields(t *testing.T, raw json.RawMessage, paths ...string) {
	t.Helper()
	for _, path := range paths {
		value := raw
		for name := range strings.SplitSeq(path, ".") {
			var members map[string]json.RawMessage
			Must(t, json.Unmarshal(value, &members))
			if value = members[name]; value == nil {
				t.Fatalf("%s is missing from %s", path, raw)
			}
		}
	}
}

func TestThePublishedExampleFromApprovalToReport(t *testing.T) {
	w := start(t)
	w.agent = w.owner.Using(w.owner.PersonalToken("script"))
	hasFields(t, Call[json.RawMessage](w.agent, "get_credential", example), "operation_id", "status", "revision", "messages", "resources.instruction_id",
		"next_action.action_id", "next_action.type", "next_action.description", "next_action.expected_revision", "next_action.params.redirect_url")
	setup := w.ask(example).Envelope
	Equal(t, "the same facts' Operation", w.ask(example).Envelope, setup)
	Equal(t, "the redirect", [2]string{setup.NextAction.Params.RedirectKind, setup.NextAction.Params.Actor}, [2]string{"PASSKEY", "USER_DEVICE_ONLY"})
	Contains(t, w.owner.Get(Link(t, setup)).Text(), "$12.50", "To shop.example.com", "The agent says Example Store: 1 × Example item")
	w.owner.Do(Link(t, setup), "Approve", nil)
	done := w.agent.Next(setup)
	Equal(t, "the setup", []any{string(done.Status), done.Revision, done.UpstreamStatus, done.Resources}, []any{"SUCCEEDED", 2, "ACTIVE", setup.Resources})
	w.agent.HasMoney(opening, 0)

	card := w.card(example)
	c := card.Credential
	hasFields(t, Call[json.RawMessage](w.agent, "get_credential", example), "resources.payment_order_id", "resources.payment_execution_detail_id",
		"credential.orderId", "credential.paymentExecutionDetailId", "credential.clientReferenceId", "credential.status", "credential.expires_at",
		"credential.card.number", "credential.card.securityCode", "credential.card.expiry", "credential.display.brand", "credential.display.last4")
	Equal(t, "the credential", []string{c.OrderID, c.PaymentDetailID, c.ClientReferenceID, c.Status, c.Amount, c.Display.LastFour, c.Card.UsableUntil},
		[]string{card.Resources.PaymentOrderID, card.Resources.PaymentDetailID, card.OperationID, "COMPLETED", "12.50", c.Card.Number[12:], strconv.FormatInt(c.ExpiresAt.Unix(), 10)})
	Equal(t, "the check digit", c.Card.Number[15], pan.CheckDigit(c.Card.Number[:15]))
	read := Call[mcp.Issuance](w.agent, "get_operation", drive.Args{"operationId": card.OperationID})
	Equal(t, "a read's credential and state", []any{read.Credential == nil, State(read.Envelope), read.Revision}, []any{true, issued, 2})

	paid := with(outcome(card, "SUCCEEDED"), drive.Args{"paidAmount": 1250, "currency": "USD"})
	hasFields(t, Call[json.RawMessage](w.agent, "confirm_result", paid), "payment_order_id", "payment_execution_detail_id", "status", "messages")
	Equal(t, "the repeated report", w.report(paid), "SUCCEEDED")
	w.agent.HasMoney(opening-12_50, 0)
	Equal(t, "the next purchase, as the approval is used up", State(w.ask(example).Envelope), "REDIRECT_USER auto_pay_not_granted")
}

func TestArgumentsAreCheckedByName(t *testing.T) {
	w := start(t)
	product := func(change drive.Args) drive.Args {
		return drive.Args{"products": []drive.Args{with(exampleProduct, change)}}
	}
	address := drive.Args{
		"street_address": "1 Main Street", "address_locality": "Springfield", "address_region": "IL", "address_country": "US",
		"postal_code": "62701", "first_name": "Test", "last_name": "Buyer", "phone_number": "+12175550100",
	}
	for want, change := range map[string]drive.Args{
		"merchantUrl is required":         {"merchantUrl": nil},
		"amount is required":              {"amount": nil},
		"currency is required":            {"currency": nil},
		"amount must be 1 to":             {"amount": 0},
		"amount must be a whole number":   {"amount": 12.5},
		"merchantName must be 1 to 100":   {"merchantName": strings.Repeat("é", 101)},
		"merchantName must be 1":          {"merchantName": ""},
		"merchantCountryCode":             {"merchantCountryCode": "ZZ"},
		"products must have 1":            {"products": []drive.Args{}},
		"products must have 1 to 50":      {"products": slices.Repeat([]drive.Args{exampleProduct}, 51)},
		"products[0].productId":           product(drive.Args{"productId": ""}),
		"products[0].quantity":            product(drive.Args{"quantity": 0}),
		"products[0].unitPrice":           product(drive.Args{"unitPrice": "-1"}),
		"products[0].currencyCode":        product(drive.Args{"currencyCode": "ABC"}),
		"shippingAddress.phone_number":    {"shippingAddress": with(address, drive.Args{"phone_number": nil})},
		"shippingAddress.address_country": {"shippingAddress": with(address, drive.Args{"address_country": "ZZ"})},
		"idempotencyKey is not accepted":  {"idempotencyKey": "1"},
		"Leave out operationId":           {"operationId": "op_1", "actionId": "act_1", "expectedRevision": 1},
	} {
		Contains(t, w.agent.Refused("invalid_argument", "get_credential", with(example, change)).Message, want)
	}
	for _, url := range []string{
		"http://shop.example.com/", "shop.example.com", "https://user:secret@shop.example.com/", "https://192.0.2.1/", "https://localhost/", w.URL + "/app", w.URL + "/shop/../app",
	} {
		w.agent.Refused("invalid_merchant_url", "get_credential", with(example, drive.Args{"merchantUrl": url}))
	}
	for _, currency := range []string{"ABC", "EUR"} {
		w.agent.Refused("unsupported_currency", "get_credential", with(example, drive.Args{"currency": currency}))
	}
	w.agent.HasMoney(opening, 0)

	w.card(with(with(example, drive.Args{"shippingAddress": address}), product(drive.Args{
		"quantity": 0.5, "unitPrice": 0, "productUrl": "https://shop.example.com/item", "extra": drive.Args{"size": drive.Args{"eu": 42}},
	})))
}

func TestTheSameFactsRecoverOneCard(t *testing.T) {
	w := start(t)
	cards := make([]mcp.Issuance, 12)
	AtOnce(len(cards), func(i int) { cards[i] = w.ask(example) })
	w.Restart()
	// Only the origin, amount, currency and card make the checkout what it is.
	cards = append(cards, w.card(drive.Args{"merchantUrl": " https://SHOP.example.com.:443/100%off?step=2#pay", "amount": 1250, "currency": "usd"}))
	for _, card := range cards {
		Equal(t, "the credential", card.Credential, cards[0].Credential)
	}
	w.agent.HasMoney(opening-12_50, 12_50)

	for _, other := range []drive.Args{{"amount": 1251}, {"merchantUrl": "https://other.example.com/checkout"}} {
		Contains(t, w.agent.Refused("credential_outstanding", "get_credential", with(example, other)).Message, cards[0].OperationID)
	}
	Equal(t, "another connection's card", Call[mcp.Issuance](w.owner.Using(w.owner.PersonalToken("other")), "get_credential", example).Credential, nil)
	w.agent.Refused("action_not_claimable", "get_credential", drive.Args{"operationId": cards[0].OperationID, "actionId": "act_1", "expectedRevision": 0})

	w.reports(cards[0], "SUCCEEDED", "SUCCEEDED")
	if next := w.card(example); next.Credential.OrderID == cards[0].Credential.OrderID {
		t.Fatal("after a final report, the same facts gave the same order")
	}
	w.agent.HasMoney(opening-25_00, 12_50)
}

func TestAnExpiredCardIsReplacedForTheSameOrder(t *testing.T) {
	w := start(t)
	first := w.card(w.atShop(ebook))
	w.Skip(cardLife)
	second := w.card(w.atShop(ebook))
	Equal(t, "the order", second.Envelope, first.Envelope)
	w.declines(first, "expired")
	w.buy("ebook", second)
	w.reports(first, "SUCCEEDED", "SUCCEEDED")
	w.agent.HasMoney(opening-ebook, 0)
}

func TestReplacementsCannotHoldMoneyForEver(t *testing.T) {
	w := start(t)
	var card mcp.Issuance
	for range 5 {
		card = w.card(example)
		w.Skip(cardLife)
	}
	w.agent.Refused("credential_unavailable", "get_credential", example)
	Equal(t, "the report", w.report(with(outcome(card, "NOT_SUBMITTED"), drive.Args{"failureReason": "CREDENTIAL_EXPIRED"})), "FAILED card_not_charged")
	w.card(example)
}

func TestPayingAndCrashingNeverGivesASecondCard(t *testing.T) {
	for _, later := range []time.Duration{0, cardLife, cardLife + reportWindow, 400 * 24 * time.Hour} {
		t.Run(later.String(), func(t *testing.T) {
			w := start(t, "OAUTH_ACCESS_TOKEN_TTL=500d", "OAUTH_REFRESH_TOKEN_TTL=500d")
			w.buy("mug", w.card(w.atShop(mug)))
			w.Stop()
			w.Skip(later)
			w.Restart()
			if later < cardLife+reportWindow {
				w.agent.Refused("credential_unavailable", "get_credential", w.atShop(mug))
			} else {
				Equal(t, "the repeat", State(w.ask(w.atShop(mug)).Envelope), "REDIRECT_USER payment_in_review")
				Equal(t, "the review", w.openReviews(), "report_missing")
			}
			w.agent.HasMoney(opening-mug, 0)
		})
	}
}

func TestNarrowingClosesALiveCard(t *testing.T) {
	for name, narrow := range map[string]func(*world){
		"freeze":       func(w *world) { w.owner.Click("/app", "Freeze all spending") },
		"revoke":       func(w *world) { w.owner.Click("/app", "Revoke") },
		"auto-pay off": func(w *world) { w.owner.Click("/app", "Switch auto-pay off") },
		"lower limit": func(w *world) {
			w.owner.Do(w.agent.Connection().LinkURL, "Save limits", drive.Fields{"per_payment_limit": "5"})
		},
		"remove card": func(w *world) { w.owner.Do("/app/cards", "Remove", nil) },
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			card := w.card(w.atShop(ebook))
			narrow(w)
			w.agent = w.owner.Using(w.owner.PersonalToken("observer"))
			w.comesTo(0)
			w.declines(card, "closed")
		})
	}
}

func TestAFreezeWhileTheIssuerAnswersShowsNoCard(t *testing.T) {
	w := start(t)
	w.flakyIssuer().onReveal.Store(new(func() { w.owner.Click("/app", "Freeze all spending") }))
	// The code depends on whether the flow has closed the card by then.
	Contains(t, fmt.Sprint(w.agent.Try("get_credential", example)), "The owner froze the wallet")
	w.comesTo(0)
}

func TestDeploymentsThatRefuseCards(t *testing.T) {
	w := start(t, "BROWSER_PAY_REQUIRE_ENCRYPTION=true")
	w.agent.Refused("encryption_key_unavailable", "get_credential", example)
	w.Restart("BROWSER_PAY_REQUIRE_ENCRYPTION=false")
	card := w.card(example)
	w.Restart("BROWSER_PAY_ENABLED=false")
	w.agent.Refused("browser_pay_unavailable", "get_credential", example)
	w.reports(card, "NOT_SUBMITTED", "FAILED card_not_charged")
}

func TestACardNumberInAnAgentsWordsIsMasked(t *testing.T) {
	w := start(t)
	first := w.card(example)
	w.reports(first, "FAILED", "FAILED card_not_charged")
	number := first.Credential.Card.Number
	w.card(with(example, drive.Args{
		"merchantUrl": "https://shop.example.com/?card=" + number, "merchantName": number,
		"products": []drive.Args{with(exampleProduct, drive.Args{"productId": number, "productName": "paid with " + number, "extra": drive.Args{"card": number}})},
	}))
	Contains(t, Call[mcp.Transactions](w.agent, "list_transactions", nil).Transactions[0].Description, "paid with •••• "+number[12:])
}
