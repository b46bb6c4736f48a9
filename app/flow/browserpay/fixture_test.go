package browserpay_test

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"purser/app"
	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/drive"
	"purser/app/flow/browserpay"
)

const (
	opening = 10_000_00
	budget  = 500_00
	// The shop's totals.
	mug, ebook, headphones = 24_44, 9_72, 144_32

	cardLife, reportWindow, reviewAfter = 10 * time.Minute, 30 * time.Minute, 2 * time.Minute
	issued                              = "SUCCEEDED credential_issued"
)

// world is a wallet with one agent that has auto-pay. When the test ends, no
// secret that it saw may be in the log or anywhere in the database's files.
type world struct {
	*Server
	t       *testing.T
	owner   *Owner
	agent   *Agent
	secrets sync.Map
}

func start(t *testing.T, settings ...string) *world {
	t.Parallel()
	return newWorld(t, "USD", settings...)
}

func newWorld(t *testing.T, currency string, settings ...string) *world {
	w := &world{Server: Start(t, settings...), t: t}
	t.Cleanup(w.checkForLeaks)
	w.owner = w.SetUp(currency)
	w.agent = w.owner.Connect(AutoPay("500", "200", ""))
	return w
}

func (w *world) checkForLeaks() {
	w.Stop()
	places := map[string]string{"the log": w.Log()}
	files, _ := filepath.Glob(w.Database + "*")
	for _, file := range files {
		content, err := os.ReadFile(file)
		Must(w.t, err)
		places[filepath.Base(file)] = string(content)
	}
	Contains(w.t, places["purser.db"], "Admin")
	for secret := range w.secrets.Range {
		for place, content := range places {
			if strings.Contains(content, secret.(string)) {
				w.t.Errorf("%s is in %s", secret, place)
			}
		}
	}
}

func with(args, more drive.Args) drive.Args {
	all := maps.Clone(args)
	maps.Copy(all, more)
	return all
}

// atShop is the facts of a checkout at the sandbox shop.
func (w *world) atShop(amount int64) drive.Args {
	return drive.Args{"merchantUrl": w.URL + "/shop/checkout", "amount": amount, "currency": w.owner.Currency}
}

func (w *world) ask(facts drive.Args) mcp.Issuance {
	w.t.Helper()
	result := Call[mcp.Issuance](w.agent, "get_credential", facts)
	if result.Credential != nil && result.Credential.Plain != nil {
		w.secrets.Store(result.Credential.Card.Number, true)
	}
	return result
}

func (w *world) card(facts drive.Args) mcp.Issuance {
	w.t.Helper()
	result := w.ask(facts)
	Equal(w.t, "get_credential", State(result.Envelope), issued)
	return result
}

func outcome(card mcp.Issuance, outcome string) drive.Args {
	return drive.Args{
		"orderId": card.Resources.PaymentOrderID, "paymentExecutionDetailId": card.Resources.PaymentDetailID, "operationId": card.OperationID, "outcome": outcome,
	}
}

// report returns the receipt's status and the codes that follow agent_reported_result.
func (w *world) report(args drive.Args) string {
	w.t.Helper()
	receipt := Call[browserpay.Receipt](w.agent, "confirm_result", args)
	Equal(w.t, "the first message", receipt.Messages[0].Code, "agent_reported_result")
	summary := []string{receipt.Status}
	for _, message := range receipt.Messages[1:] {
		summary = append(summary, message.Code)
	}
	return strings.Join(summary, " ")
}

func (w *world) reports(card mcp.Issuance, said, want string) {
	w.t.Helper()
	Equal(w.t, "reporting "+said, w.report(outcome(card, said)), want)
}

// checkout puts a product in a new shopper's cart, and returns the card form.
func (w *world) checkout(product string) *drive.Page {
	w.t.Helper()
	shopper := w.Stranger()
	shopper.Click("/shop/products/"+product, "Add to cart")
	return shopper.Click("/shop/cart", "Check out")
}

func (w *world) submit(form *drive.Page, card mcp.Issuance) *drive.Page {
	w.t.Helper()
	c := card.Credential.Card
	page, err := form.Press(w.t.Context(), "Place order", drive.Fields{
		"email": "buyer@example.com", "address": "1 Main Street", "city": "Springfield", "country": "US",
		"card_number": c.Number, "card_expiry": c.Expiry, "card_cvc": c.SecurityCode,
	})
	Must(w.t, err)
	return page
}

func (w *world) buy(product string, card mcp.Issuance) {
	w.t.Helper()
	Contains(w.t, w.submit(w.checkout(product), card).Text(), "Order confirmed")
}

func (w *world) declines(card mcp.Issuance, why string) {
	w.t.Helper()
	page := w.submit(w.checkout("ebook"), card)
	Equal(w.t, "the shop's status", page.Status, http.StatusPaymentRequired)
	Contains(w.t, page.Text(), why)
}

// comesTo waits for the wallet to have spent so much, with nothing reserved.
func (w *world) comesTo(spent int64) {
	w.t.Helper()
	Eventually(w.t, "the balance follows the issuer", func() bool {
		balance := w.agent.Balance()
		return balance.Available == opening-spent && balance.Reserved == 0
	})
}

func (w *world) hasBudget(left int64) {
	w.t.Helper()
	Equal(w.t, "the budget left", w.agent.Connection().Mandate.TotalRemaining, left)
}

func (w *world) openReviews() string {
	return Query[string](w.Server, `SELECT coalesce(group_concat(reason), '') FROM reviews WHERE resolved_at IS NULL`)
}

func (w *world) comesToReview(reason string) {
	w.t.Helper()
	Eventually(w.t, "the open reviews are: "+reason, func() bool { return w.openReviews() == reason })
}

// flaky is an issuer whose answers can be lost after it has done the work.
type flaky struct {
	browserpay.Issuer
	down atomic.Bool
	lost atomic.Int64
	// onReveal runs while the issuer is fetching a card.
	onReveal atomic.Pointer[func()]
}

func (w *world) flakyIssuer() *flaky {
	issuer := new(flaky)
	w.Options.Intercept = func(p *app.Providers) { issuer.Issuer, p.Issuer = p.Issuer, issuer }
	w.Restart()
	return issuer
}

func (f *flaky) lose(err error) error {
	if f.down.Load() {
		f.lost.Add(1)
		return errors.New("the connection broke")
	}
	return err
}

func (f *flaky) Issue(ctx context.Context, key string, request browserpay.CardRequest) (string, error) {
	cardID, err := f.Issuer.Issue(ctx, key, request)
	return cardID, f.lose(err)
}

func (f *flaky) Reveal(ctx context.Context, cardID string) (browserpay.Card, error) {
	if hook := f.onReveal.Load(); hook != nil {
		(*hook)()
	}
	return f.Issuer.Reveal(ctx, cardID)
}

func (f *flaky) Activity(ctx context.Context, cardID string) (browserpay.Activity, error) {
	activity, err := f.Issuer.Activity(ctx, cardID)
	return activity, f.lose(err)
}
