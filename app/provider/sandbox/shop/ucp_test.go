package shop_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"purser/app/apptest"
	"purser/app/base/answer"
	"purser/app/base/guarded"
	"purser/app/base/id"
	"purser/app/base/money"
	"purser/app/drive"
	"purser/app/flow/checkout"
	"purser/app/provider/ucp"
	"purser/app/provider/ucp/wire"
)

type exchange struct {
	method, path   string
	header         http.Header
	sent, answered []byte
	status         int
}

// platform is the wallet's client, held to one release and one transport of the shop.
type platform struct {
	*fixture
	client             *ucp.Client
	merchant           checkout.Merchant
	version, transport string

	mu        sync.Mutex
	exchanges []exchange
}

type nowhere struct{}

func (nowhere) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("the request left the process")
}

func connect(t *testing.T, version, transport string) *platform {
	t.Helper()
	p := &platform{fixture: start(t), version: version, transport: transport}
	p.merchant = checkout.Merchant{ID: checkout.SandboxShop, URL: p.url, Configured: true}
	p.client = ucp.NewClient(ucp.Config{
		Trusted: guarded.Bounded(ucp.InProcess(p.url, p, nowhere{})), Guarded: guarded.Bounded(nowhere{}),
		ProfileURL: p.url + "/ucp/platform.json", Tokens: &p.Tokens, Now: p.World.DB.Now,
	})
	return p
}

// ServeHTTP stands before the shop. It narrows its profile, and records everything else.
func (p *platform) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	sent, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(sent))
	recorder := httptest.NewRecorder()
	p.handler.ServeHTTP(recorder, r)
	if strings.HasPrefix(r.URL.Path, wire.ProfilePath) {
		var profile wire.Profile
		_ = json.Unmarshal(recorder.Body.Bytes(), &profile)
		if profile.UCP.Version != p.version {
			profile.UCP.Version = "2099-01-01"
		}
		profile.UCP.Services[wire.Shopping] = slices.DeleteFunc(profile.UCP.Services[wire.Shopping], func(e wire.Entity) bool { return e.Transport != p.transport })
		profile.ServeHTTP(w, r)
		return
	}
	p.mu.Lock()
	p.exchanges = append(p.exchanges, exchange{r.Method, r.URL.EscapedPath(), r.Header, sent, recorder.Body.Bytes(), recorder.Code})
	p.mu.Unlock()
	w.Header().Set("Content-Type", recorder.Header().Get("Content-Type"))
	w.WriteHeader(recorder.Code)
	_, _ = w.Write(recorder.Body.Bytes())
}

// everyWay runs a test on both releases and both transports, then holds all that was said to the published schemas.
func everyWay(t *testing.T, test func(*testing.T, *platform)) {
	for _, version := range wire.Versions {
		for _, transport := range []string{wire.REST, wire.MCP} {
			t.Run(version+" "+transport, func(t *testing.T) {
				p := connect(t, version, transport)
				test(t, p)
				t.Run("schemas", func(t *testing.T) {
					schemas := loadPublished(t, version)
					apptest.Equal(t, "anything was said", len(p.exchanges) > 0, true)
					for _, e := range p.exchanges {
						apptest.Contains(t, e.path, version)
						apptest.Equal(t, "over MCP", strings.HasSuffix(e.path, "/mcp"), transport == wire.MCP)
						schemas.checkExchange(e)
					}
				})
			})
		}
	}
}

func draftOf(productID string) checkout.Draft {
	return checkout.Draft{
		Currency: usd, Items: []checkout.Item{{ID: productID, Quantity: 1}}, Buyer: checkout.Buyer{Email: "buyer@example.com"},
		Address: checkout.Address{StreetAddress: "1 Quay Street", Locality: "Portland", Country: "US"},
	}
}

// must is the session that a call answered with.
func (p *platform) must(s checkout.Session, err error) checkout.Session {
	p.t.Helper()
	apptest.Must(p.t, err)
	apptest.Equal(p.t, "inconsistent", s.Inconsistent, "")
	return s
}

func (p *platform) create(draft checkout.Draft) checkout.Session {
	p.t.Helper()
	return p.must(p.client.Create(p.t.Context(), p.merchant, id.New("key"), draft))
}

