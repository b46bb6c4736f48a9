package ucp_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"purser/app/apptest"
	"purser/app/flow/checkout"
	"purser/app/provider/ucp"
	"purser/app/provider/ucp/wire"
)

func read(t *testing.T, members string) checkout.Session {
	t.Helper()
	m := serve(t, wire.REST, says(200, sound(members)))
	s, err := m.client.Get(t.Context(), m.Merchant, "c1")
	apptest.Must(t, err)
	return s
}

// totals writes rows from pairs of a type and the JSON after "amount".
func totals(pairs ...string) string {
	var rows []string
	for i := 0; i < len(pairs); i += 2 {
		rows = append(rows, fmt.Sprintf(`{"type":%q,"amount":%s}`, pairs[i], pairs[i+1]))
	}
	return `"totals":[` + strings.Join(rows, ",") + `]`
}

func TestTotalsMustAddUp(t *testing.T) {
	const largest = "9223372036854775807"
	for members, want := range map[string]string{
		totals("subtotal", "1000", "discount", "-200", "credit", "-100", "tax", "40", "tax", "60.0", "total", "800"): "",
		totals("subtotal", "1000", "fee", `30,"lines":[{"amount":10},{"amount":20}]`, "total", "1030"):               "",
		totals("subtotal", "1000", "fee", `30,"lines":[{"amount":10}]`, "total", "1030"):                             "itemized",
		totals("subtotal", "1000", "tax", "100", "total", "1101"):                                                    "add up to 1100",
		totals("subtotal", "1000", "credit", "-1500", "total", "-500"):                                               "total is negative",
		totals("subtotal", "1000", "tax", "-100", "total", "900"):                                                    "tax is negative",
		totals("subtotal", "1000", "discount", "100", "total", "1100"):                                               "discount adds",
		totals("subtotal", "1000", "total", "1000", "total", "0"):                                                    "exactly one",
		totals("subtotal", "9000", "total", "9000"):                                                                  "lines add up to 1000",
		totals("subtotal", "1000", "fee", largest, "fee", largest, "fee", "2", "total", "1000"):                      "too large",
		totals("subtotal", "1000", "total", "1e30"):                                                                  "too large",
		totals("subtotal", "1000", "tax", "null", "total", "1000"):                                                   "missing",
		totals("subtotal", "1000", "tax", `100,"currency":"JPY"`, "total", "1100"):                                   "mix currencies",
		`"totals":[{"type":"subtotal"},{"type":"total"}]`:                                                            "missing",
		totals(): "exactly one",
	} {
		got := read(t, members).Inconsistent
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", members, got, want)
		}
	}
	m := serve(t, wire.REST, says(200, sound(`"currency":"EUR","status":"completed","order":{"id":"o1"}`)))
	s, err := m.client.Complete(t.Context(), m.Merchant, "key", payment)
	apptest.Must(t, err)
	apptest.Contains(t, s.Inconsistent, "EUR", "USD")
}

func TestOnlyASafeContinueURLIsKept(t *testing.T) {
	for link, safe := range map[string]bool{
		"https://shop.example/c/1#pay": true, "http://shop.example/c/1": false, "javascript:alert(1)": false, "/c/1": false,
		"https://bank.example@shop.example/": false, `https://shop.example\.bank.example/`: false, "https://shop.example/\u202e": false,
	} {
		s := read(t, fmt.Sprintf(`"continue_url":%q`, link))
		apptest.Equal(t, link, []bool{s.ContinueURL == link, strings.Contains(string(s.Snapshot), "continue_url")}, []bool{safe, safe})
	}
}

func TestMerchantTextIsCleanedAndCredentialsAreDropped(t *testing.T) {
	// The id has a card's check digit by chance, and must survive.
	const card, variant = "4242424242424242", "gid://shop/Variant/4000000000000002"
	token := ucp.Tokens{Key: []byte("key")}.Mint(ucp.Binding{}, "op_1")
	s := read(t, `"line_items":[{"id":"l1","quantity":1,"item":{"id":"`+variant+`","title":"Tea\n\u202e4242 4242\u0000 4242 4242"}}],
		"payment":{"instruments":[{"id":"i","credential":{"type":"card","number":"`+card+`","cvc":"123"}}]},
		"messages":[`+strings.Repeat(`{"type":"info","content":"Hello"},`, 30)+`{"type":"warning","content":"`+token+` `+card+` `+strings.Repeat("x", 900)+`"}]`)
	apptest.Equal(t, "line", s.Lines[0], checkout.Line{ItemID: variant, Title: "Tea •••• 4242", Quantity: 1})
	apptest.Equal(t, "notices", []any{len(s.Notices), s.Notices[0].Type, len([]rune(s.Notices[0].Text))}, []any{20, "warning", 500})
	apptest.Contains(t, string(s.Snapshot), variant, `"instruments":[{"id":"i"}]`)
	whole, err := json.Marshal(s)
	apptest.Must(t, err)
	for _, secret := range []string{card, token, "credential", "\u202e"} {
		apptest.Equal(t, secret, strings.Contains(string(whole), secret), false)
	}
}

