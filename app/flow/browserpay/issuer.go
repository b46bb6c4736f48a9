package browserpay

import (
	"context"
	"time"

	"purser/app/base/money"
)

// Issuer makes single-use cards. A definite no is an *answer.No; after any
// other error the result is unknown. Every call can be repeated.
type Issuer interface {
	// AddHolder registers the person behind a wallet card, once for each key, and returns the issuer's id for them.
	AddHolder(ctx context.Context, key string, holder Holder) (string, error)
	// Issue makes a card, once for each key, and returns the issuer's id for it.
	Issue(ctx context.Context, key string, request CardRequest) (string, error)
	// Reveal returns a card's secrets. They must never be stored or logged.
	Reveal(ctx context.Context, cardID string) (Card, error)
	// Close ends a card. Once it returns, no new charge can succeed.
	Close(ctx context.Context, cardID string) error
	// Activity is the issuer's whole record of a card.
	Activity(ctx context.Context, cardID string) (Activity, error)
}

// Holder is the person whose name is on a card.
type Holder struct {
	Name    string
	Address Address
	// Phone and Terms are needed by some card programs only. Reveal gives back neither.
	Phone string
	Terms Acceptance
}

// Acceptance is when and from where a holder accepted the issuing bank's terms. It is zero if they have not.
type Acceptance struct {
	At time.Time
	IP string
}

// Address is a billing address.
type Address struct {
	Line1      string `json:"line1"`
	City       string `json:"city"`
	State      string `json:"state,omitempty"`
	PostalCode string `json:"postalCode"`
	Country    string `json:"country"`
}

// CardRequest is a card for one purchase.
type CardRequest struct {
	// HolderID is empty for a sandbox wallet's first card.
	HolderID string
	// Limit is the most that its one charge may be.
	Limit money.Money
	// Merchant and ExpiresAt bind only where the issuer can enforce them.
	Merchant  string
	ExpiresAt time.Time
	// Reference is the wallet's Operation.
	Reference string
}

// Card is what goes into a checkout form.
type Card struct {
	Brand, Number, SecurityCode string
	ExpiryMonth, ExpiryYear     int
	// Holder is set where the issuer keeps one.
	Holder Holder
}

// Activity is what has happened on a card, in minor units of its currency.
type Activity struct {
	// Used is set once a purchase has been approved, even if it was later reversed.
	// A merchant's check that the card works is not a purchase.
	Used bool
	// Charged is what is captured or still authorized, before refunds.
	Charged int64
	Refunds []Refund
}

// Refund is money that the merchant sent back.
type Refund struct {
	ID     string
	Amount int64
}