func (p *platform) update(s checkout.Session, draft checkout.Draft) checkout.Session {
	p.t.Helper()
	draft.Echo = s.Echo
	return p.must(p.client.Update(p.t.Context(), p.merchant, id.New("key"), s.ID, draft))
}

func (p *platform) get(s checkout.Session) checkout.Session {
	p.t.Helper()
	return p.must(p.client.Get(p.t.Context(), p.merchant, s.ID))
}

func (p *platform) pay(key string, s checkout.Session) (checkout.Session, error) {
	return p.client.Complete(p.t.Context(), p.merchant, key, checkout.Payment{SessionID: s.ID, HandlerID: s.HandlerID, Total: s.Total, Reference: "op_ucp"})
}

func codeOf(err error) string {
	if no, refused := answer.Refused(err); refused {
		return no.Code
	}
	return fmt.Sprint("not a no: ", err)
}

func TestTheCatalogIsSearchedPagedAndLookedUp(t *testing.T) {
	everyWay(t, func(t *testing.T, p *platform) {
		found, err := p.client.Search(t.Context(), p.merchant, checkout.Query{Text: "Coffee mugs", Currency: "JPY"})
		apptest.Must(t, err)
		apptest.Contains(t, string(found.Products[0]), `"id":"mug"`, `{"amount":18,"currency":"JPY"}`, p.url+"/shop/products/mug")
		apptest.Equal(t, "matches", len(found.Products), 2)

		first, err := p.client.Search(t.Context(), p.merchant, checkout.Query{})
		apptest.Must(t, err)
		last, err := p.client.Search(t.Context(), p.merchant, checkout.Query{Cursor: first.NextCursor})
		apptest.Must(t, err)
		apptest.Equal(t, "pages", []any{len(first.Products), len(last.Products), last.NextCursor}, []any{10, 1, ""})
		_, err = p.client.Search(t.Context(), p.merchant, checkout.Query{Cursor: "x"})
		apptest.Equal(t, "a made-up cursor", codeOf(err), "invalid_request")

		product, err := p.client.Product(t.Context(), p.merchant, "cactus", usd)
		apptest.Must(t, err)
		apptest.Contains(t, string(product), "Test product", `"amount":1400`)
		_, err = p.client.Product(t.Context(), p.merchant, "yacht", usd)
		apptest.Equal(t, "an unknown product", codeOf(err), "not_found")

		// The wallet makes no batch lookup, so this one is made by hand.
		path, body := "/catalog/lookup", `{"ids":["tote","yacht","tote","headphones"],"filters":{"price":{"max":5000}}}`
		if p.transport == wire.MCP {
			path, body = "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"lookup_catalog",`+
				`"arguments":{"meta":{"ucp-agent":{"profile":"`+p.url+`"}},"catalog":`+body+`}}}`
		}
		looked := p.post(path, body, nil).Body.String()
		apptest.Contains(t, looked, `"inputs":[{"id":"tote"}]`, `"content":"yacht"`)
		apptest.Equal(t, "products", strings.Count(looked, `"price_range":`), 1)
	})
}

// post sends the shop a request with UCP's headers, less those that are named.
func (p *platform) post(path, body string, without []string) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(p.t.Context(), http.MethodPost, p.url+"/shop/ucp/"+p.version+path, strings.NewReader(body))
	for name, value := range map[string]string{
		"Content-Type": "application/json", "UCP-Agent": `profile="` + p.url + `"`, "Request-Id": uuid.NewString(), "Idempotency-Key": uuid.NewString(),
	} {
		if !slices.Contains(without, name) {
			request.Header.Set(name, value)
		}
	}
	recorder := httptest.NewRecorder()
	p.ServeHTTP(recorder, request)
	return recorder
}

