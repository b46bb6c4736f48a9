// Package issuer is the sandbox card issuer. Its cards work only at the sandbox
// shop's till, where it enforces amount, merchant, expiry and single use.
package issuer

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"purser/app/base/answer"
	"purser/app/base/id"
	"purser/app/base/money"
	"purser/app/base/pan"
	"purser/app/base/secret"
	"purser/app/base/store"
	"purser/app/flow/browserpay"
	"purser/app/provider/sandbox"
)

// Issuer implements browserpay.Issuer.
type Issuer struct {
	sandbox.World
	// Key derives each card's number, so that none is stored.
	Key secret.Key
}

// record is the issuer's row for a card.
type record struct {
	ID        string
	Limit     money.Money
	Merchant  string
	ExpiresAt time.Time
	Reference string
	Closed    bool
	// ChargeKey is the merchant's key for the card's one charge.
	ChargeKey string
	Activity  browserpay.Activity
}

var errNoCard = &answer.No{Code: "invalid_card", Detail: "The card number, expiry date or security code is wrong."}

func load(tx *store.Tx, column string, value any) (record, error) {
	var r record
	err := tx.Row(`SELECT record FROM sandbox_cards WHERE `+column+` = ?`, value).Scan(store.JSON(&r))
	return r, store.Missing(err, errNoCard)
}

func (r record) save(tx *store.Tx) error {
	return tx.Exec(`UPDATE sandbox_cards SET record = ? WHERE id = ?`, store.JSON(r), r.ID)
}

// AddHolder has nothing to register.
func (i *Issuer) AddHolder(_ context.Context, key string, _ browserpay.Holder) (string, error) {
	return "holder_" + key, nil
}

// Issue makes a card, once for each key.
func (i *Issuer) Issue(ctx context.Context, key string, request browserpay.CardRequest) (string, error) {
	var cardID string
	err := i.Commit(ctx, func(tx *store.Tx) error {
		for {
			err := tx.Row(`SELECT id FROM sandbox_cards WHERE key = ?`, key).Scan(&cardID)
			if !errors.Is(err, store.ErrNoRows) {
				return err
			}
			// If another card has this number, nothing is inserted and another is drawn.
			r := record{ID: id.New("card"), Limit: request.Limit, Merchant: request.Merchant, ExpiresAt: request.ExpiresAt, Reference: request.Reference}
			err = tx.Exec(`INSERT INTO sandbox_cards (id, key, number_mac, record) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING`,
				r.ID, key, i.Key.Sign("number", i.card(r).Number), store.JSON(r))
			if err != nil {
				return err
			}
		}
	})
	return cardID, err
}

// card derives a Luhn-valid number under 400000, a prefix that processors keep for tests.
func (i *Issuer) card(r record) browserpay.Card {
	digest := sha256.Sum256(i.Key.Derive(r.ID))
	digits := fmt.Sprintf("400000%09d", binary.BigEndian.Uint64(digest[:8])%1e9)
	return browserpay.Card{
		Brand: "VISA", Number: digits + string(pan.CheckDigit(digits)), SecurityCode: fmt.Sprintf("%03d", binary.BigEndian.Uint64(digest[8:])%1000),
		ExpiryMonth: int(r.ExpiresAt.Month()), ExpiryYear: r.ExpiresAt.Year() + 3,
	}
}

func (i *Issuer) read(ctx context.Context, cardID string) (record, error) {
	return store.Get(ctx, i.DB, func(tx *store.Tx) (record, error) { return load(tx, "id", cardID) })
}

// Reveal returns a card's secrets.
func (i *Issuer) Reveal(ctx context.Context, cardID string) (browserpay.Card, error) {
	r, err := i.read(ctx, cardID)
	if err != nil {
		return browserpay.Card{}, err
	}
	return i.card(r), nil
}

// Close ends a card.
func (i *Issuer) Close(ctx context.Context, cardID string) error {
	return i.Write(ctx, func(tx *store.Tx) error {
		r, err := load(tx, "id", cardID)
		if err != nil {
			return err
		}
		r.Closed = true
		return r.save(tx)
	})
}

// Activity is the card's record.
func (i *Issuer) Activity(ctx context.Context, cardID string) (browserpay.Activity, error) {
	r, err := i.read(ctx, cardID)
	return r.Activity, err
}
