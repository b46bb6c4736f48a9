package shop_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"purser/app/apptest"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/drive"
	"purser/app/provider/sandbox/shop"
)

// mugTotal is 18.00, with 5.00 shipping and 1.44 tax.
var mugTotal = usd.Of(2444)

func (c card) form(changes ...drive.Fields) drive.Fields {
	fields := drive.Fields{
		"email": "buyer@example.com", "address": "1 Quay Street", "city": "Portland", "country": "US",
		"card_number": c.Number, "card_expiry": fmt.Sprintf("%02d/%d", c.ExpiryMonth, c.ExpiryYear%100), "card_cvc": c.SecurityCode,
	}
	for _, change := range changes {
		maps.Copy(fields, change)
	}
	return fields
}

func (f *fixture) checkoutPage(browser *drive.Browser, productID string) *drive.Page {
	f.t.Helper()
	cart := f.seen(browser.Submit(f.t.Context(), "/shop/products/"+productID, "Add to cart", nil))
	return f.seen(cart.Press(f.t.Context(), "Check out", nil))
}

func (f *fixture) buy(productID string, fields drive.Fields) *drive.Page {
	f.t.Helper()
	return f.seen(f.checkoutPage(f.browser(), productID).Press(f.t.Context(), "Place order", fields))
}

func TestAVisitorFillsACartAndPaysByCard(t *testing.T) {
	f := start(t)
	browser := f.browser()
	front := f.seen(browser.Open(t.Context(), "/shop"))
	apptest.Contains(t, front.Text(), "Sandbox.", "Stoneware Mug $18.00", "Declines", "Changes price", "Never answers")
	apptest.Contains(t, front.Header.Get("Content-Security-Policy"), "default-src 'none'")
	for _, title := range []string{"Mug", "Tote", "E-book"} {
		f.seen(browser.Submit(t.Context(), front.Link(title), "Add to cart", nil))
	}
	form := f.seen(browser.Submit(t.Context(), "/shop/cart", "Check out", drive.Fields{"quantity_mug": "2", "quantity_tote": "0", "shipping": "express"}))
	apptest.Contains(t, form.Text(), "Subtotal $45.00 Shipping $12.00 Tax $3.60 Total USD $60.60")

	c := f.issue(usd.Of(6060))
	order := f.seen(form.Press(t.Context(), "Place order", c.form(drive.Fields{"address": "<script>1</script> Quay"})))
	apptest.Contains(t, order.Text(), "Order confirmed", "Paid $60.60 by card", "2 × Stoneware Mug", "<script>1</script> Quay")
	apptest.Equal(t, "scripts", strings.Count(front.Body+form.Body+order.Body, "<script"), 0)
	apptest.Equal(t, "charged", f.activity(c).Charged, 6060)
	apptest.Contains(t, f.seen(browser.Open(t.Context(), "/shop/cart")).Text(), "Your cart is empty")
}

func TestADigitalProductNeedsNoAddressInTheVisitorsCurrency(t *testing.T) {
	f := start(t)
	browser := f.browser()
	apptest.Contains(t, f.seen(browser.Open(t.Context(), "/shop?currency=jpy")).Text(), "¥18")
	c := f.issue(money.Currency("JPY").Of(10))
	order := f.seen(f.checkoutPage(browser, "ebook").Press(t.Context(), "Place order", c.form(drive.Fields{"address": "", "city": "", "country": ""})))
	apptest.Contains(t, order.Text(), "Paid ¥10", "Subtotal ¥9 Tax ¥1")
}

func TestCardsAreReadAsPeopleTypeThem(t *testing.T) {
	f := start(t)
	for expiry, gap := range map[string]string{"%02[1]d/%[3]d": " ", "%[1]d / %[2]d": "-", "%02[1]d%[2]d": "\u00a0", "%[3]d-%02[1]d": ""} {
		c := f.issue(mugTotal)
		number := strings.Join([]string{c.Number[:4], c.Number[4:8], c.Number[8:12], c.Number[12:]}, gap)
		page := f.buy("mug", c.form(drive.Fields{"card_number": number, "card_expiry": fmt.Sprintf(expiry, c.ExpiryMonth, c.ExpiryYear%100, c.ExpiryYear)}))
		apptest.Contains(t, page.Text(), "Order confirmed")
	}
}