func TestACheckoutIsFilledInPaidAndRefunded(t *testing.T) {
	everyWay(t, func(t *testing.T, p *platform) {
		draft := draftOf("mug")
		s := p.create(checkout.Draft{Items: draft.Items})
		apptest.Equal(t, "at first", []any{s.Status, s.Missing}, []any{checkout.Incomplete, []string{"buyer", "shippingAddress"}})
		apptest.Equal(t, "paying too soon", p.must(p.pay("early", s)).Status, checkout.Incomplete)

		draft.ShippingOptionID, draft.Items = "pigeon", append(draft.Items, checkout.Item{ID: "yacht", Quantity: 1})
		s = p.update(s, draft)
		apptest.Equal(t, "missing", s.Missing, []string{"items", "shippingOptionId"})
		apptest.Equal(t, "priced at standard shipping meanwhile", s.Total, mugTotal)
		draft.ShippingOptionID, draft.Items[1] = "express", checkout.Item{ID: "ebook", Quantity: 2}
		s = p.update(s, draft)
		apptest.Equal(t, "ready", []any{s.Status, s.Total, s.ShipTo}, []any{checkout.ReadyForComplete, usd.Of(5088), "1 Quay Street, Portland, US"})
		apptest.Equal(t, "line", s.Lines[1], checkout.Line{ItemID: "ebook", Title: "Knots, an E-book", Quantity: 2, Total: 1800})
		apptest.Equal(t, "option", s.ShippingOptions[1], checkout.ShippingOption{ID: "express", Title: "Express, next day", Amount: 1200, Selected: true})

		done := p.must(p.pay("pay", s))
		apptest.Equal(t, "status", done.Status, checkout.Completed)
		apptest.Equal(t, "the same key again", p.must(p.pay("pay", s)), done)
		apptest.Equal(t, "another key", p.must(p.pay("other", s)).OrderID, done.OrderID)
		apptest.Equal(t, "cancelling", p.must(p.client.Cancel(t.Context(), p.merchant, "cancel", s.ID)).Status, checkout.Completed)
		apptest.Equal(t, "updating", p.update(s, draftOf("tote")).Total, s.Total)
		apptest.Equal(t, "orders", p.count("sandbox_orders"), 1)

		for range 2 {
			apptest.Must(t, p.Refund(t.Context(), "refund_1", done.OrderID, usd.Of(88)))
		}
		page := p.seen(p.browser().Submit(t.Context(), "/shop/orders/"+done.OrderID, "Refund", drive.Fields{"amount": "10"}))
		apptest.Contains(t, page.Text(), "Paid $50.88 from the wallet", "$40.00 that is left")
		apptest.Equal(t, "the wallet was told of", p.notices(), []string{"op_ucp"})
		order, err := p.client.Order(t.Context(), p.merchant, done.OrderID)
		apptest.Must(t, err)
		apptest.Equal(t, "refunds", order.Refunds, []checkout.Refund{{ID: "refund_1", Amount: 88}, {ID: done.OrderID + "_refund_2", Amount: 1000}})
		_, err = p.client.Order(t.Context(), p.merchant, "gid://shop/Order/1?key=2")
		apptest.Equal(t, "an unknown order", codeOf(err), "not_found")
	})
}

func TestKeysAreHonouredAndCheckoutsCancelled(t *testing.T) {
	everyWay(t, func(t *testing.T, p *platform) {
		draft := draftOf("mug")
		draft.ShippingOptionID = "express"
		s := p.must(p.client.Create(t.Context(), p.merchant, "key", draft))
		apptest.Equal(t, "the same key", p.must(p.client.Create(t.Context(), p.merchant, "key", draft)), s)
		apptest.Equal(t, "the same bytes", p.exchanges[1].sent, p.exchanges[0].sent)
		apptest.Equal(t, "total", s.Total, usd.Of(3144))
		_, err := p.client.Create(t.Context(), p.merchant, "key", draftOf("tote"))
		apptest.Contains(t, codeOf(err), "not a no: the merchant answered")
		_, err = p.client.Create(t.Context(), p.merchant, "yacht", draftOf("yacht"))
		apptest.Equal(t, "nothing to sell", codeOf(err), "item_unavailable")
		apptest.Equal(t, "checkouts", p.count("sandbox_checkouts"), 1)

		draft.Items[0].Quantity = 100
		apptest.Equal(t, "too many", p.update(s, draft).Missing, []string{"items"})
		apptest.Equal(t, "cancelled", p.must(p.client.Cancel(t.Context(), p.merchant, "cancel", s.ID)).Status, checkout.Canceled)
		apptest.Equal(t, "paying afterwards", p.must(p.pay("pay", s)).Status, checkout.Canceled)
		_, err = p.client.Get(t.Context(), p.merchant, "chk_1")
		apptest.Equal(t, "an unknown checkout", codeOf(err), "not_found")
	})
}

