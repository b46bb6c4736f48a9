// Package sample fills a wallet with every kind of purchase, for tests and pictures of the owner's pages.
package sample

import (
	"testing"
	"time"

	"purser/app/api/mcp"
	"purser/app/apptest"
	"purser/app/core/page"
	"purser/app/drive"
)

const day = 24 * time.Hour

// Wallet is a month in the life of a wallet.
type Wallet struct {
	*apptest.Server
	Owner *apptest.Owner
	// Shopper and Traveller have auto-pay.
	Shopper, Traveller *apptest.Agent
	// Pages are the addresses that belong to this wallet alone, by name.
	Pages map[string]string
}

// Month returns a wallet whose two agents have been buying for four weeks, and has nothing waiting.
func Month(t testing.TB) *Wallet {
	t.Helper()
	s := apptest.Start(t, "OAUTH_ACCESS_TOKEN_TTL=90d", "OAUTH_REFRESH_TOKEN_TTL=90d", "OWNER_SESSION_TTL=90d")
	s.Skip(-28 * day)
	s.Restart() // for a setup link of that date
	w := &Wallet{Server: s, Owner: s.SetUp("USD"), Pages: map[string]string{}}
	w.Traveller = w.Owner.ConnectClient("codex", apptest.AutoPay("2500", "900", ""))
	w.Shopper = w.Owner.ConnectClient("claude-code", apptest.AutoPay("1000", "100", "250"))
	w.Pages["connection"] = w.Shopper.Connection().LinkURL

	for i, amount := range []int64{42_00, 18_50, 0, 64_20, 9_99, 0, 0, 88_00, 31_75, 12_00, 0, 56_40, 0, 23_10, 74_90, 0, 15_00, 47_25, 0, 0, 92_60, 28_00, 36_80} {
		if s.Skip(day + time.Duration(i%3-1)*97*time.Minute); amount > 0 {
			w.receipt("payment", w.Shopper.Pay(amount))
		}
	}
	s.Skip(day)
	w.receipt("tip", Tip(w.Shopper, 5_00, "Thanks for the recipe"))
	s.Skip(day + 41*time.Minute)
	mug := w.receipt("checkout", CheckOut(w.Shopper, "mug"))
	s.Skip(day - 3*time.Hour)
	apptest.Equal(t, "the flight", Fly(s, w.Traveller, "", true).Status, "CONFIRMED")
	w.Pages["receipt-flight"] = w.Owner.Get("/app/statement").Link("Flight")
	s.Skip(day + 23*time.Minute)
	apptest.Equal(t, "the refund", Refund(w.Shopper, mug, 6_00).Status, "SUCCEEDED")
	s.Skip(time.Since(s.Now())) // back to the present
	w.receipt("card", PayByCard(w.Shopper, "https://books.example.com/checkout", 34_90, "A field guide to mosses"))
	return w
}

func (w *Wallet) receipt(name string, paid mcp.Envelope) mcp.Envelope {
	w.T.Helper()
	if paid.Resources.PaymentOrderID == "" {
		w.T.Fatalf("the %s was not paid: %s", name, apptest.State(paid))
	}
	w.Pages["receipt-"+name] = page.Receipt(paid.Resources.PaymentOrderID)
	return paid
}

// AskForHeadphones leaves a checkout waiting for approval.
func (w *Wallet) AskForHeadphones() {
	w.Pages["approval-checkout"] = apptest.Link(w.T, CheckOut(w.Shopper, "headphones"))
}

// AskForEverything leaves a request of each kind waiting, a payment in review, and agents of every standing.
func (w *Wallet) AskForEverything() {
	t, ask := w.T, func(name string, op mcp.Envelope) { w.Pages[name] = apptest.Link(w.T, op) }
	w.AskForHeadphones()
	ask("approval-card", Card(w.Shopper, "https://cycles.example.com/pay", 189_00, "Touring saddle").Envelope)
	ask("approval-budget", w.Shopper.Op("create_purchase_instruction", drive.Args{
		"title": "Groceries and household", "totalLimit": 1500_00, "perPaymentLimit": 150_00, "currency": "USD", "standing": true, "renewal": "monthly",
	}))
	ask("approval-advance", w.Shopper.Op("create_purchase_instruction", drive.Args{
		"title": "Concert tickets, when they go on sale", "totalLimit": 240_00, "currency": "USD", "merchants": []string{"tickets.example.com"},
	}))
	ask("card-request", w.Shopper.Op("start_payment_method_action", drive.Args{"action": "add"}))
	w.Pages["approval-held"] = Fly(w.Server, w.Traveller, "", false).ConfirmURL
	apptest.Equal(t, "the unanswered order", Fly(w.Server, w.Traveller, "payment_unknown", true).Status, "MANUAL_REVIEW")
	w.Pages["receipt-unknown"] = w.Owner.Get(page.Reviews).Link("Receipt and timeline")

	stranger := w.Owner.ConnectClient(Register(w.Server, "Trip helper"), nil)
	w.Pages["connection-unverified"] = stranger.Connection().LinkURL
	w.Pages["approval-flight"] = Fly(w.Server, stranger, "", true).ApprovalURL
	ask("approval-payment", stranger.Pay(12_00))
	ask("approval-approved", stranger.Pay(7_50))
	w.Owner.Do(w.Pages["approval-approved"], "Approve", nil)
	ask("approval-rejected", stranger.Pay(700_00))
	w.Owner.Click(w.Pages["approval-rejected"], "Reject")

	w.Pages["bind"] = w.Owner.ConnectClient("gemini-cli", drive.Fields{"search_only": "on"}).Connection().LinkURL
	w.Pages["connection-revoked"] = w.Owner.Using(w.Owner.PersonalToken("Nightly script")).Connection().LinkURL
	w.Owner.Click(w.Pages["connection-revoked"], "Revoke")
}
