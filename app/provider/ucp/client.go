package ucp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"purser/app/base/answer"
	"purser/app/base/money"
	"purser/app/flow/checkout"
	"purser/app/provider/ucp/wire"
)

const pageSize = 10

// Config is what a Client works with.
type Config struct {
	// Trusted reaches a configured merchant's own origin, and Guarded everything
	// else. Both come from package guarded, which bounds answers and stops redirects.
	Trusted, Guarded *http.Client
	// ProfileURL is where merchants can fetch what ProfileHandler serves.
	ProfileURL string
	// Tokens is nil if the wallet can pay nowhere.
	Tokens *Tokens
	Now    func() time.Time
}

// Client speaks UCP to merchants. It is safe for concurrent use.
type Client struct {
	config Config

	mu    sync.Mutex
	known map[checkout.Merchant]business
}

var _ checkout.Platform = (*Client)(nil)

// NewClient returns a client that has discovered nobody yet.
func NewClient(config Config) *Client {
	if config.Now == nil {
		config.Now = time.Now
	}
	return &Client{config: config, known: map[checkout.Merchant]business{}}
}

// Search returns one page of products. With no text it browses.
func (c *Client) Search(ctx context.Context, merchant checkout.Merchant, query checkout.Query) (checkout.Catalog, error) {
	request := wire.SearchRequest{Query: query.Text, Context: wire.Context{Currency: string(query.Currency)}, Pagination: wire.PageRequest{Cursor: query.Cursor, Limit: pageSize}}
	if query.Text == "" {
		// UCP wants a query or a filter, and every product passes this one.
		request.Filters = &wire.Filters{Price: wire.PriceFilter{Min: new(int64)}}
	}
	var page wire.Products[json.RawMessage]
	if _, err := c.do(ctx, merchant, call{Operation: wire.SearchCatalog, body: request}, &page); err != nil {
		return checkout.Catalog{}, err
	}
	if page.Products == nil {
		return checkout.Catalog{}, nonsense("it has no products")
	}
	catalog := checkout.Catalog{Products: []json.RawMessage{}}
	for _, raw := range page.Products[:min(len(page.Products), maxProducts)] {
		product, err := scrub(merchant, raw, maxListedProductBytes)
		if err != nil {
			return checkout.Catalog{}, err
		}
		catalog.Products = append(catalog.Products, product)
	}
	if page.Pagination != nil && page.Pagination.HasNextPage && isID(page.Pagination.Cursor) {
		catalog.NextCursor = page.Pagination.Cursor
	}
	return catalog, nil
}

// Product returns one product, by its id or a variant's.
func (c *Client) Product(ctx context.Context, merchant checkout.Merchant, productID string, currency money.Currency) (json.RawMessage, error) {
	var detail wire.ProductDetail[json.RawMessage]
	request := wire.ProductRequest{ID: productID, Context: wire.Context{Currency: string(currency)}}
	if _, err := c.do(ctx, merchant, call{Operation: wire.GetProduct, body: request}, &detail); err != nil {
		return nil, err
	}
	return scrub(merchant, detail.Product, maxSnapshotBytes)
}

// Create opens a checkout.
func (c *Client) Create(ctx context.Context, merchant checkout.Merchant, key string, draft checkout.Draft) (checkout.Session, error) {
	return c.sendDraft(ctx, merchant, call{Operation: wire.CreateCheckout, key: key}, draft)
}

// Update replaces a checkout with the draft.
func (c *Client) Update(ctx context.Context, merchant checkout.Merchant, key, sessionID string, draft checkout.Draft) (checkout.Session, error) {
	return c.sendDraft(ctx, merchant, call{Operation: wire.UpdateCheckout, key: key, id: sessionID}, draft)
}

func (c *Client) sendDraft(ctx context.Context, merchant checkout.Merchant, call call, draft checkout.Draft) (checkout.Session, error) {
	b, err := c.discover(ctx, merchant)
	if err != nil {
		return checkout.Session{}, err
	}
	if call.body, err = checkoutRequest(draft, call.TakesID(), b.offers(wire.CapabilityFulfillment)); err != nil {
		return checkout.Session{}, err
	}
	return c.session(ctx, merchant, call)
}

// Get reads a checkout. A no here says nothing of whether it was completed: merchants forget old checkouts.
func (c *Client) Get(ctx context.Context, merchant checkout.Merchant, sessionID string) (checkout.Session, error) {
	return c.session(ctx, merchant, call{Operation: wire.GetCheckout, id: sessionID})
}

// Cancel asks the merchant to end a checkout. Only the status Canceled says that it has.
func (c *Client) Cancel(ctx context.Context, merchant checkout.Merchant, key, sessionID string) (checkout.Session, error) {
	return c.session(ctx, merchant, call{Operation: wire.CancelCheckout, key: key, id: sessionID})
}

// declines are UCP's codes for a purchase that was weighed and turned down.
var declines = []string{"payment_failed", "out_of_stock", "item_unavailable", "address_undeliverable", "eligibility_invalid"}

// Complete pays. A merchant that declines usually answers with the checkout, still open, and an error among its notices.
func (c *Client) Complete(ctx context.Context, merchant checkout.Merchant, key string, payment checkout.Payment) (checkout.Session, error) {
	if c.config.Tokens == nil || payment.HandlerID == "" {
		return checkout.Session{}, errors.New("the wallet has no way to pay this merchant")
	}
	token := c.config.Tokens.Mint(Binding{merchant.ID, payment.SessionID, payment.Total}, payment.Reference)
	request := wire.CompleteRequest{Payment: wire.Payment{Instruments: []wire.Instrument{
		{ID: "wallet", HandlerID: payment.HandlerID, Type: TokenType, Selected: true, Credential: wire.Credential{Type: TokenType, Token: token}},
	}}}
	session, err := c.session(ctx, merchant, call{Operation: wire.CompleteCheckout, key: key, id: payment.SessionID, body: request})
	// Any other no is about this attempt alone, and an earlier one may have placed the order.
	if no, refused := answer.Refused(err); refused && !slices.Contains(declines, no.Code) {
		return checkout.Session{}, fmt.Errorf("the completion was turned away, which says nothing of an earlier attempt: %s: %s", no.Code, no.Detail)
	}
	if err == nil && session.Total.Currency != payment.Total.Currency {
		session.Inconsistent = cmp.Or(session.Inconsistent, fmt.Sprintf("the total is in %s, and the payment in %s", session.Total.Currency, payment.Total.Currency))
	}
	return session, err
}

// Order reads an order, and the refunds that the merchant has completed on it.
func (c *Client) Order(ctx context.Context, merchant checkout.Merchant, orderID string) (checkout.Order, error) {
	var sent struct {
		ID          string            `json:"id"`
		Currency    string            `json:"currency"`
		Adjustments []wire.Adjustment `json:"adjustments"`
	}
	raw, err := c.do(ctx, merchant, call{Operation: wire.GetOrder, id: orderID}, &sent)
	if err != nil {
		return checkout.Order{}, err
	}
	if sent.ID != orderID {
		return checkout.Order{}, nonsense("it is about another order")
	}
	var order checkout.Order
	if order.Refunds, err = refunds(sent.Adjustments, sent.Currency); err != nil {
		return checkout.Order{}, err
	}
	order.Snapshot, err = scrub(merchant, raw, maxSnapshotBytes)
	return order, err
}