func TestTestProductsMisbehaveOverUCP(t *testing.T) {
	everyWay(t, func(t *testing.T, p *platform) {
		declined := p.must(p.pay("cactus", p.create(draftOf("cactus"))))
		apptest.Equal(t, "cactus", []string{declined.Status, declined.Notices[0].Code}, []string{checkout.ReadyForComplete, "payment_failed"})

		cheap := p.create(draftOf("record"))
		dear := p.must(p.pay("record", cheap))
		apptest.Equal(t, "record", []any{cheap.Total, dear.Total, dear.Notices[0].Code}, []any{usd.Of(3524), usd.Of(4172), "price_changed"})
		apptest.Equal(t, "the old total", p.must(p.pay("old total", cheap)).Notices[0].Code, "payment_failed")
		apptest.Equal(t, "orders", p.count("sandbox_orders"), 0)
		apptest.Equal(t, "the new total", p.must(p.pay("new total", dear)).Status, checkout.Completed)

		bottle := p.create(draftOf("bottle"))
		_, err := p.pay("bottle", bottle)
		apptest.Contains(t, codeOf(err), "not a no: the merchant answered")
		apptest.Equal(t, "bottle", p.get(bottle).Status, checkout.Completed)
		apptest.Equal(t, "resent", p.must(p.pay("bottle", bottle)).OrderID, p.get(bottle).OrderID)

		pen := p.must(p.pay("unreviewed", p.create(draftOf("pen"))))
		apptest.Equal(t, "pen", pen.Status, checkout.RequiresEscalation)
		apptest.Must(t, p.seen(p.browser().Submit(t.Context(), pen.ContinueURL, "Confirm engraving", nil)).Err())
		apptest.Equal(t, "reviewed", p.must(p.pay("pen", p.get(pen))).Status, checkout.Completed)

		slow := p.must(p.pay("hourglass", p.create(draftOf("hourglass"))))
		apptest.Equal(t, "hourglass", []string{slow.Status, p.get(slow).Status}, []string{checkout.CompleteInProgress, checkout.CompleteInProgress})
		p.advance(3 * time.Second)
		apptest.Equal(t, "later", p.get(slow).Status, checkout.Completed)
		apptest.Equal(t, "orders", p.count("sandbox_orders"), 4)
	})
}

func TestProfilesMatchThePublishedSchemas(t *testing.T) {
	f := start(t)
	for version, links := range map[string][2]string{
		wire.Current:  {wire.ProfilePath, "/"},
		wire.Previous: {wire.ProfilePath + "/" + wire.Previous, "/?version=" + wire.Previous},
	} {
		for i, handler := range []http.Handler{f.handler, ucp.ProfileHandler()} {
			recorder := httptest.NewRecorder()
			handler.ServeHTTP(recorder, httptest.NewRequestWithContext(t.Context(), http.MethodGet, f.url+links[i], nil))
			profile := decode(recorder.Body.Bytes())
			header, side := member(profile, "ucp"), []string{"business_schema", "platform_schema"}[i]
			apptest.Equal[any](t, "version", member(header, "version"), version)
			apptest.Contains(t, recorder.Header().Get("Cache-Control"), "public")
			loadPublished(t, version).check("", "schemas/ucp.json#/$defs/"+side, header)
			if version == wire.Current { // only it has a schema for the whole document
				loadPublished(t, version).check("", "schemas/profile.json#/$defs/"+side, profile)
			}
		}
	}
}

func TestATokenPaysOnlyForWhatItWasMintedFor(t *testing.T) {
	p := connect(t, wire.Current, wire.REST)
	s, other := p.create(draftOf("mug")), p.create(draftOf("mug"))
	right := ucp.Binding{MerchantID: checkout.SandboxShop, CheckoutID: s.ID, Total: s.Total}
	mint := func(change func(*ucp.Binding)) string {
		binding := right
		change(&binding)
		return p.Tokens.Mint(binding, "op_1")
	}
	complete := func(token string) string {
		return p.post("/checkout-sessions/"+s.ID+"/complete", fmt.Sprintf(`{"payment":{"instruments":[{"handler_id":%q,"credential":{"token":%q}}]}}`, s.HandlerID, token), nil).Body.String()
	}
	for _, token := range []string{
		"", ucp.Tokens{Key: []byte("another wallet")}.Mint(right, "op_1"),
		mint(func(b *ucp.Binding) { b.CheckoutID = other.ID }), mint(func(b *ucp.Binding) { b.MerchantID = "another-shop" }),
		mint(func(b *ucp.Binding) { b.Total.Minor++ }), mint(func(b *ucp.Binding) { b.Total.Currency = "EUR" }),
	} {
		apptest.Contains(t, complete(token), "payment_failed")
	}
	apptest.Equal(t, "orders", p.count("sandbox_orders"), 0)
	apptest.Contains(t, complete(p.Tokens.Mint(right, "op_1")), `"status":"completed"`)
}