func TestLargeAnswersAreCutDown(t *testing.T) {
	long := `"` + strings.Repeat("x", 3000) + `"`
	s := read(t, `"notes":[`+strings.Repeat(long+",", 99)+long+`]`)
	apptest.Contains(t, string(s.Snapshot), `"truncated":true`, `"status":"ready_for_complete"`)
	apptest.Equal(t, "within bounds", len(s.Snapshot) <= 64<<10, true)

	product := `{"id":"p","variants":[` + strings.Repeat(`{"title":`+long+`},`, 9) + `{}]}`
	m := serve(t, wire.REST, says(200, `{"products":[`+strings.Repeat(product+",", 29)+product+`]}`))
	catalog, err := m.client.Search(t.Context(), m.Merchant, checkout.Query{Text: "tea"})
	apptest.Must(t, err)
	apptest.Equal(t, "within bounds", []any{len(catalog.Products), len(catalog.Products[0]) <= 12<<10}, []any{20, true})
	apptest.Equal(t, "no product", outcome(m.client.Product(t.Context(), m.Merchant, "p", "USD")), unknown)
}

func TestAnUpdateQuotesTheMerchantsOwnIDs(t *testing.T) {
	bodies := make(chan []byte, 1)
	m := serve(t, wire.REST, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
		says(200, sound(`"status":"incomplete","fulfillment":{"methods":[{"id":"m1","type":"shipping","line_item_ids":["l1"],
			"destinations":[{"id":"d1","street_address":"1 Quay","address_locality":"Hull","address_country":"GB"}],
			"groups":[{"id":"g1","options":[{"id":"post","title":"Post","description":"Slow","totals":[{"type":"total","amount":300}]}]}]}]}`))(w, r)
	}))
	draft := checkout.Draft{Items: []checkout.Item{{ID: "i1", Quantity: 1}}, Address: checkout.Address{StreetAddress: "1 Quay", Locality: "Hull", Country: "GB"}}
	s, err := m.client.Create(t.Context(), m.Merchant, "create", draft)
	apptest.Must(t, err)
	<-bodies
	apptest.Equal(t, "session", []any{s.Missing, s.HandlerID}, []any{[]string{"shippingOptionId"}, "h1"})

	draft.Echo, draft.ShippingOptionID = s.Echo, "post"
	apptest.Equal(t, "update", outcome(m.client.Update(t.Context(), m.Merchant, "choose", s.ID, draft)), yes)
	apptest.Contains(t, string(<-bodies), `{"id":"l1","item":{"id":"i1"}`, `"id":"m1"`, `"line_item_ids":["l1"]`, `"selected_destination_id":"d1"`, `{"id":"g1","selected_option_id":"post"}`)
	draft.Address.StreetAddress = "2 Quay"
	apptest.Equal(t, "update", outcome(m.client.Update(t.Context(), m.Merchant, "move", s.ID, draft)), yes)
	apptest.Equal(t, "a new address under the old id", strings.Contains(string(<-bodies), `"d1"`), false)
}

func TestOnlyCompletedRefundsCount(t *testing.T) {
	var adjustments []string
	for _, a := range [][4]string{
		{"a", "refund", "completed", "-300"}, {"a", "refund", "completed", "-300"}, {"b", "refund", "pending", "-100"}, {"c", "dispute", "completed", "-100"},
		{"d", "refund", "completed", "100"}, {"e", "refund", "completed", "-1e30"}, {"", "refund", "completed", "-100"}, {"f", "refund", "completed", "-5"},
	} {
		adjustments = append(adjustments, fmt.Sprintf(`{"id":%q,"type":%q,"status":%q,%s}`, a[0], a[1], a[2], totals("total", a[3])))
	}
	m := serve(t, wire.REST, says(200, `{"id":"o1","currency":"USD","adjustments":[`+strings.Join(adjustments, ",")+`]}`))
	order, err := m.client.Order(t.Context(), m.Merchant, "o1")
	apptest.Must(t, err)
	apptest.Equal(t, "refunds", order.Refunds, []checkout.Refund{{ID: "a", Amount: 300}, {ID: "f", Amount: 5}})
	apptest.Equal(t, "another order", outcome(m.client.Order(t.Context(), m.Merchant, "o2")), unknown)
}
