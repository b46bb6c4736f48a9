package ucp

import (
	"encoding/base64"
	"regexp"
	"strconv"
	"strings"

	"purser/app/base/money"
	"purser/app/base/secret"
	"purser/app/provider/ucp/wire"
)

// The payment handler that takes the wallet's tokens.
const (
	HandlerName    = "dev.purser.wallet"
	HandlerVersion = "2026-08-25"
	// TokenType is the type of its instruments, and of their credentials.
	TokenType = "purser_token"
)

// Handlers is the "payment_handlers" of a merchant that takes the wallet's tokens, under its own id for the handler.
func Handlers(id string) wire.Registry {
	return wire.Registry{HandlerName: {{ID: id, Version: HandlerVersion}}}
}

const tokenPrefix = "purserpay_"

var anyToken = regexp.MustCompile(tokenPrefix + `[\w.-]*`)

// Tokens mints and verifies what the wallet pays with.
type Tokens struct{ Key secret.Key }

// Binding is the one payment that a token is good for.
type Binding struct {
	// MerchantID is the wallet's id for the merchant.
	MerchantID, CheckoutID string
	Total                  money.Money
}

// Mint returns a token that carries the wallet's reference. The same facts give
// the same token, so a retry sends the same bytes and none needs storing.
func (t Tokens) Mint(b Binding, reference string) string {
	mac := t.Key.Sign(b.MerchantID, b.CheckoutID, strconv.FormatInt(b.Total.Minor, 10), string(b.Total.Currency), reference)
	return tokenPrefix + base64.RawURLEncoding.EncodeToString([]byte(reference)) + "." + mac
}

// Verify returns the wallet's reference, if the token was minted for exactly this binding.
func (t Tokens) Verify(token string, b Binding) (reference string, ok bool) {
	encoded, _, _ := strings.Cut(strings.TrimPrefix(token, tokenPrefix), ".")
	decoded, err := base64.RawURLEncoding.DecodeString(encoded)
	// Anyone could sign with an empty key.
	if err != nil || len(t.Key) == 0 || !secret.Equal(token, t.Mint(b, string(decoded))) {
		return "", false
	}
	return string(decoded), true
}
