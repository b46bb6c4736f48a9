package wire

import (
	"encoding/json"
	"errors"
	"math"

	"purser/app/flow/checkout"
)

// CheckoutRequest creates a checkout, or replaces all of one.
type CheckoutRequest struct {
	LineItems   []LineRequest  `json:"line_items"`
	Buyer       checkout.Buyer `json:"buyer,omitzero"`
	Context     Context        `json:"context,omitzero"`
	Fulfillment Fulfillment    `json:"fulfillment,omitzero"`
}

// LineRequest has an id only in an update.
type LineRequest struct {
	ID       string `json:"id,omitempty"`
	Item     Ref    `json:"item"`
	Quantity int    `json:"quantity"`
}

// CompleteRequest pays.
type CompleteRequest struct {
	Payment Payment `json:"payment"`
}

// Payment offers instruments.
type Payment struct {
	Instruments []Instrument `json:"instruments"`
}

// Instrument is a way to pay under one of the business's handlers.
type Instrument struct {
	ID         string     `json:"id"`
	HandlerID  string     `json:"handler_id"`
	Type       string     `json:"type"`
	Selected   bool       `json:"selected,omitempty"`
	Credential Credential `json:"credential"`
}

// Credential is a token.
type Credential struct {
	Type  string `json:"type"`
	Token string `json:"token"`
}

// Checkout is a business's account of a checkout.
type Checkout struct {
	UCP         Header         `json:"ucp"`
	ID          string         `json:"id"`
	Status      string         `json:"status"`
	Currency    string         `json:"currency"`
	LineItems   []Line         `json:"line_items"`
	Buyer       checkout.Buyer `json:"buyer,omitzero"`
	Fulfillment Fulfillment    `json:"fulfillment,omitzero"`
	Totals      []Total        `json:"totals"`
	Messages    []Message      `json:"messages,omitempty"`
	Links       []Link         `json:"links"`
	ExpiresAt   string         `json:"expires_at,omitempty"`
	ContinueURL string         `json:"continue_url,omitempty"`
	Order       Confirmation   `json:"order,omitzero"`
}

// Line is one item of a checkout.
type Line struct {
	ID       string  `json:"id"`
	ParentID string  `json:"parent_id,omitempty"`
	Item     Item    `json:"item"`
	Quantity int     `json:"quantity"`
	Totals   []Total `json:"totals"`
}

// Item is a variant at its unit price.
type Item struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Price Amount `json:"price"`
}

// Link is a page of the business's.
type Link struct {
	Type string `json:"type"`
	URL  string `json:"url"`
}

// Confirmation names the order that a checkout became.
type Confirmation struct {
	ID           string `json:"id"`
	PermalinkURL string `json:"permalink_url"`
}

// The types of total that UCP gives a meaning.
const (
	TotalSubtotal      = "subtotal"
	TotalFulfillment   = "fulfillment"
	TotalTax           = "tax"
	TotalFee           = "fee"
	TotalDiscount      = "discount"
	TotalItemsDiscount = "items_discount"
	TotalGrand         = "total"
)

// Total is one row of a bill.
type Total struct {
	Type        string  `json:"type"`
	DisplayText string  `json:"display_text,omitempty"`
	Amount      Amount  `json:"amount"`
	Lines       []Total `json:"lines,omitempty"`
	// Currency is not UCP's. It is read so that a row in another currency is noticed.
	Currency string `json:"currency,omitempty"`
}

// UnmarshalJSON keeps a row with no amount from reading as free.
func (t *Total) UnmarshalJSON(data []byte) error {
	type plain Total
	t.Amount = outOfRange
	return json.Unmarshal(data, (*plain)(t))
}

// Amount is in minor units. One that is missing, or that JSON cannot hold exactly, reads as the largest int64.
type Amount int64

const outOfRange Amount = math.MaxInt64

// UnmarshalJSON accepts any whole number, 1200.0 among them.
func (a *Amount) UnmarshalJSON(data []byte) error {
	number := math.Inf(1)
	switch err := json.Unmarshal(data, &number); {
	case err != nil, number != math.Trunc(number):
		return errors.New("an amount is not a whole number")
	case math.Abs(number) >= 1<<53:
		*a = outOfRange
	default:
		*a = Amount(number)
	}
	return nil
}