func TestRacingCompletionsAndRefundsStayWithinOnePayment(t *testing.T) {
	p := connect(t, wire.Current, wire.REST)
	s := p.create(draftOf("mug"))
	var group sync.WaitGroup
	var refunded atomic.Int64
	for i := range 8 {
		group.Go(func() {
			done, err := p.pay(fmt.Sprint("pay ", i), s)
			if err == nil {
				err = p.Refund(t.Context(), fmt.Sprint("refund ", i), done.OrderID, usd.Of(1000))
			}
			if err == nil {
				refunded.Add(1000)
			} else if codeOf(err) != "refund_exceeds_charge" {
				t.Error(err)
			}
		})
	}
	group.Wait()
	apptest.Equal(t, "orders", p.count("sandbox_orders"), 1)
	apptest.Equal(t, "refunded", refunded.Load(), 2000)
	apptest.Equal(t, "in euros", codeOf(p.Refund(t.Context(), "euros", p.get(s).OrderID, money.Currency("EUR").Of(1))), "wrong_currency")
	apptest.Equal(t, "no order", codeOf(p.Refund(t.Context(), "none", "order_1", usd.Of(1))), "not_found")
}

func TestACheckoutPaidByCardOnItsPageTakesNoToken(t *testing.T) {
	p := connect(t, wire.Current, wire.REST)
	s := p.create(draftOf("mug"))
	p.seen(p.browser().Submit(t.Context(), s.ContinueURL, "Place order", p.issue(s.Total).form()))
	done := p.must(p.pay("pay", s))
	apptest.Equal(t, "afterwards", []string{done.Status, done.Notices[0].Code}, []string{checkout.Completed, "checkout_closed"})
	apptest.Equal(t, "a refund to the wallet", codeOf(p.Refund(t.Context(), "key", done.OrderID, s.Total)), "paid_by_card")
}

func TestAWalletThatHangsUpLearnsNothing(t *testing.T) {
	p := connect(t, wire.Current, wire.REST)
	s := p.create(draftOf("mug"))
	p.World.Latency = time.Hour
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := p.client.Complete(ctx, p.merchant, "pay", checkout.Payment{SessionID: s.ID, HandlerID: s.HandlerID, Total: s.Total})
	apptest.Equal(t, "timed out", errors.Is(err, context.DeadlineExceeded), true)
}

func TestMalformedUCPRequestsAreRejected(t *testing.T) {
	p := connect(t, wire.Current, wire.REST)
	const mug = `{"line_items":[{"item":{"id":"mug"},"quantity":1}]}`
	for _, test := range []struct{ path, body, without, want string }{
		{"/checkout-sessions", mug, "UCP-Agent", "invalid_profile_url"},
		{"/checkout-sessions", mug, "Request-Id", "Request-Id"},
		{"/checkout-sessions", mug, "Idempotency-Key", "Idempotency-Key"},
		{"/checkout-sessions", strings.Replace(mug, "1", "-1", 1), "", "quantity of 1 or more"},
		{"/checkout-sessions", "[", "", "cannot be read"},
		{"/checkout-sessions", mug + strings.Repeat(" ", 70_000), "", "too large"},
		{"/catalog/search", "{}", "", "query or filters"},
		{"/catalog/lookup", `{"ids":[` + strings.Repeat(`"a",`, 50) + `"a"]}`, "", "request_too_large"},
	} {
		answered := p.post(test.path, test.body, []string{test.without})
		apptest.Equal(t, test.want, answered.Code, http.StatusBadRequest)
		apptest.Contains(t, answered.Body.String(), test.want)
	}
	apptest.Equal(t, "stored", p.count("sandbox_checkouts")+p.count("sandbox_replies"), 0)
}
