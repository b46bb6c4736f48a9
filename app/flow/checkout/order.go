package checkout

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"purser/app/base/store"
	"purser/app/core/operation"
	"purser/app/core/spend"
)

// concluded acts on a session that the merchant has completed or cancelled.
func (f *Flow) concluded(tx *store.Tx, op *operation.Operation, c *state, session Session) (call, error) {
	c.hear(op, session)
	if session.Status == Canceled {
		return nil, cmp.Or(notCharged(tx, op), f.abandon(tx, op, c, errCancelled))
	}
	payment, err := spend.PaymentOf(tx, op)
	if err != nil {
		return nil, err
	}
	op.Resources.UCPOrderID, op.HeldMoney, c.Task, c.Since = session.OrderID, true, watching, tx.Now
	switch {
	case payment == nil:
	case !c.HandedOff:
		err = f.capture(tx, op, payment, session)
	case payment.Open():
		_, err = f.Spend.OpenReview(tx, op, payment, "payer_unknown",
			"The order was finished on the merchant's page, which may have used the wallet's payment or another. Its receipt should say which.",
			merchantCalls("order", session.OrderID))
	}
	if op.Final() {
		amend(op, "The merchant has since placed the order. "+payment.Explain())
	}
	return f.watch(op, c), err
}

// capture takes no more than the token allowed, whatever total the merchant now names.
func (f *Flow) capture(tx *store.Tx, op *operation.Operation, payment *spend.Payment, session Session) error {
	total := session.Total
	if session.Inconsistent == "" && total.Currency == payment.Amount.Currency && total.Minor <= payment.Amount.Minor {
		return cmp.Or(payment.Reconcile(tx, total.Minor), spend.CloseReview(tx, op))
	}
	if err := payment.Reconcile(tx, payment.Amount.Minor); err != nil {
		return err
	}
	_, err := f.Spend.OpenReview(tx, op, payment, "total_disputed",
		fmt.Sprintf("The merchant placed the order, but its totals no longer match the %s that was confirmed. The wallet paid only that.", payment.Amount),
		merchantCalls("order", session.OrderID))
	return err
}

// watch reads the merchant's order: first to finish the checkout with it, and from then on for refunds.
func (f *Flow) watch(op *operation.Operation, c *state) call {
	return func(ctx context.Context) step {
		order, failure := f.Platform.Order(ctx, f.seller(c), op.Resources.UCPOrderID)
		return func(tx *store.Tx, op *operation.Operation, c *state) (call, error) {
			payment, err := spend.PaymentOf(tx, op)
			if err != nil {
				return nil, err
			}
			if failure == nil {
				op.Order = order.Snapshot
			}
			if !op.Final() {
				if err := succeed(op, c, payment); err != nil {
					return nil, err
				}
			}
			if payment == nil {
				c.Task, op.DueAt = "", time.Time{}
				return nil, nil
			}
			for i := 0; err == nil && i < len(order.Refunds); i++ {
				err = payment.CreditRefund(tx, order.Refunds[i].ID, order.Refunds[i].Amount)
			}
			f.Spend.Watch(tx, op, c.Since)
			return nil, err
		}
	}
}

// orderStands says that there is an order, and where its money is.
func orderStands(payment *spend.Payment) string {
	if payment == nil {
		return "The order is placed. The owner paid at the merchant; the wallet was not charged."
	}
	return "The order is placed. " + payment.Explain()
}

func succeed(op *operation.Operation, c *state, payment *spend.Payment) (err error) {
	op.Succeed(append([]operation.Message{{Code: "order_placed", Text: orderStands(payment)}}, c.Session.messages()...)...)
	if op.Order == nil { // not every merchant lets its orders be read
		op.Order, err = json.Marshal(struct {
			ID string `json:"id"`
		}{op.Resources.UCPOrderID})
	}
	return err
}
