package travel

import (
	"context"

	"purser/app/base/answer"
	"purser/app/base/store"
	"purser/app/core/operation"
	"purser/app/core/spend"
)

// pay sends the charge for a held order if its reservation still has authority.
// Otherwise the order rests, held, for the owner.
func (f *Flow) pay(tx *store.Tx, op *operation.Operation, o *state) (call, error) {
	payment, err := spend.PaymentOf(tx, op)
	if err != nil {
		return nil, err
	}
	if payment != nil && tx.Now.Before(o.HeldUntil) {
		refusal, err := payment.Send(tx, op)
		if err != nil {
			return nil, err
		}
		if refusal == nil {
			op.HoldsSlot = false
			o.begin(tx, op, Paying, "Paying "+payment.Amount.String()+".")
			return f.charge(op, false), nil
		}
	}
	op.Upstream = string(Held)
	return f.awaitConfirmation(tx, op, o)
}

// charge sends the payment. If it may have been sent before, it asks first.
func (f *Flow) charge(op *operation.Operation, sentBefore bool) call {
	return func(ctx context.Context) step {
		var charged bool
		var failure error
		if sentBefore {
			charged, failure = f.Rail.FindCharge(ctx, op.Resources.PaymentOrderID)
		}
		if !charged && failure == nil {
			failure = f.Rail.Charge(ctx, op.Resources.PaymentOrderID, op.ID, op.Purchase.Amount)
		}
		return withPayment(func(tx *store.Tx, op *operation.Operation, o *state, payment *spend.Payment) (call, error) {
			no, declined := answer.Refused(failure)
			switch {
			case failure == nil:
				o.HoldSent = false
				o.begin(tx, op, InBooking, "Paid. Waiting for the tickets.")
				return f.book(op), payment.Reconcile(tx, payment.Amount.Minor)
			case declined:
				if err := payment.Reconcile(tx, 0); err != nil {
					return nil, err
				}
				return f.finish(tx, op, o, Failed, no.Code)
			case f.Spend.AskAgain(tx, op, o.Since):
				return nil, nil
			}
			o.Awaiting = awaitingCharge
			return f.review(tx, op, o, payment, PaymentUnknown, "The payment was sent to the airline, which never said whether it went through. No ticket was issued.")
		})
	}
}

func (f *Flow) book(op *operation.Operation) call {
	return func(ctx context.Context) step {
		booking, failure := f.Supplier.Book(ctx, op.ID)
		return withPayment(func(tx *store.Tx, op *operation.Operation, o *state, payment *spend.Payment) (call, error) {
			no, failed := answer.Refused(failure)
			switch {
			case failed:
				if err := o.askRefund(tx, payment); err != nil {
					return nil, err
				}
				return f.finish(tx, op, o, Failed, no.Code)
			case failure == nil && booking.Reference != "":
				o.BookingReference = booking.Reference
				return f.finish(tx, op, o, Confirmed, "")
			case f.Spend.AskAgain(tx, op, o.Since):
				return nil, nil
			}
			o.Awaiting = awaitingTickets
			return f.review(tx, op, o, payment, TicketingTimeout, "The airline took the payment, but has neither issued the tickets nor refused.")
		})
	}
}

// withPayment is for the steps that follow "sent", which all have one.
func withPayment(next func(*store.Tx, *operation.Operation, *state, *spend.Payment) (call, error)) step {
	return func(tx *store.Tx, op *operation.Operation, o *state) (call, error) {
		payment, err := spend.LoadPayment(tx, op.WalletID, op.Resources.PaymentOrderID)
		if err != nil {
			return nil, err
		}
		return next(tx, op, o, payment)
	}
}
