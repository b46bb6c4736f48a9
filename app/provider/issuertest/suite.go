package issuertest

import (
	"slices"
	"testing"
	"time"

	"purser/app/base/answer"
	"purser/app/base/id"
	"purser/app/base/money"
	"purser/app/flow/browserpay"
)

// Holder is the cardholder that the suite adds.
var Holder = browserpay.Holder{
	Name:    "Test Cardholder",
	Address: browserpay.Address{Line1: "1 Main Street", City: "San Francisco", State: "CA", PostalCode: "94111", Country: "US"},
	Phone:   "+14155550100",
	Terms:   browserpay.Acceptance{At: time.Now(), IP: "192.0.2.1"},
}

// Request is a card for a number of US cents at Shop.
func Request(holderID string, limit int64) browserpay.CardRequest {
	return browserpay.CardRequest{
		HolderID: holderID, Limit: money.Currency("USD").Of(limit), Merchant: Shop, ExpiresAt: time.Now().Add(10 * time.Minute), Reference: id.New("op"),
	}
}

// suite has the verbs that the cases are written in.
type suite struct {
	t        *testing.T
	issuer   browserpay.Issuer
	merchant Merchant
	network  Network
	holderID string
}

func (s suite) with(t *testing.T) suite {
	s.t = t
	return s
}

func (s suite) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s suite) refused(what string, err error) {
	s.t.Helper()
	if _, refused := answer.Refused(err); !refused {
		s.t.Fatalf("%s: got %v, want a definite no", what, err)
	}
}

func (s suite) addHolder() string {
	s.t.Helper()
	holderID, err := s.issuer.AddHolder(s.t.Context(), id.New("key"), Holder)
	s.must(err)
	return holderID
}

func (s suite) issue(limit int64) Card {
	s.t.Helper()
	cardID, err := s.issuer.Issue(s.t.Context(), id.New("key"), Request(s.holderID, limit))
	s.must(err)
	secrets, err := s.issuer.Reveal(s.t.Context(), cardID)
	s.must(err)
	return Card{cardID, secrets}
}

func (s suite) close(card Card) {
	s.t.Helper()
	s.must(s.issuer.Close(s.t.Context(), card.ID))
}

func (s suite) charge(card Card, amount int64) string {
	s.t.Helper()
	chargeID, err := s.merchant.Charge(card, amount)
	s.must(err)
	return chargeID
}

// pay charges and captures.
func (s suite) pay(card Card, amount int64) string {
	s.t.Helper()
	chargeID := s.charge(card, amount)
	if s.network != nil {
		s.must(s.network.Capture(chargeID, amount, true))
	}
	return chargeID
}

func (s suite) declined(card Card, amount int64) {
	s.t.Helper()
	_, err := s.merchant.Charge(card, amount)
	s.refused("the charge", err)
}

const used, unused = true, false

// expect checks a card's whole record, and returns its refunds.
func (s suite) expect(card Card, used bool, charged int64, refunds ...int64) []browserpay.Refund {
	s.t.Helper()
	got, err := s.issuer.Activity(s.t.Context(), card.ID)
	s.must(err)
	sameRefunds := slices.EqualFunc(got.Refunds, refunds, func(r browserpay.Refund, amount int64) bool { return r.Amount == amount })
	if got.Used != used || got.Charged != charged || !sameRefunds {
		s.t.Fatalf("got %+v, want used %t, charged %d and refunds of %v", got, used, charged, refunds)
	}
	return got.Refunds
}
