package checkout_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"purser/app"
	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/drive"
	"purser/app/flow/checkout"
)

const shop = checkout.SandboxShop

func TestTheCatalogIsSearchedByIDOrURL(t *testing.T) {
	t.Parallel()
	s := goShopping(t, shop)
	browser := s.owner.Connect(nil, "catalog:read")
	listed := Call[mcp.Merchants](browser, "list_catalog_merchants", nil)
	Equal(t, "the shop speaks UCP", listed.Merchants[0].UCP, true)
	for _, ref := range []string{shop, " Sandbox-Shop ", s.URL, listed.Merchants[0].ShopURL} {
		found := Call[mcp.Products](browser, "search_catalog", drive.Args{"merchant": ref, "query": "mug"}).Products
		Contains(t, string(found[0]), "Stoneware Mug", "1800")
	}
	first := Call[mcp.Products](browser, "search_catalog", drive.Args{"merchant": shop})
	rest := Call[mcp.Products](browser, "search_catalog", drive.Args{"merchant": shop, "cursor": first.NextCursor})
	Equal(t, "the pages", fmt.Sprintf("%d %d %q", len(first.Products), len(rest.Products), rest.NextCursor), `10 1 ""`)
	Contains(t, string(Call[mcp.Product](browser, "get_product", drive.Args{"merchant": shop, "productId": "tote"}).Product), "Canvas Tote")
	browser.Refused("not_found", "get_product", drive.Args{"merchant": shop, "productId": "anchor"})
	Contains(t, browser.Refused("not_found", "search_catalog", drive.Args{"merchant": "nowhere"}).Message, "list_catalog_merchants")
}

func TestOneOperationCarriesACheckoutToItsOrder(t *testing.T) {
	t.Parallel()
	s := goShopping(t, shop)
	first := s.agent.Op("create_checkout", drive.Args{"merchant": shop, "items": one("mug")})
	Equal(t, "what is required", first.NextAction.Params.RequiredFields, []string{"buyer", "shippingAddress"})
	Equal(t, "upstream", first.UpstreamStatus, "incomplete")
	s.agent.Refused("action_not_claimable", "complete_checkout", drive.ThreeIDs(first))
	op := s.update(first, drive.Args{"buyer": buyer})
	Equal(t, "what is required", op.NextAction.Params.RequiredFields, []string{"shippingAddress"})
	op = s.update(op, drive.Args{"shippingAddress": address, "shippingOptionId": "by-gull"})
	Equal(t, "what is required", op.NextAction.Params.RequiredFields, []string{"shippingOptionId"})
	op = s.update(op, drive.Args{"shippingOptionId": "standard"})
	Contains(t, op.NextAction.Params.Summary, "$24.44", `1 × "Stoneware Mug"`, "1 Quay Street, Portland, US", "buyer@example.com")
	Contains(t, op.NextAction.Params.Summary, `Totals: "Subtotal" $18.00, "Shipping" $5.00, "Tax" $1.44`)
	Contains(t, string(op.Checkout), op.Resources.CheckoutID, "ready_for_complete")
	s.agent.HasMoney(opening, 0)

	answers := make([]mcp.Envelope, 10)
	AtOnce(len(answers), func(i int) { answers[i] = s.complete(op) })
	for _, done := range answers {
		Equal(t, "the Operation", []string{done.OperationID, State(done), done.UpstreamStatus}, []string{first.OperationID, placed, "completed"})
	}
	done := answers[0]
	Contains(t, string(done.Order), done.Resources.UCPOrderID, "Stoneware Mug")
	Equal(t, "get_order", Call[mcp.Order](s.agent, "get_order", drive.Args{"orderId": done.Resources.UCPOrderID}).Order, done.Order)
	s.Invite(s.owner, "Other", "USD").Connect(nil).Refused("not_found", "get_order", drive.Args{"orderId": done.Resources.UCPOrderID})
	Equal(t, "orders", s.shopOrders(), 1)
	s.agent.HasMoney(opening-24_44, 0)
	Equal(t, "the budget left", s.agent.Connection().Mandate.TotalRemaining, budget-24_44)
	Equal(t, "stored tokens", Query[int](s.Server, `SELECT count(*) FROM operations WHERE body LIKE '%purserpay_%'`), 0)
}

func TestAChangeVoidsTheConfirmationAndTheApproval(t *testing.T) {
	t.Parallel()
	s := goShopping(t, shop)
	confirmed := s.open("headphones")
	again := s.update(confirmed, drive.Args{"shippingOptionId": "express"})
	Equal(t, "the earlier confirmation, sent after the change", s.complete(confirmed), again)
	asked := s.complete(again)
	form := s.owner.Get(Link(t, asked))
	Contains(t, form.Text(), "$151.32", "Express", "1 Quay Street")

	moved := maps.Clone(address)
	moved["street_address"] = "2 Other Road"
	again = s.complete(s.update(asked, drive.Args{"shippingAddress": moved}))
	late, err := form.Press(t.Context(), "Approve", WithPassword(nil))
	Must(t, err)
	Equal(t, "approving the old facts", late.Status, http.StatusConflict)
	Equal(t, "orders", s.shopOrders(), 0)

	s.owner.Do(Link(t, again), "Approve", nil)
	Contains(t, string(s.reaches(again, placed).Order), "2 Other Road")
	s.agent.HasMoney(opening-151_32, 0)
}

