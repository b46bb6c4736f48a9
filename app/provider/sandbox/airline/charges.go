package airline

import (
	"context"
	"errors"
	"time"

	"purser/app/base/answer"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/flow/travel"
)

// The rail's codes for requests that a correct wallet never sends.
const (
	wrongAmount   = "wrong_amount"
	alreadyPaid   = "already_paid"
	notRefundable = "not_refundable"
)

var (
	errAnswerLost = errors.New("the sandbox airline did not answer about the charge")
	// errKeyReused is not a definite no, since money may have moved under the key.
	errKeyReused = errors.New("the key was first sent with another request")
)

// charge is a row of sandbox_charges. A refused one is kept too, so that its answer never changes.
type charge struct {
	HoldKey string      `json:"holdKey"`
	Amount  money.Money `json:"amount"`
	Refusal *answer.No  `json:"refusal,omitempty"`
	// Silent is set when every answer about the charge gets lost.
	Silent bool `json:"silent,omitempty"`
	// Refunds are by their keys.
	Refunds map[string]money.Money `json:"refunds"`
}

func loadCharge(tx *store.Tx, key string) (c charge, found bool, err error) {
	err = tx.Row(`SELECT record FROM sandbox_charges WHERE key = ?`, key).Scan(store.JSON(&c))
	return c, err == nil, store.Missing(err, nil)
}

func (c charge) save(tx *store.Tx, key string) error {
	return tx.Exec(`INSERT INTO sandbox_charges (key, record) VALUES (?, ?)
		ON CONFLICT (key) DO UPDATE SET record = excluded.record`, key, store.JSON(c))
}

// outcome is what the caller hears about the charge.
func (c charge) outcome() error {
	switch {
	case c.Refusal != nil:
		return c.Refusal
	case c.Silent:
		return errAnswerLost
	default:
		return nil
	}
}

// kept is what was taken and not given back.
func (c charge) kept() money.Money {
	if c.Refusal != nil {
		return c.Amount.Currency.Of(0)
	}
	kept := c.Amount
	for _, refund := range c.Refunds {
		kept.Minor -= refund.Minor
	}
	return kept
}

// Charge implements travel.Rail.
func (a Airline) Charge(ctx context.Context, key, holdKey string, amount money.Money) error {
	var c charge
	err := a.Commit(ctx, func(tx *store.Tx) (err error) {
		var found bool
		if c, found, err = loadCharge(tx, key); err != nil || found {
			return err
		}
		h, err := loadHold(tx, holdKey)
		if err != nil {
			return err
		}
		c = charge{
			HoldKey: holdKey, Amount: amount, Refusal: h.refusePayment(amount, tx.Now),
			Silent: h.Scenario == paymentUnknown, Refunds: map[string]money.Money{},
		}
		if c.Refusal == nil {
			h.ChargeKey = key
			if err := h.save(tx, holdKey); err != nil {
				return err
			}
		}
		return c.save(tx, key)
	})
	if err != nil {
		return err
	}
	if c.HoldKey != holdKey || c.Amount != amount {
		return errKeyReused
	}
	return c.outcome()
}

// refusePayment says why the hold cannot be paid for with amount, or returns nil.
func (h hold) refusePayment(amount money.Money, now time.Time) *answer.No {
	switch {
	case h.ChargeKey != "":
		return &answer.No{Code: alreadyPaid, Detail: "Another charge has paid for the hold."}
	case h.Released || !now.Before(h.ExpiresAt):
		return &answer.No{Code: travel.HoldExpired, Detail: "The seats are not held."}
	case amount != h.Price:
		return &answer.No{Code: wrongAmount, Detail: "The hold costs " + h.Price.String() + "."}
	case h.Scenario == paymentDeclined:
		return &answer.No{Code: travel.PaymentDeclined, Detail: "The payment was declined."}
	default:
		return nil
	}
}

// FindCharge implements travel.Rail.
func (a Airline) FindCharge(ctx context.Context, key string) (charged bool, err error) {
	err = a.DB.Read(ctx, func(tx *store.Tx) error {
		c, found, err := loadCharge(tx, key)
		if err != nil {
			return err
		}
		charged = found
		return c.outcome()
	})
	return charged && err == nil, err
}

// Refund implements travel.Rail.
func (a Airline) Refund(ctx context.Context, key, chargeKey string, amount money.Money) error {
	return a.Commit(ctx, func(tx *store.Tx) error {
		c, _, err := loadCharge(tx, chargeKey)
		earlier, repeated := c.Refunds[key]
		switch kept := c.kept(); {
		case err != nil:
			return err
		case repeated && earlier == amount:
			return nil
		case repeated:
			return errKeyReused
		case amount.Currency != kept.Currency || amount.Minor <= 0 || amount.Minor > kept.Minor:
			return &answer.No{Code: notRefundable, Detail: "The charge has no such amount left to refund."}
		}
		c.Refunds[key] = amount
		return c.save(tx, chargeKey)
	})
}
