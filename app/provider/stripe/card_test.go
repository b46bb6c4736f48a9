package stripe_test

import (
	"testing"
	"time"

	"purser/app/apptest"
	"purser/app/base/answer"
	"purser/app/base/id"
	"purser/app/base/money"
	"purser/app/flow/browserpay"
	"purser/app/provider/issuertest"
	"purser/app/provider/stripe"
	"purser/app/provider/stripe/stripetest"
)

// fixture is an issuer on a fake Stripe that has one cardholder.
type fixture struct {
	*stripe.Issuer
	t    *testing.T
	fake *stripetest.Server
	// request is for 25 dollars.
	request browserpay.CardRequest
}

func start(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{t: t, fake: stripetest.New(t)}
	f.Issuer = stripe.New(configFor(f.fake))
	holderID, err := f.AddHolder(t.Context(), "holder", issuertest.Holder)
	apptest.Must(t, err)
	f.request = issuertest.Request(holderID, 2500)
	return f
}

func (f *fixture) issue() stripetest.Card {
	f.t.Helper()
	_, err := f.Issue(f.t.Context(), id.New("key"), f.request)
	apptest.Must(f.t, err)
	cards := f.fake.Cards()
	return cards[len(cards)-1]
}

func (f *fixture) authorize(card stripetest.Card, amount int64) string {
	f.t.Helper()
	hold, err := f.fake.Authorize(card.Number, amount)
	apptest.Must(f.t, err)
	return hold
}

func (f *fixture) activity(card stripetest.Card) browserpay.Activity {
	f.t.Helper()
	activity, err := f.Activity(f.t.Context(), card.ID)
	apptest.Must(f.t, err)
	return activity
}

func refusal(t *testing.T, err error) answer.No {
	t.Helper()
	no, refused := answer.Refused(err)
	if !refused {
		t.Fatalf("got %v, want a definite no", err)
	}
	return *no
}

func unknown(t *testing.T, err error) {
	t.Helper()
	if _, refused := answer.Refused(err); refused || err == nil {
		t.Fatalf("got %v, want an unknown result", err)
	}
}

func TestASmallHoldCountsAgainstTheLimit(t *testing.T) {
	f := start(t)
	card := f.issue()
	f.authorize(card, 99)
	_, err := f.fake.Authorize(card.Number, 2500)
	apptest.Equal(t, "decline", refusal(t, err).Code, "spending_controls")
	f.authorize(card, 2401)
	apptest.Equal(t, "activity", f.activity(card), browserpay.Activity{Used: true, Charged: 2500})
}

func TestACardPaysOnceWhileItsLimitLags(t *testing.T) {
	f := start(t)
	f.fake.LagLimits()
	card := f.issue()
	apptest.Must(t, f.fake.Verify(card.Number))
	f.authorize(card, 2500)
	_, err := f.fake.Authorize(card.Number, 2500)
	apptest.Equal(t, "decline", refusal(t, err).Code, "card_canceled")
}

func TestAReversedRefundIsChargedAgain(t *testing.T) {
	f := start(t)
	card := f.issue()
	hold := f.authorize(card, 2500)
	apptest.Must(t, f.fake.Capture(hold, 2500, true))
	apptest.Must(t, f.fake.Refund(hold, 1000))
	refunds := f.activity(card).Refunds
	apptest.Equal(t, "refunds", len(refunds), 1)
	apptest.Must(t, f.fake.Refund(hold, -1000))
	apptest.Equal(t, "activity", f.activity(card), browserpay.Activity{Used: true, Charged: 3500, Refunds: refunds})
}

func TestActivityIsReadPastAFullPage(t *testing.T) {
	f := start(t)
	card := f.issue()
	f.authorize(card, 2500)
	for range 210 {
		_, err := f.fake.Authorize(card.Number, 2500)
		refusal(t, err)
		apptest.Must(t, f.fake.ForceCapture(card.Number, 1))
	}
	apptest.Equal(t, "charged", f.activity(card).Charged, 2710)

	f.fake.SetPageSize(1)
	_, err := f.Activity(t.Context(), card.ID)
	unknown(t, err)
	apptest.Contains(t, err.Error(), "longer than 100 pages")
}

func TestStripesUnits(t *testing.T) {
	for _, c := range []struct {
		code                             string
		limit, atStripe, taken, inPurser int64
		refunded                         int64
	}{
		{"eur", 2500, 2500, 2499, 2499, 2499},
		{"jpy", 2500, 2500, 2499, 2499, 2499},
		{"kwd", 2500, 2500, 2490, 2490, 2490},
		{"isk", 2500, 250000, 249950, 2500, 2499},
		{"mga", 250099, 2500, 2499, 249900, 249900},
	} {
		t.Run(c.code, func(t *testing.T) {
			f := start(t)
			f.fake.AllowCurrency(c.code)
			currency, err := money.ParseCurrency(c.code)
			apptest.Must(t, err)
			f.request.Limit = currency.Of(c.limit)
			card := f.issue()
			apptest.Equal(t, "limit", card.Limit, c.atStripe)
			hold := f.authorize(card, c.taken)
			apptest.Equal(t, "held", f.activity(card).Charged, c.inPurser)
			apptest.Must(t, f.fake.Capture(hold, c.taken, true))
			apptest.Must(t, f.fake.Refund(hold, c.taken))
			activity := f.activity(card)
			apptest.Equal(t, "captured and refunded", []int64{activity.Charged, activity.Refunds[0].Amount}, []int64{c.inPurser, c.refunded})
		})
	}
}

func TestRefusedCards(t *testing.T) {
	for code, change := range map[string]func(*browserpay.CardRequest){
		"no_cardholder":         func(r *browserpay.CardRequest) { r.HolderID = "" },
		"resource_missing":      func(r *browserpay.CardRequest) { r.HolderID = "ich_none" },
		"amount_too_small":      func(r *browserpay.CardRequest) { r.Limit.Minor = 0 },
		"life_too_long":         func(r *browserpay.CardRequest) { r.ExpiresAt = time.Now().Add(2 * stripe.MaxCardLife) },
		"invalid_request_error": func(r *browserpay.CardRequest) { r.Limit.Currency = "CHF" },
	} {
		t.Run(code, func(t *testing.T) {
			f := start(t)
			change(&f.request)
			_, err := f.Issue(t.Context(), "card", f.request)
			apptest.Equal(t, "code", refusal(t, err).Code, code)
			apptest.Equal(t, "cards", len(f.fake.Cards()), 0)
		})
	}
}

func TestRefusedHolders(t *testing.T) {
	f := start(t)
	for name, detail := range map[string]string{"Test": "first and last name", "Test Cardholder 2": "no numbers"} {
		_, err := f.AddHolder(t.Context(), name, browserpay.Holder{Name: name, Address: issuertest.Holder.Address})
		apptest.Contains(t, refusal(t, err).Detail, detail)
	}
	apptest.Equal(t, "holders", f.fake.Holders(), []string{issuertest.Holder.Name})
}
