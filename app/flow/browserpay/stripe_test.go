package browserpay_test

import (
	"fmt"
	"maps"
	"net/http"
	"testing"
	"time"

	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/drive"
	"purser/app/provider/stripe/stripetest"
)

var cardholder = drive.Fields{"holder": "Test Cardholder", "line1": "1 Main Street", "city": "San Francisco", "state": "CA", "postal_code": "94111", "country": "US"}

// stripeWorld is a world whose cards come from a fake Stripe.
type stripeWorld struct {
	*world
	stripe *stripetest.Server
}

func stripeSettings(fake *stripetest.Server, key string) []string {
	return []string{"STRIPE_BASE_URL=" + fake.URL, "STRIPE_SECRET_KEY=" + key}
}

func newStripeWorld(t *testing.T, currency, key string) stripeWorld {
	t.Parallel()
	fake := stripetest.New(t)
	w := stripeWorld{newWorld(t, currency, stripeSettings(fake, key)...), fake}
	w.secrets.Store(key, true)
	return w
}

// startOnStripe is a live wallet, funded and with its card.
func startOnStripe(t *testing.T) stripeWorld {
	w := newStripeWorld(t, "USD", stripetest.LiveKey)
	w.owner.Do("/app/owners", "Allot", drive.Fields{"amount": "10,000"})
	w.owner.Do("/app/cards", "Add the card", cardholder)
	return w
}

func (w stripeWorld) authorize(card mcp.Issuance, amount int64) string {
	w.t.Helper()
	hold, err := w.stripe.Authorize(card.Credential.Card.Number, amount)
	Must(w.t, err)
	return hold
}

func TestAPurchaseOnStripeAndItsLaterHistory(t *testing.T) {
	w := startOnStripe(t)
	card := w.card(example)
	Equal(t, "the billing details", card.Credential.CardholderName+" "+card.Credential.BillingAddress.PostalCode, "Test Cardholder 94111")
	Equal(t, "Stripe's limit", w.stripe.Cards()[0].Limit, 12_50)

	Must(t, w.stripe.Verify(card.Credential.Card.Number))
	Equal(t, "the card after a penny verification", w.card(example).Credential, card.Credential)
	hold := w.authorize(card, 12_50)
	w.Skip(10 * time.Second)
	w.comesTo(12_50)
	w.reports(card, "SUCCEEDED", "SUCCEEDED")

	Must(t, w.stripe.Capture(hold, 11_00, true))
	w.Skip(time.Minute)
	w.comesTo(11_00)
	Must(t, w.stripe.Refund(hold, 4_00))
	w.Restart()
	w.Skip(10 * time.Minute)
	w.comesTo(7_00)
	w.hasBudget(budget - 11_00)
	Equal(t, "the reviews", w.openReviews(), "")
}

func TestAChargeOnAClosedCardReachesTheLedgerAndTheOwner(t *testing.T) {
	w := startOnStripe(t)
	card := w.card(example)
	w.reports(card, "FAILED", "FAILED card_not_charged")
	Equal(t, "active at Stripe", w.stripe.Cards()[0].Active, false)
	Must(t, w.stripe.ForceCapture(card.Credential.Card.Number, 12_50))
	w.Skip(time.Minute)
	w.comesTo(12_50)
	w.hasBudget(budget - 12_50)
	Equal(t, "the review", w.openReviews(), "late_charge")
	Equal(t, "the same facts", State(w.ask(example).Envelope), "REDIRECT_USER payment_in_review")
}

func TestAChargeOnAReplacedCardCountsAndClosesTheNewOne(t *testing.T) {
	w := startOnStripe(t)
	hold := w.authorize(w.card(example), 1_00)
	w.Skip(cardLife)
	w.card(example)
	Must(t, w.stripe.Capture(hold, 12_50, true))
	w.Skip(10 * time.Second)
	w.comesTo(12_50)
	Equal(t, "the replacement is active", w.stripe.Cards()[1].Active, false)
	w.agent.Refused("credential_unavailable", "get_credential", example)
}