func TestTheIssuerDeclinesASecondUseAHigherAmountAndAnExpiredCard(t *testing.T) {
	f := start(t)
	used, small, late := f.issue(mugTotal), f.issue(usd.Of(2443)), f.issue(mugTotal)
	apptest.Must(t, f.buy("mug", used.form()).Err())
	apptest.Contains(t, f.buy("mug", used.form()).Text(), "declined", "already been used")
	apptest.Contains(t, f.buy("mug", small.form()).Text(), "declined", "more than this card allows")
	f.advance(11 * time.Minute)
	declined := f.buy("mug", late.form())
	apptest.Contains(t, declined.Text(), "declined", "has expired")
	apptest.Equal(t, "status", declined.Status, http.StatusPaymentRequired)
	apptest.Equal(t, "orders", f.count("sandbox_orders"), 1)
	apptest.Equal(t, "a declined card was used", f.activity(small).Used || f.activity(late).Used, false)

	apptest.Contains(t, f.seen(declined.Press(t.Context(), "Place order", f.issue(mugTotal).form())).Text(), "Order confirmed")
}

func TestTestProductsDeclineChangePriceOrNeverAnswer(t *testing.T) {
	f := start(t)
	c := f.issue(usd.Of(3524))
	apptest.Contains(t, f.buy("cactus", c.form()).Text(), "declined")

	changed := f.buy("record", c.form())
	apptest.Contains(t, changed.Text(), "price has changed", "Total USD $41.72")
	apptest.Contains(t, f.seen(changed.Press(t.Context(), "Place order", c.form())).Text(), "more than this card allows")
	apptest.Equal(t, "used", f.activity(c).Used, false)
	apptest.Contains(t, f.seen(changed.Press(t.Context(), "Place order", f.issue(usd.Of(4172)).form())).Text(), "Paid $41.72")

	silent := f.buy("bottle", c.form())
	apptest.Equal(t, "status", silent.Status, http.StatusGatewayTimeout)
	apptest.Equal(t, "charged", f.activity(c).Charged, 1688)
	apptest.Contains(t, f.seen(f.browser().Open(t.Context(), silent.URL.String())).Text(), "no result came back")
}

func TestACartThatChangedSinceItsPageIsNotCharged(t *testing.T) {
	f := start(t)
	browser, c := f.browser(), f.issue(usd.Of(9999))
	stale := f.checkoutPage(browser, "mug")
	f.checkoutPage(browser, "tote")
	apptest.Contains(t, f.seen(stale.Press(t.Context(), "Place order", c.form())).Text(), "Nothing was charged", "$50.36")
	apptest.Equal(t, "used", f.activity(c).Used, false)
}

func TestSubmittingManyTimesAtOnceChargesOnce(t *testing.T) {
	f := start(t)
	form := f.checkoutPage(f.browser(), "mug")
	cards := []card{f.issue(mugTotal), f.issue(mugTotal)}
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			if page, err := form.Press(t.Context(), "Place order", cards[i%2].form()); err != nil || !strings.Contains(page.Text(), "Order confirmed") {
				t.Errorf("a submit did not end at the order: %v", err)
			}
		})
	}
	group.Wait()
	apptest.Equal(t, "charged", f.activity(cards[0]).Charged+f.activity(cards[1]).Charged, mugTotal.Minor)
	apptest.Equal(t, "orders", f.count("sandbox_orders"), 1)
}

