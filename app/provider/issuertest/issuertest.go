// Package issuertest is the test suite that every browserpay.Issuer must pass.
package issuertest

import (
	"slices"
	"testing"

	"purser/app/flow/browserpay"
)

// Shop is the merchant that the suite's cards are made for. All amounts are in US cents.
const Shop = "shop.example"

// Card is an issued card, with its secrets.
type Card struct {
	ID string
	browserpay.Card
}

// Merchant is the other side of an issuer's cards.
type Merchant interface {
	// Charge asks for an amount, and returns an id for the charge. A decline is an *answer.No.
	Charge(card Card, amount int64) (string, error)
	// Refund sends back some of a charge that has been captured.
	Refund(chargeID string, amount int64) error
}

// Network is a Merchant whose charges are holds until they are captured, as on
// a card network. With any other Merchant, a charge is captured at once.
type Network interface {
	Merchant
	// Capture takes an amount. Unless it is final, more can follow.
	Capture(chargeID string, amount int64, final bool) error
	Reverse(chargeID string, amount int64) error
	Expire(chargeID string) error
	ForceCapture(card Card, amount int64) error
}

// Run tests an issuer. It may already have cards and holders.
func Run(t *testing.T, issuer browserpay.Issuer, merchant Merchant) {
	s := suite{issuer: issuer, merchant: merchant}
	s.network, _ = merchant.(Network)
	s.holderID = s.with(t).addHolder()
	cases := cardCases
	if s.network != nil {
		cases = slices.Concat(cardCases, networkCases)
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.run(s.with(t)) })
	}
}

type testCase struct {
	name string
	run  func(suite)
}
