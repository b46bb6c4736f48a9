package issuer

import (
	"context"
	"slices"

	"purser/app/base/answer"
	"purser/app/base/money"
	"purser/app/base/pan"
	"purser/app/base/secret"
	"purser/app/base/store"
	"purser/app/flow/browserpay"
)

// Charge is a merchant's request to be paid.
type Charge struct {
	// Key is the merchant's own. Repeating it charges nothing more.
	Key      string
	Merchant string
	Amount   money.Money
	// Card needs its number, security code and expiry.
	Card browserpay.Card
}

// Charge is the merchant's side of the issuer. It returns the card's id, for
// refunds, or an *answer.No whose Detail a shopper can read.
func (i *Issuer) Charge(ctx context.Context, charge Charge) (string, error) {
	var cardID string
	err := i.Write(ctx, func(tx *store.Tx) error {
		r, err := load(tx, "number_mac", i.Key.Sign("number", pan.Digits(charge.Card.Number)))
		if err != nil {
			return err
		}
		cardID = r.ID
		switch card := i.card(r); {
		case !secret.Equal(charge.Card.SecurityCode, card.SecurityCode), charge.Card.ExpiryMonth != card.ExpiryMonth, charge.Card.ExpiryYear != card.ExpiryYear:
			return errNoCard
		case r.Activity.Used && r.ChargeKey == charge.Key && r.Activity.Charged == charge.Amount.Minor:
			return nil
		case r.Activity.Used:
			return &answer.No{Code: "card_already_used", Detail: "This single-use card has already been used."}
		case !tx.Now.Before(r.ExpiresAt):
			return &answer.No{Code: "card_expired", Detail: "This card has expired."}
		case r.Closed:
			return &answer.No{Code: "card_closed", Detail: "This card has been closed."}
		case charge.Merchant != r.Merchant:
			return &answer.No{Code: "wrong_merchant", Detail: "This card was issued for another merchant."}
		case charge.Amount.Currency != r.Limit.Currency:
			return &answer.No{Code: "wrong_currency", Detail: "This card was issued in another currency."}
		case charge.Amount.Minor <= 0 || charge.Amount.Minor > r.Limit.Minor:
			return &answer.No{Code: "over_limit", Detail: "The amount is more than this card allows."}
		}
		r.ChargeKey, r.Activity = charge.Key, browserpay.Activity{Used: true, Charged: charge.Amount.Minor}
		return r.save(tx)
	})
	return cardID, err
}

// Refund sends money back to a charged card, once for each key.
func (i *Issuer) Refund(ctx context.Context, key, cardID string, amount int64) error {
	var r record
	err := i.Write(ctx, func(tx *store.Tx) (err error) {
		if r, err = load(tx, "id", cardID); err != nil {
			return err
		}
		if slices.ContainsFunc(r.Activity.Refunds, func(refund browserpay.Refund) bool { return refund.ID == key }) {
			return nil
		}
		left := r.Activity.Charged
		for _, refund := range r.Activity.Refunds {
			left -= refund.Amount
		}
		if amount <= 0 || amount > left {
			return &answer.No{Code: "refund_exceeds_charge", Detail: "That is more than is left of the charge."}
		}
		r.Activity.Refunds = append(r.Activity.Refunds, browserpay.Refund{ID: key, Amount: amount})
		return r.save(tx)
	})
	if err == nil {
		i.Notify(ctx, r.Reference)
	}
	return err
}