func TestARefusedReplacementStillWatchesTheFirstCard(t *testing.T) {
	w := startOnStripe(t)
	first := w.card(example)
	w.Skip(cardLife)
	Eventually(t, "the expired card is cancelled", func() bool { return !w.stripe.Cards()[0].Active })
	w.stripe.Refuse(stripetest.Writes, 1, http.StatusBadRequest, "", "The cardholder is inactive.")
	Contains(t, w.agent.Refused("browser_pay_unavailable", "get_credential", example).Message, "The cardholder is inactive.")
	w.agent.HasMoney(opening, 0)
	Must(t, w.stripe.ForceCapture(first.Credential.Card.Number, 5_00))
	w.Skip(time.Minute)
	w.comesTo(5_00)
}

func TestLostAnswersFromStripeMakeOneCard(t *testing.T) {
	w := startOnStripe(t)
	w.stripe.RateLimit(stripetest.Writes, 1)
	w.stripe.LoseAnswers(stripetest.Writes, 1)
	w.agent.Refused("issuance_incomplete", "get_credential", example)
	w.stripe.ForgetKeys()
	card := w.card(example)
	Equal(t, "Stripe's cards", len(w.stripe.Cards()), 1)

	w.stripe.LoseAnswers(stripetest.AnyRequest, 1000)
	w.agent.Refused("result_reporting_unavailable", "confirm_result", outcome(card, "NOT_SUBMITTED"))
	w.agent.HasMoney(opening-12_50, 12_50)
	w.stripe.Recover()
	w.recovers("confirm_result", outcome(card, "NOT_SUBMITTED"))
	w.agent.HasMoney(opening, 0)
}

func TestAKeyRevokedWhileServingIsLoggedWithoutTheKey(t *testing.T) {
	w := startOnStripe(t)
	w.stripe.Refuse(stripetest.AnyRequest, 1, http.StatusUnauthorized, "", "Expired API Key provided: "+stripetest.LiveKey)
	w.agent.Refused("issuance_incomplete", "get_credential", example)
	Contains(t, w.Log(), "a request to Stripe failed", "Expired API Key provided")
}

func TestTheCardholderFormSaysWhatStripeNeeds(t *testing.T) {
	w := newStripeWorld(t, "EUR", stripetest.Key)
	w.stripe.RequireTerms()
	typed := drive.Fields{"holder": " Test  O’Holder ", "line1": "Teststraße 1", "city": "Berlin", "postal_code": "10115", "country": " de ", "phone": "0049 (0)30 2312-5000", "terms": "on"}
	for want, change := range map[string]drive.Fields{
		"City: this is needed":  {"city": " "},
		"Country: enter":        {"country": "Germany"},
		"State: an address":     {"country": "usa"},
		"Phone: enter it with":  {"phone": "030 23125000"},
		"Phone: this is needed": {"phone": ""},
		"first and last name":   {"holder": "Test"},
		"24 characters":         {"holder": "Test Cardholder With A Long Name"},
		"needs the cardholder":  {"terms": ""},
	} {
		fields := WithPassword(typed)
		maps.Copy(fields, change)
		page := w.owner.Try("/app/cards", "Add the card", fields)
		Contains(t, fmt.Sprint(page.Err()), want)
		Contains(t, page.Body, "Teststraße 1")
	}
	w.stripe.LoseAnswers(stripetest.Writes, 1)
	Contains(t, fmt.Sprint(w.owner.Try("/app/cards", "Add the card", WithPassword(typed)).Err()), "did not answer")
	Equal(t, "the wallet's cards", len(w.walletCards()), 0)

	w.owner.Do("/app/cards", "Add the card", typed)
	Equal(t, "Stripe's cardholders", w.stripe.Holders(), []string{"Test O'Holder"})
	Equal(t, "the country", w.card(with(example, drive.Args{"currency": "EUR"})).Credential.BillingAddress.Country, "DE")
}
