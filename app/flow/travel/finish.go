package travel

import (
	"time"

	"purser/app/base/fault"
	"purser/app/base/label"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/identity"
	"purser/app/core/operation"
	"purser/app/core/outbox"
	"purser/app/core/spend"
)

// FinalMessage is the travel_order.final webhook. Its type and order id identify it.
type FinalMessage struct {
	Type          string         `json:"type"`
	OrderID       string         `json:"order_id"`
	Status        Status         `json:"status"`
	Charged       spend.Verdict  `json:"charged"`
	FundsStatus   spend.Funds    `json:"funds_status"`
	FundsMessage  string         `json:"funds_message"`
	Amount        int64          `json:"amount"`
	Currency      money.Currency `json:"currency"`
	FailureCode   *string        `json:"failure_code"`
	FailureReason *string        `json:"failure_reason"`
	OccurredAt    time.Time      `json:"occurred_at"`
}

// refuse ends an order for one of spend's reasons.
func (f *Flow) refuse(tx *store.Tx, op *operation.Operation, o *state, refusal *fault.Error) (call, error) {
	status := Failed
	switch refusal.Code {
	case spend.ApprovalRejected, spend.ApprovalTimedOut:
		status = Rejected
	case spend.ApprovalExpired:
		status = Expired
	}
	return f.finish(tx, op, o, status, string(refusal.Code))
}

func (f *Flow) review(tx *store.Tx, op *operation.Operation, o *state, payment *spend.Payment, failure, finding string) (call, error) {
	if err := f.Spend.Escalate(tx, op, payment, failure, finding); err != nil {
		return nil, err
	}
	return f.finish(tx, op, o, ManualReview, failure)
}

// finish gives an order its final status, frees what was never sent, and queues the one webhook.
func (f *Flow) finish(tx *store.Tx, op *operation.Operation, o *state, status Status, failure string) (call, error) {
	op.Upstream, o.Failure, o.Since = string(status), label.Cut(failure, 64), tx.Now
	payment, err := spend.PaymentOf(tx, op)
	if err == nil && payment != nil && payment.Status == spend.Reserved {
		err = payment.Release(tx)
	}
	switch {
	case err != nil:
	case status == Confirmed:
		op.Succeed(operation.Message{Code: "booking_confirmed", Text: "Booked. The reference is " + o.BookingReference + "."})
	case status != ManualReview:
		err = f.Spend.Fail(tx, op, fault.New(fault.Code(o.Failure), "%s", o.reason()))
	}
	if err != nil {
		return nil, err
	}

	message := FinalMessage{
		Type: "travel_order.final", OrderID: op.ID, Status: status, Amount: op.Purchase.Amount.Minor, Currency: op.Purchase.Amount.Currency,
		Charged: payment.Funds().Verdict(), FundsStatus: payment.Funds(), FundsMessage: payment.Explain(), OccurredAt: tx.Now,
	}
	if o.Failure != "" {
		message.FailureCode, message.FailureReason = &o.Failure, new(o.reason())
	}
	connection, err := identity.LoadConnection(tx, op.WalletID, op.ConnectionID)
	if err == nil {
		err = f.Spend.Outbox.Queue(tx, outbox.ToClient(connection.ClientID), message)
	}
	if err != nil {
		return nil, err
	}
	return f.tidy(tx, op, o)
}
