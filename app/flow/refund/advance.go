package refund

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"purser/app/base/answer"
	"purser/app/base/fault"
	"purser/app/base/label"
	"purser/app/base/store"
	"purser/app/core/operation"
	"purser/app/core/spend"
)

// Advance asks the provider until it answers.
func (f *Flow) Advance(ctx context.Context, operationID string) error {
	return operation.Run(ctx, f.DB, operationID, func(tx *store.Tx, op *operation.Operation, r *state) (call, error) {
		switch {
		case op.Final():
			op.DueAt = time.Time{}
		case !r.SentAt.IsZero():
			return f.send(op, r), nil
		case op.Overdue(tx.Now):
			op.Fail(fault.New(spend.ErrAbandoned.Code, "The refund was not confirmed in time, and was never asked for."))
		default:
			op.DueAt = op.Next.ExpiresAt
		}
		return nil, nil
	})
}

func (f *Flow) send(op *operation.Operation, r *state) call {
	return func(ctx context.Context) step {
		failure := f.ProviderFor(r.Kind, op.Purchase.Merchant)(ctx, op.Resources.RefundID, r.Purchase, op.Purchase.Amount)
		return func(tx *store.Tx, op *operation.Operation, r *state) (call, error) {
			payment, err := spend.PaymentOf(tx, op)
			if err != nil {
				return nil, err
			}
			return nil, f.record(tx, op, r, payment, failure)
		}
	}
}

func (f *Flow) record(tx *store.Tx, op *operation.Operation, r *state, payment *spend.Payment, failure error) (err error) {
	amount := op.Purchase.Amount
	no, declined := answer.Refused(failure)
	switch {
	case failure == nil:
		op.Succeed(operation.Message{Code: "refund_succeeded", Text: fmt.Sprintf("%s is back in the wallet. A refund restores no spending limit.", amount)})
		return cmp.Or(payment.CreditRefund(tx, op.Resources.RefundID, amount.Minor), spend.CloseReview(tx, op))
	case declined:
		op.Fail(fault.New("refund_declined", "The provider refused the refund (%s). No money came back.", label.Cut(no.Code, 64)))
		return cmp.Or(payment.DeclineRefund(tx, op.Resources.RefundID), spend.CloseReview(tx, op))
	case f.Spend.AskAgain(tx, op, r.SentAt):
		return nil
	case !op.At(operation.ContactSupport):
		err = f.Spend.Escalate(tx, op, payment, "refund_unknown", fmt.Sprintf("A refund of %s was asked for, and the provider has not answered. Purser keeps asking.", amount))
	}
	f.Spend.Watch(tx, op, r.SentAt)
	return err
}
