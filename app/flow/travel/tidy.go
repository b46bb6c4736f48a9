package travel

import (
	"cmp"
	"context"
	"time"

	"purser/app/base/answer"
	"purser/app/base/fault"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/operation"
	"purser/app/core/spend"
)

// awaited is what a provider has still to answer about a final order.
type awaited string

const (
	awaitingCharge  awaited = "charge"
	awaitingTickets awaited = "tickets"
	awaitingRefund  awaited = "refund"
)

// tidy does what is left once an order is final. Its status stays; its funds can still change.
func (f *Flow) tidy(tx *store.Tx, op *operation.Operation, o *state) (call, error) {
	if err := endWithReview(tx, op); err != nil {
		return nil, err
	}
	switch {
	case o.Awaiting == awaitingCharge:
		return f.hearCharge(op), nil
	case o.Awaiting == awaitingTickets:
		return f.hearTickets(op), nil
	case o.Awaiting == awaitingRefund:
		return f.refund(op, o.Refund), nil
	case o.HoldSent:
		return f.release(op), nil
	}
	op.DueAt = time.Time{}
	return nil, nil
}

// endWithReview ends the Operation of an order whose review is over.
func endWithReview(tx *store.Tx, op *operation.Operation) error {
	inReview, err := spend.InReview(tx, op)
	if err == nil && !inReview && !op.Final() {
		op.Fail(fault.New("review_ended", "The review ended with no word of a ticket."))
		op.Messages = append(op.Messages, operation.Message{Code: "charge_not_shown", Text: "It may have been charged, and a ticket may have come since. Read get_travel_order before you order again."})
	}
	return err
}

// listen waits for a provider that is still silent. The owner may have answered while it was being asked.
func (f *Flow) listen(tx *store.Tx, op *operation.Operation, o *state) (call, error) {
	err := endWithReview(tx, op)
	f.Spend.Watch(tx, op, o.Since)
	return nil, err
}

// hearCharge only asks. Sending again now could charge for an order that has ended.
func (f *Flow) hearCharge(op *operation.Operation) call {
	return func(ctx context.Context) step {
		charged, failure := f.Rail.FindCharge(ctx, op.Resources.PaymentOrderID)
		return withPayment(func(tx *store.Tx, op *operation.Operation, o *state, payment *spend.Payment) (call, error) {
			_, declined := answer.Refused(failure)
			switch {
			case declined:
				return f.heard(tx, op, o, cmp.Or(payment.Reconcile(tx, 0), spend.CloseReview(tx, op)))
			case failure != nil || !charged:
				return f.listen(tx, op, o)
			}
			if err := payment.Reconcile(tx, payment.Amount.Minor); err != nil {
				return nil, err
			}
			return f.refundLate(tx, op, o, payment, "The airline has since said that it took the payment, so a refund was asked for.")
		})
	}
}

func (f *Flow) hearTickets(op *operation.Operation) call {
	return func(ctx context.Context) step {
		booking, failure := f.Supplier.Book(ctx, op.ID)
		return withPayment(func(tx *store.Tx, op *operation.Operation, o *state, payment *spend.Payment) (call, error) {
			if _, failed := answer.Refused(failure); failed {
				return f.refundLate(tx, op, o, payment, "The airline has since said that no tickets will come, so a refund was asked for.")
			}
			if failure != nil || booking.Reference == "" {
				return f.listen(tx, op, o)
			}
			o.BookingReference, o.FailureDetail = booking.Reference, "The tickets have since been issued."
			if news := "The tickets came late. The reference is " + booking.Reference + "."; op.Final() {
				op.Note(tx.Now, news)
			} else {
				op.Succeed(operation.Message{Code: "booking_confirmed", Text: news})
			}
			return f.heard(tx, op, o, spend.CloseReview(tx, op))
		})
	}
}

func (f *Flow) heard(tx *store.Tx, op *operation.Operation, o *state, err error) (call, error) {
	if err != nil {
		return nil, err
	}
	o.Awaiting = ""
	return f.tidy(tx, op, o)
}

// refundLate settles a review once the airline has said that it has the money and no tickets will come.
func (f *Flow) refundLate(tx *store.Tx, op *operation.Operation, o *state, payment *spend.Payment, news string) (call, error) {
	o.FailureDetail = news
	if err := cmp.Or(o.askRefund(tx, payment), spend.CloseReview(tx, op)); err != nil {
		return nil, err
	}
	return f.tidy(tx, op, o)
}

// askRefund asks back whatever is left of the payment for a booking that failed.
func (o *state) askRefund(tx *store.Tx, payment *spend.Payment) error {
	o.Awaiting, o.Refund, o.Since = "", payment.Refundable(), tx.Now
	if o.Refund.Minor == 0 {
		return nil
	}
	o.Awaiting = awaitingRefund
	return payment.AskRefund(tx, refundKey(payment.ID), o.Refund.Minor)
}

func refundKey(paymentID string) string { return paymentID + "-refund" }

func (f *Flow) refund(op *operation.Operation, amount money.Money) call {
	return func(ctx context.Context) step {
		key := refundKey(op.Resources.PaymentOrderID)
		failure := f.Rail.Refund(ctx, key, op.Resources.PaymentOrderID, amount)
		return withPayment(func(tx *store.Tx, op *operation.Operation, o *state, payment *spend.Payment) (call, error) {
			_, declined := answer.Refused(failure)
			switch {
			case failure == nil:
				return f.heard(tx, op, o, cmp.Or(payment.CreditRefund(tx, key, amount.Minor), spend.CloseReview(tx, op)))
			case declined:
				_, err := f.Spend.OpenReview(tx, op, payment, "refund_declined", "The booking failed, and the airline has refused to refund it.")
				return f.heard(tx, op, o, cmp.Or(err, payment.DeclineRefund(tx, key)))
			case f.Spend.AskAgain(tx, op, o.Since):
				return nil, nil
			}
			f.Spend.Watch(tx, op, o.Since)
			if o.RefundLate {
				return nil, nil
			}
			o.RefundLate = true
			_, err := f.Spend.OpenReview(tx, op, payment, "refund_unknown", "The booking failed, and the airline has not answered about the refund. Purser keeps asking.")
			return nil, err
		})
	}
}

// release gives the seats back. If the supplier stays silent, the hold runs out by itself.
func (f *Flow) release(op *operation.Operation) call {
	return func(ctx context.Context) step {
		failure := f.Supplier.Release(ctx, op.ID)
		return func(tx *store.Tx, op *operation.Operation, o *state) (call, error) {
			if _, refused := answer.Refused(failure); failure != nil && !refused && f.Spend.AskAgain(tx, op, o.Since) {
				return nil, nil
			}
			o.HoldSent = false
			return f.tidy(tx, op, o)
		}
	}
}
