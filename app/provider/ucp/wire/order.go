package wire

import "purser/app/flow/checkout"

// Order is a business's record of a purchase.
type Order struct {
	UCP          Header           `json:"ucp"`
	ID           string           `json:"id"`
	CheckoutID   string           `json:"checkout_id"`
	PermalinkURL string           `json:"permalink_url"`
	Currency     string           `json:"currency"`
	LineItems    []OrderLine      `json:"line_items"`
	Fulfillment  OrderFulfillment `json:"fulfillment"`
	Adjustments  []Adjustment     `json:"adjustments,omitempty"`
	Totals       []Total          `json:"totals"`
}

// OrderLine is one item of an order.
type OrderLine struct {
	ID       string   `json:"id"`
	Item     Item     `json:"item"`
	Quantity Progress `json:"quantity"`
	Totals   []Total  `json:"totals"`
	Status   string   `json:"status"`
}

// Progress counts how much of a line has been delivered.
type Progress struct {
	Total     int `json:"total"`
	Fulfilled int `json:"fulfilled"`
}

// OrderFulfillment is what the buyer has been promised.
type OrderFulfillment struct {
	Expectations []Expectation `json:"expectations,omitempty"`
}

// Expectation is one promised delivery.
type Expectation struct {
	ID          string           `json:"id"`
	LineItems   []LineCount      `json:"line_items"`
	MethodType  string           `json:"method_type"`
	Destination checkout.Address `json:"destination"`
	Description string           `json:"description,omitempty"`
}

// LineCount is some of a line.
type LineCount struct {
	ID       string `json:"id"`
	Quantity int    `json:"quantity"`
}

// The type and status of an adjustment that has sent money back.
const (
	AdjustmentRefund    = "refund"
	AdjustmentCompleted = "completed"
)

// Adjustment is a change after the order was placed. Money that goes back is negative.
type Adjustment struct {
	ID         string  `json:"id"`
	Type       string  `json:"type"`
	Status     string  `json:"status"`
	OccurredAt string  `json:"occurred_at"`
	Totals     []Total `json:"totals,omitempty"`
}
