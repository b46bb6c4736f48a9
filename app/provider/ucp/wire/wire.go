// Package wire is the part of UCP's messages that the wallet and the sandbox
// shop use. One set of types serves both releases.
package wire

import (
	"encoding/json"
	"net/http"
	"strings"
)

// The releases of UCP that are spoken.
const (
	Current  = "2026-08-25"
	Previous = "2026-04-08"
)

// Versions lists the releases, newest first.
var Versions = []string{Current, Previous}

// Operation is one call, as both transports name it.
type Operation struct {
	// Name is its MCP tool, and Argument the argument that carries its body, if it has one.
	Name, Argument string
	// Method and Path are under the REST endpoint.
	Method, Path string
	Capability   string
	// Keyed operations change something, and carry an idempotency key.
	Keyed bool
}

// The operations.
var (
	SearchCatalog    = Operation{"search_catalog", "catalog", http.MethodPost, "/catalog/search", CapabilitySearch, false}
	LookupCatalog    = Operation{"lookup_catalog", "catalog", http.MethodPost, "/catalog/lookup", CapabilityLookup, false}
	GetProduct       = Operation{"get_product", "catalog", http.MethodPost, "/catalog/product", CapabilityLookup, false}
	CreateCheckout   = Operation{"create_checkout", "checkout", http.MethodPost, "/checkout-sessions", CapabilityCheckout, true}
	GetCheckout      = Operation{"get_checkout", "", http.MethodGet, "/checkout-sessions/{id}", CapabilityCheckout, false}
	UpdateCheckout   = Operation{"update_checkout", "checkout", http.MethodPut, "/checkout-sessions/{id}", CapabilityCheckout, true}
	CompleteCheckout = Operation{"complete_checkout", "checkout", http.MethodPost, "/checkout-sessions/{id}/complete", CapabilityCheckout, true}
	CancelCheckout   = Operation{"cancel_checkout", "", http.MethodPost, "/checkout-sessions/{id}/cancel", CapabilityCheckout, true}
	GetOrder         = Operation{"get_order", "", http.MethodGet, "/orders/{id}", CapabilityOrder, false}
)

// TakesID reports whether the operation is about one checkout or order.
func (o Operation) TakesID() bool { return strings.Contains(o.Path, "{id}") }

// Arguments are those of any MCP tool.
type Arguments struct {
	Meta     Meta            `json:"meta"`
	ID       string          `json:"id,omitempty"`
	Checkout json.RawMessage `json:"checkout,omitempty"`
	Catalog  json.RawMessage `json:"catalog,omitempty"`
}

// Body is the argument that carries the operation's body.
func (a *Arguments) Body(o Operation) *json.RawMessage {
	if o.Argument == "catalog" {
		return &a.Catalog
	}
	return &a.Checkout
}

// Meta is what REST carries in headers.
type Meta struct {
	Agent          Agent  `json:"ucp-agent"`
	IdempotencyKey string `json:"idempotency-key,omitempty"`
}

// Agent names the platform.
type Agent struct {
	Profile string `json:"profile"`
}

// Message is an error, a warning or a piece of information.
type Message struct {
	Type     string `json:"type"`
	Code     string `json:"code,omitempty"`
	Severity string `json:"severity,omitempty"`
	Path     string `json:"path,omitempty"`
	Content  string `json:"content"`
}

// A message's type and severity. Error is also the status of a Failure.
const (
	Error         = "error"
	Recoverable   = "recoverable"
	Unrecoverable = "unrecoverable"
)

// Failure is a business's answer when it has no resource to show. It arrives as a success of the transport.
type Failure struct {
	UCP      Header    `json:"ucp"`
	Messages []Message `json:"messages"`
}

// Problem is the body of an HTTP error, or the data of a JSON-RPC one.
type Problem struct {
	Code    string `json:"code"`
	Content string `json:"content"`
}

// Context is what a platform knows of the buyer's situation.
type Context struct {
	Currency string `json:"currency,omitempty"`
	Country  string `json:"address_country,omitempty"`
}
