package demo

import (
	"net/url"
	"strconv"
	"strings"

	"purser/app/api/mcp"
	"purser/app/base/money"
	"purser/app/core/operation"
	"purser/app/drive"
	"purser/app/flow/browserpay"
)

const (
	sandboxShop = "sandbox-shop"
	buyerEmail  = "buyer@example.com"
)

func (s *stage) browserPay() {
	s.title("On a shop's own pages, the agent pays with a single-use card")
	s.say("Agent", "opens the shop in its browser, and takes an e-book to the checkout.")
	// The agent's browser has none of the owner's cookies.
	browser := drive.NewBrowser(s.owner.Site, s.owner.HTTP.Transport)
	page := s.load(browser.Submit(s.ctx, "/shop/products/ebook", "Add to cart", nil))
	if s.err == nil {
		page = s.load(page.Press(s.ctx, "Check out", nil))
	}
	total := s.totalOn(page)
	if s.err != nil {
		return
	}

	s.say("Agent", "calls get_credential for the %s that the page shows.", total)
	issued := call[mcp.Issuance](s, "get_credential", drive.Args{"merchantUrl": page.URL.String(), "amount": total.Minor, "currency": total.Currency})
	if s.expect(issued.Credential != nil, "a card"); s.err != nil {
		return
	}
	s.say("Wallet", "A card ending in %s, good for one charge of up to %s.", issued.Credential.Display.LastFour, total)

	s.say("Agent", "types it into the form, and presses Place order.")
	card := issued.Credential.Card
	page = s.load(page.Press(s.ctx, "Place order", drive.Fields{
		"email": buyerEmail, "card_number": card.Number, "card_expiry": card.Expiry, "card_cvc": card.SecurityCode,
	}))
	s.expect(s.err == nil && strings.HasPrefix(page.URL.Path, "/shop/orders/"), "the shop to show an order")

	s.say("Agent", "sees the shop's order page, and calls confirm_result.")
	receipt := call[browserpay.Receipt](s, "confirm_result", drive.Args{
		"operationId": issued.OperationID, "orderId": issued.Resources.PaymentOrderID,
		"paymentExecutionDetailId": issued.Resources.PaymentDetailID, "outcome": "SUCCEEDED",
	})
	s.expect(receipt.Status == string(operation.Succeeded), "the report to be accepted")
	s.relay(receipt.Messages)
	s.showBudget()
}

// totalOn reads what a checkout page will charge.
func (s *stage) totalOn(page *drive.Page) (total money.Money) {
	var form url.Values
	if s.err == nil {
		_, form, s.err = page.Form("Place order")
	}
	if s.err == nil {
		total.Currency = money.Currency(form.Get("currency"))
		total.Minor, s.err = strconv.ParseInt(form.Get("total"), 10, 64)
	}
	return total
}

func (s *stage) checkout() {
	s.title("Where a shop speaks UCP, the agent needs no browser and no card")
	op := s.step("create_checkout", drive.Args{"merchant": sandboxShop, "items": []drive.Args{{"id": "mug", "quantity": 1}}}, operation.ActionRequired)
	if s.err != nil {
		return
	}
	details := drive.ThreeIDs(op)
	details["buyer"] = drive.Args{"email": buyerEmail}
	details["shippingAddress"] = drive.Args{"street_address": "1 Quay Street", "address_locality": "Portland", "address_country": "US"}
	op = s.step("complete_checkout", s.confirm(s.step("update_checkout", details, operation.ActionRequired)), operation.Succeeded)
	s.showBudget()

	s.title("A refund restores the balance, but not the budget")
	prepared := s.step("start_refund", drive.Args{"orderId": op.Resources.UCPOrderID}, operation.ActionRequired)
	s.await(s.step("execute_refund", s.confirm(prepared), operation.Waiting))
	s.showBudget()
}
