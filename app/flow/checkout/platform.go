package checkout

import (
	"context"
	"encoding/json"

	"purser/app/base/money"
)

// Platform speaks UCP to merchants. A definite no is an *answer.No; after any
// other error the result is unknown. A call with a key can be repeated, and
// sends the same bytes each time. Everything that comes back is untrusted.
type Platform interface {
	Search(ctx context.Context, merchant Merchant, query Query) (Catalog, error)
	Product(ctx context.Context, merchant Merchant, productID string, currency money.Currency) (json.RawMessage, error)
	Create(ctx context.Context, merchant Merchant, key string, draft Draft) (Session, error)
	Update(ctx context.Context, merchant Merchant, key, sessionID string, draft Draft) (Session, error)
	Get(ctx context.Context, merchant Merchant, sessionID string) (Session, error)
	// Complete places the order, paying with a token bound to the session and the total.
	// It is an *answer.No only if the merchant certainly placed no order.
	Complete(ctx context.Context, merchant Merchant, key string, payment Payment) (Session, error)
	Cancel(ctx context.Context, merchant Merchant, key, sessionID string) (Session, error)
	Order(ctx context.Context, merchant Merchant, orderID string) (Order, error)
}

// Merchant is a business that speaks UCP.
type Merchant struct {
	// ID is its id in the config, or else its host.
	ID   string `json:"id"`
	Name string `json:"name"`
	// URL is the origin that serves its /.well-known/ucp.
	URL string `json:"url"`
	// Configured merchants are trusted. Any other is reached through the guarded client.
	Configured bool `json:"configured"`
}

// SandboxShop is the id of this deployment's own shop.
const SandboxShop = "sandbox-shop"

// Query is a catalog search.
type Query struct {
	Text, Cursor string
	Currency     money.Currency
}

// Catalog is one page of UCP products, as the merchant sent them.
type Catalog struct {
	Products   []json.RawMessage
	NextCursor string
}

// Draft is all that the buyer has said. Each update sends the whole of it.
type Draft struct {
	Currency money.Currency `json:"currency"`
	Items    []Item         `json:"items"`
	Buyer    Buyer          `json:"buyer,omitzero"`
	Address  Address        `json:"address,omitzero"`
	// ShippingOptionID is one of the session's ShippingOptions.
	ShippingOptionID string `json:"shipping_option_id,omitempty"`
	// Echo is the last Session's.
	Echo json.RawMessage `json:"echo,omitempty"`
}

// Item is a variant and how many of it.
type Item struct {
	ID       string `json:"id" doc:"A variant id from the catalog."`
	Quantity int    `json:"quantity" min:"1" max:"1000"`
}

// Buyer is who the order is for.
type Buyer struct {
	FirstName   string `json:"first_name,omitempty"`
	LastName    string `json:"last_name,omitempty"`
	Email       string `json:"email,omitempty"`
	PhoneNumber string `json:"phone_number,omitempty"`
}

// Address is where it goes.
type Address struct {
	StreetAddress   string `json:"street_address"`
	ExtendedAddress string `json:"extended_address,omitempty"`
	Locality        string `json:"address_locality"`
	Region          string `json:"address_region,omitempty"`
	Country         string `json:"address_country" min:"2" max:"2"`
	PostalCode      string `json:"postal_code,omitempty"`
	FirstName       string `json:"first_name,omitempty"`
	LastName        string `json:"last_name,omitempty"`
	PhoneNumber     string `json:"phone_number,omitempty"`
}

// The statuses of a UCP checkout.
const (
	Incomplete         = "incomplete"
	RequiresEscalation = "requires_escalation"
	ReadyForComplete   = "ready_for_complete"
	CompleteInProgress = "complete_in_progress"
	Completed          = "completed"
	Canceled           = "canceled"
)

// Session is a checkout as the merchant last described it.
type Session struct {
	ID string `json:"id"`
	// Status is one of the six above; a Platform refuses any other as nonsense.
	Status string      `json:"status"`
	Total  money.Money `json:"total"`
	// Inconsistent says how the totals fail to add up, if they do.
	Inconsistent string `json:"inconsistent,omitempty"`
	// Parts add up to Total, in the merchant's order. UCP has a platform show them all.
	Parts []Part `json:"parts,omitempty"`
	Lines []Line `json:"lines"`
	// ShipTo is the address that the merchant has selected, on one line.
	ShipTo          string           `json:"ship_to,omitempty"`
	ShippingOptions []ShippingOption `json:"shipping_options,omitempty"`
	// Missing names what the buyer must still give: buyer, shippingAddress, shippingOptionId or items.
	Missing []string `json:"missing,omitempty"`
	Notices []Notice `json:"notices,omitempty"`
	// ContinueURL is set only if it is safe to hand to the owner.
	ContinueURL string `json:"continue_url,omitempty"`
	// HandlerID is the merchant's id for the wallet's payment handler. It is empty if the wallet cannot pay here.
	HandlerID string `json:"handler_id,omitempty"`
	// OrderID is set whenever Status is Completed.
	OrderID string `json:"order_id,omitempty"`
	// Echo is whatever the Platform must send back with the next update.
	Echo json.RawMessage `json:"echo,omitempty"`
	// Snapshot is the merchant's own JSON, without any payment credential.
	Snapshot json.RawMessage `json:"snapshot"`
}

// Part is a subtotal, tax, fee, discount or the like.
type Part struct {
	Label  string `json:"label"`
	Amount int64  `json:"amount"`
}

// Line is one item of a session.
type Line struct {
	ItemID   string `json:"item_id"`
	Title    string `json:"title"`
	Quantity int    `json:"quantity"`
	Total    int64  `json:"total"`
}

// ShippingOption is one way to deliver.
type ShippingOption struct {
	ID       string `json:"id"`
	Title    string `json:"title"`
	Amount   int64  `json:"amount"`
	Selected bool   `json:"selected,omitempty"`
}

// Notice is one of the merchant's messages.
type Notice struct {
	// Type is error, warning or info.
	Type     string `json:"type"`
	Code     string `json:"code,omitempty"`
	Severity string `json:"severity,omitempty"`
	Path     string `json:"path,omitempty"`
	Text     string `json:"text"`
}

// Payment is what completes a session.
type Payment struct {
	SessionID, HandlerID string
	Total                money.Money
	// Reference is the wallet's Operation.
	Reference string
}

// Order is the merchant's record of a purchase.
type Order struct {
	// Refunds are those that the merchant has completed.
	Refunds  []Refund
	Snapshot json.RawMessage
}

// Refund is money that the merchant sent back.
type Refund struct {
	ID     string
	Amount int64
}