func TestACardIsNeverShownOrStored(t *testing.T) {
	f := start(t)
	c := f.issue(mugTotal)
	mistyped := f.buy("mug", c.form(drive.Fields{"card_expiry": "13/30", "email": c.Number, "city": ""}))
	apptest.Contains(t, mistyped.Text(), "month and year", "Write an email address", "needed to ship")
	apptest.Contains(t, mistyped.Body, `value="1 Quay Street"`, `name="card_cvc" value=""`)
	order := f.buy("mug", c.form(drive.Fields{"address": c.Number}))
	apptest.Must(t, order.Err())
	everything := mistyped.Body + order.Body + f.seen(order.Press(t.Context(), "Refund", drive.Fields{"amount": c.Number})).Body
	paths, _ := filepath.Glob(filepath.Join(f.folder, "*"))
	for _, path := range paths {
		content, err := os.ReadFile(path)
		apptest.Must(t, err)
		everything += string(content)
	}
	apptest.Contains(t, everything, `"address_locality":"Portland"`)
	apptest.Equal(t, "copies of the number", strings.Count(everything, c.Number), 0)
}

func TestTheOrderPageRefundsACard(t *testing.T) {
	f := start(t)
	c := f.issue(mugTotal)
	order := f.buy("mug", c.form())
	f.seen(order.Press(t.Context(), "Refund", drive.Fields{"amount": "4,44"}))
	again := f.seen(order.Press(t.Context(), "Refund", drive.Fields{"amount": "4.44"}))
	apptest.Contains(t, again.Text(), "Refunded $4.44", "$20.00 that is left")
	apptest.Contains(t, f.seen(again.Press(t.Context(), "Refund", drive.Fields{"amount": "20.01"})).Text(), "at most the $20.00")
	apptest.Contains(t, f.seen(again.Press(t.Context(), "Refund", nil)).Text(), "refunded in full")

	refunds := f.activity(c).Refunds
	apptest.Equal(t, "refunds", []int64{int64(len(refunds)), refunds[0].Amount, refunds[1].Amount}, []int64{2, 444, 2000})
	apptest.Equal(t, "the wallet was told of", f.notices()[0], "op_card")
}

func TestBadRequestsAreRefusedAndStoreNothing(t *testing.T) {
	f := start(t)
	for _, test := range []struct {
		method, path, body, site string
		want                     int
	}{
		{"POST", "/shop/products/mug", "quantity=1", "cross-site", 403},
		{"POST", "/shop/products/mug", "quantity=100", "same-origin", 400},
		{"POST", "/shop/products/mug", "quantity=1&pad=" + strings.Repeat("x", 70_000), "same-origin", 400},
		{"POST", "/shop/products/yacht", "quantity=1", "same-origin", 404},
		{"GET", "/shop?currency=doubloons", "", "none", 400},
		{"GET", "/shop/orders/order_1", "", "none", 404},
		{"GET", "/shop/cart", "", "none", 200},
	} {
		request, err := http.NewRequestWithContext(t.Context(), test.method, f.url+test.path, strings.NewReader(test.body))
		apptest.Must(t, err)
		request.Header = http.Header{"Sec-Fetch-Site": {test.site}, "Content-Type": {"application/x-www-form-urlencoded"}}
		response, err := http.DefaultClient.Do(request)
		apptest.Must(t, err)
		response.Body.Close()
		apptest.Equal(t, test.path, response.StatusCode, test.want)
	}
	apptest.Equal(t, "carts", f.count("sandbox_checkouts"), 0)
}

func TestCartsAreBoundedAndPrunedButOrdersStay(t *testing.T) {
	f := start(t)
	order := f.buy("mug", f.issue(mugTotal).form())
	apptest.Must(t, f.World.Write(t.Context(), func(tx *store.Tx) error {
		return tx.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
			INSERT INTO sandbox_checkouts SELECT 'chk_' || i, '{}', ? FROM n`, tx.Now.Add(time.Hour))
	}))
	newest := f.checkoutPage(f.browser(), "mug")
	apptest.Must(t, newest.Err())
	apptest.Equal(t, "open carts and the ordered one", f.count("sandbox_checkouts"), 2001)

	f.advance(49 * time.Hour)
	apptest.Equal(t, "an expired cart", f.seen(f.browser().Open(t.Context(), newest.URL.String())).Status, http.StatusNotFound)
	apptest.Must(t, f.World.Write(t.Context(), shop.Prune))
	apptest.Equal(t, "carts after pruning", f.count("sandbox_checkouts"), 1)
	apptest.Must(t, f.seen(f.browser().Open(t.Context(), order.URL.String())).Err())
}
