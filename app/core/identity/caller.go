// Package identity says who an agent is and what it may ask for: scopes,
// connections, and the caller that a credential stands for.
package identity

import (
	"purser/app/base/fault"
	"purser/app/core/page"
)

// Refusals that come from who is calling.
const (
	InsufficientScope fault.Code = "insufficient_scope"
	WalletNotBound    fault.Code = "wallet_not_bound"
)

// Caller is what a credential stands for. It is the only source of a wallet id.
type Caller struct {
	ConnectionID string
	WalletID     string
	ClientID     string
	Scopes       Scopes
	Bound        bool
}

// ScopeError names all the scopes that a refused call needs.
type ScopeError struct{ Needed Scopes }

func (e ScopeError) Error() string { return e.Unwrap().Error() }

func (e ScopeError) Unwrap() error {
	return fault.New(InsufficientScope, "This call needs the scopes: %s. Authorize again asking for them, or ask the owner to add them to this connection.", e.Needed)
}

// Require refuses a caller that lacks any of the needed scopes.
func (c Caller) Require(needed Scopes) error {
	if !c.Scopes.Has(needed) {
		return ScopeError{needed}
	}
	return nil
}

// RequireWallet refuses a caller that may only search.
func (c Caller) RequireWallet() error {
	if !c.Bound {
		return NotBound(c.ConnectionID)
	}
	return nil
}

// NotBound is the refusal for a connection that may only search.
func NotBound(connectionID string) *fault.Error {
	return fault.New(WalletNotBound, "The owner has allowed searching only. Give them the link to connect the wallet, then try again.").
		WithLink(page.Bind(connectionID))
}
