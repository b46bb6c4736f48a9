package issuer_test

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"purser/app/apptest"
	"purser/app/base/answer"
	"purser/app/base/id"
	"purser/app/base/money"
	"purser/app/base/secret"
	"purser/app/base/store"
	"purser/app/provider/issuertest"
	"purser/app/provider/sandbox"
	"purser/app/provider/sandbox/issuer"
)

const usd money.Currency = "USD"

func start(t *testing.T) *issuer.Issuer {
	t.Helper()
	db, err := store.Open(filepath.Join(t.TempDir(), "issuer.db"), apptest.ReadFile(t, "schema.sql"), time.Now)
	apptest.Must(t, err)
	t.Cleanup(func() { apptest.Must(t, db.Close()) })
	return &issuer.Issuer{World: sandbox.World{DB: db, Notify: func(context.Context, string) {}}, Key: secret.Key("issuer")}
}

// till is the sandbox shop's side of the issuer.
type till struct {
	ctx    context.Context
	issuer *issuer.Issuer
}

func (m till) Charge(card issuertest.Card, amount int64) (string, error) {
	return m.issuer.Charge(m.ctx, issuer.Charge{Key: id.New("charge"), Merchant: issuertest.Shop, Amount: usd.Of(amount), Card: card.Card})
}

func (m till) Refund(cardID string, amount int64) error {
	return m.issuer.Refund(m.ctx, id.New("refund"), cardID, amount)
}

func TestSuite(t *testing.T) {
	i := start(t)
	issuertest.Run(t, i, till{t.Context(), i})
}

func TestWhatOnlyTheSandboxEnforces(t *testing.T) {
	i := start(t)
	for code, c := range map[string]struct {
		life   time.Duration
		change func(*issuer.Charge)
	}{
		"wrong_merchant": {time.Hour, func(c *issuer.Charge) { c.Merchant = "other.example" }},
		"wrong_currency": {time.Hour, func(c *issuer.Charge) { c.Amount.Currency = "EUR" }},
		"invalid_card":   {time.Hour, func(c *issuer.Charge) { c.Card.SecurityCode += "0" }},
		"card_expired":   {-time.Second, func(*issuer.Charge) {}},
	} {
		t.Run(code, func(t *testing.T) {
			request := issuertest.Request("", 2500)
			request.ExpiresAt = time.Now().Add(c.life)
			cardID, err := i.Issue(t.Context(), code, request)
			apptest.Must(t, err)
			card, err := i.Reveal(t.Context(), cardID)
			apptest.Must(t, err)
			charge := issuer.Charge{Key: code, Merchant: issuertest.Shop, Amount: usd.Of(2500), Card: card}
			c.change(&charge)
			_, err = i.Charge(t.Context(), charge)
			if no, refused := answer.Refused(err); !refused || no.Code != code {
				t.Fatalf("got %v, want %s", err, code)
			}
		})
	}
}