func TestACheckoutThatEndsUnpaidIsCancelledAtTheMerchant(t *testing.T) {
	t.Parallel()
	s := goShopping(t, shop)
	for want, end := range map[string]func(mcp.Envelope){
		"checkout_cancelled": func(op mcp.Envelope) { s.agent.Op("cancel_checkout", drive.ThreeIDs(s.complete(op))) },
		"approval_rejected":  func(op mcp.Envelope) { s.owner.Click(Link(t, s.complete(op)), "Reject") },
		"action_expired":     func(mcp.Envelope) { s.Skip(16 * time.Minute) },
	} {
		op := s.open("headphones")
		end(op)
		s.reaches(op, "FAILED "+want)
		Eventually(t, "the merchant has cancelled", func() bool { return s.agent.Read(op).UpstreamStatus == "canceled" })
	}
	Equal(t, "waiting approvals", Query[int](s.Server, `SELECT count(*) FROM mandates WHERE status = 'pending'`), 0)
	s.agent.HasMoney(opening, 0)
	Contains(t, said(s.reaches(s.open("anchor"), "FAILED merchant_refused")), "sells nothing with the id")
}

func TestEachOfTheShopsQuirksEndsTruly(t *testing.T) {
	t.Parallel()
	for item, tc := range map[string]struct {
		finish func(*shopper, mcp.Envelope)
		paid   int64
	}{
		"cactus": {func(s *shopper, op mcp.Envelope) {
			Equal(s.T, "the state", State(s.complete(op)), "FAILED payment_declined")
		}, 0},
		"record": {func(s *shopper, op mcp.Envelope) {
			op = s.complete(op)
			Equal(s.T, "the state", State(op), changed)
			Contains(s.T, op.NextAction.Params.Summary, "$41.72", "The merchant warns")
			s.agent.HasMoney(opening, 0)
			Equal(s.T, "the state", State(s.complete(op)), placed)
		}, 41_72},
		"bottle":    {func(s *shopper, op mcp.Envelope) { s.reaches(s.complete(op), placed) }, 16_88},
		"hourglass": {func(s *shopper, op mcp.Envelope) { s.reaches(s.complete(op), placed) }, 27_68},
		"pen": {func(s *shopper, op mcp.Envelope) {
			Equal(s.T, "the kind of redirect", op.NextAction.Params.RedirectKind, "MERCHANT_CHECKOUT")
			s.agent.Refused("action_not_claimable", "update_checkout", drive.ThreeIDs(op))
			s.owner.Click(Link(s.T, op), "Confirm engraving")
			Equal(s.T, "the state", State(s.complete(s.reaches(op, "CONFIRM"))), placed)
		}, 39_56},
	} {
		t.Run(item, func(t *testing.T) {
			t.Parallel()
			s := goShopping(t, shop)
			tc.finish(s, s.open(item))
			s.agent.HasMoney(opening-tc.paid, 0)
			Equal(t, "the budget left", s.agent.Connection().Mandate.TotalRemaining, budget-tc.paid)
			Equal(t, "orders", s.shopOrders(), int(min(tc.paid, 1)))
		})
	}
}

func TestACheckoutWaitsForFundsAndForACard(t *testing.T) {
	t.Parallel()
	s := goShopping(t, shop, "SANDBOX_OPENING_BALANCE=5")
	s.owner.Do("/app/cards", "Remove", nil)
	op := s.complete(s.open("ebook"))
	Equal(t, "what is missing", op.NextAction.Params.SetupKind, "DEFAULT_CARD")
	s.owner.Do(Link(t, op), "Add the card", nil)
	op = s.complete(s.reaches(op, "CONFIRM"))
	Equal(t, "what is missing", op.NextAction.Params.SetupKind, "FUNDS")
	s.owner.Do(Link(t, op), "Add funds", drive.Fields{"amount": "5"})
	Equal(t, "the state", State(s.complete(s.reaches(op, "CONFIRM"))), placed)
	s.agent.HasMoney(10_00-9_72, 0)
}

// stalled stops the first call of one kind, before or after it takes effect, until the server stops.
type stalled struct {
	checkout.Platform
	point   string
	reached atomic.Bool
}

func (p *stalled) around(ctx context.Context, name string, call func() (checkout.Session, error)) (checkout.Session, error) {
	stall := func(point string) {
		if point == p.point && p.reached.CompareAndSwap(false, true) {
			<-ctx.Done()
		}
	}
	if stall("before " + name); ctx.Err() != nil {
		return checkout.Session{}, ctx.Err()
	}
	defer stall("after " + name)
	return call()
}

func (p *stalled) Get(ctx context.Context, m checkout.Merchant, id string) (checkout.Session, error) {
	return p.around(ctx, "Get", func() (checkout.Session, error) { return p.Platform.Get(ctx, m, id) })
}

func (p *stalled) Complete(ctx context.Context, m checkout.Merchant, key string, payment checkout.Payment) (checkout.Session, error) {
	return p.around(ctx, "Complete", func() (checkout.Session, error) { return p.Platform.Complete(ctx, m, key, payment) })
}

func TestAStopAroundThePaymentOrdersOnce(t *testing.T) {
	t.Parallel()
	for _, point := range []string{"after Get", "before Complete", "after Complete"} {
		s, platform := goShopping(t, shop), &stalled{point: point}
		s.Options.Intercept = func(p *app.Providers) { platform.Platform, p.Platform = p.Platform, platform }
		s.Restart()
		op := s.complete(s.open("headphones"))
		s.owner.Do(Link(t, op), "Approve", nil)
		Eventually(t, point, platform.reached.Load)
		s.agent.HasMoney(opening-144_32, 144_32)
		s.Restart()
		s.reaches(op, placed)
		s.agent.HasMoney(opening-144_32, 0)
		Equal(t, "orders", s.shopOrders(), 1)
	}
}
