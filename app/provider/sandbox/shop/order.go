package shop

import (
	"context"
	"fmt"
	"slices"
	"time"

	"purser/app/base/answer"
	"purser/app/base/money"
	"purser/app/base/secret"
	"purser/app/base/store"
)

// maxPartialRefunds bounds how far a visitor can make one order grow.
const maxPartialRefunds = 20

// order is a cart that has been paid for.
type order struct {
	ID   string
	Cart cart
	Paid money.Money
	// CardID is set if a card paid, and Reference if the wallet's token did.
	CardID, Reference string
	Refunds           []refund
}

type refund struct {
	ID     string
	Amount money.Money
	At     time.Time
}

func orderPath(id string) string { return "/shop/orders/" + id }

// place turns the cart into the order o, which says how it was paid.
func (c *cart) place(tx *store.Tx, o order) error {
	c.OrderID, c.Paying = secret.New("order"), false
	if err := c.save(tx); err != nil {
		return err
	}
	o.ID, o.Cart, o.Paid = c.OrderID, *c, c.Bill().Total
	return o.save(tx)
}

// Left is what has not been refunded.
func (o order) Left() money.Money {
	left := o.Paid
	for _, r := range o.Refunds {
		left.Minor -= r.Amount.Minor
	}
	return left
}

// addRefund notes a refund, once for each id.
func (o *order) addRefund(r refund) error {
	known := slices.IndexFunc(o.Refunds, func(earlier refund) bool { return earlier.ID == r.ID })
	switch left := o.Left(); {
	case known >= 0 && o.Refunds[known].Amount == r.Amount:
		return nil
	case known >= 0:
		return &answer.No{Code: "refund_conflict", Detail: "That refund has already been made, for another amount."}
	case r.Amount.Currency != left.Currency:
		return &answer.No{Code: "wrong_currency", Detail: fmt.Sprintf("This order was paid in %s.", left.Currency)}
	case r.Amount.Minor <= 0 || r.Amount.Minor > left.Minor:
		return &answer.No{Code: "refund_exceeds_charge", Detail: fmt.Sprintf("A refund must be more than nothing, and at most the %s that is left.", left)}
	}
	o.Refunds = append(o.Refunds, r)
	return nil
}

func saveRefund(tx *store.Tx, o order, key string, amount money.Money) error {
	if err := o.addRefund(refund{key, amount, tx.Now}); err != nil {
		return err
	}
	return o.save(tx)
}

// Refund gives back money that the wallet's token paid, once for each key.
// The key is the id of the order's new adjustment. A no is an *answer.No.
func (s *Shop) Refund(ctx context.Context, key, orderID string, amount money.Money) error {
	return s.World.Commit(ctx, func(tx *store.Tx) error {
		o, err := loadOrder(tx, orderID)
		if err != nil {
			return err
		}
		if o.CardID != "" {
			return &answer.No{Code: "paid_by_card", Detail: "This order was paid by card. Ask for a refund on its page."}
		}
		return saveRefund(tx, o, key, amount)
	})
}

// volunteerRefund is a refund that the shop starts. seen is how many refunds
// the visitor's page showed, which makes a double submit one refund.
func (s *Shop) volunteerRefund(ctx context.Context, orderID string, seen int, amount money.Money) error {
	ctx = context.WithoutCancel(ctx)
	s.till.Lock()
	defer s.till.Unlock()
	o, err := s.readOrder(ctx, orderID)
	if err != nil {
		return err
	}
	if len(o.Refunds) >= maxPartialRefunds && amount != o.Left() {
		return &answer.No{Code: "too_many_refunds", Detail: "This order has had many refunds. Only all that is left can be refunded now."}
	}
	key := fmt.Sprintf("%s_refund_%d", o.ID, seen+1)
	if err := o.addRefund(refund{ID: key, Amount: amount}); err != nil {
		return err
	}
	if o.CardID != "" {
		if err := s.Issuer.Refund(ctx, key, o.CardID, amount.Minor); err != nil {
			return err
		}
	}
	err = s.World.Write(ctx, func(tx *store.Tx) error {
		// The wallet may have had a refund of its own since the read above.
		current, err := loadOrder(tx, orderID)
		if err != nil {
			return err
		}
		return saveRefund(tx, current, key, amount)
	})
	if err == nil && o.CardID == "" {
		s.World.Notify(ctx, o.Reference)
	}
	return err
}

func (s *Shop) readOrder(ctx context.Context, id string) (order, error) {
	return store.Get(ctx, s.World.DB, func(tx *store.Tx) (order, error) { return loadOrder(tx, id) })
}

func (s *Shop) readCart(ctx context.Context, id string) (cart, error) {
	return store.Get(ctx, s.World.DB, func(tx *store.Tx) (cart, error) { return loadCart(tx, id) })
}
