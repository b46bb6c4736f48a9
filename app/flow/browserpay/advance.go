package browserpay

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
	"purser/app/core/wallet"
)

// Advance brings an order into line with the issuer's record, the agent's report and the clock.
func (f *Flow) Advance(ctx context.Context, operationID string) error {
	return operation.Run(ctx, f.DB, operationID, f.step)
}

func (f *Flow) step(tx *store.Tx, op *operation.Operation, o *state) (call, error) {
	if o.Card.ID == "" && !o.Card.Closed {
		return f.issue(op, o), nil
	}
	closing, err := mustClose(tx, op, o)
	return f.inspect(*o, closing), err
}

// issue asks for the order's card. Asking again with the same key gives the same one.
func (f *Flow) issue(op *operation.Operation, o *state) call {
	return func(ctx context.Context) step {
		cardID, failure := f.Issuer.Issue(ctx, fmt.Sprintf("%s-%d", op.ID, o.Card.Number), CardRequest{
			HolderID: o.HolderID, Limit: op.Purchase.Amount, Merchant: op.Purchase.Merchant, ExpiresAt: o.Card.ExpiresAt, Reference: op.ID,
		})
		return func(tx *store.Tx, op *operation.Operation, o *state) (call, error) {
			if no, refused := answer.Refused(failure); refused {
				return f.refusedByIssuer(tx, op, o, no)
			}
			if failure != nil {
				return nil, f.unanswered(tx, op, o)
			}
			o.Card.ID = cardID
			if !op.Final() && o.Ended == "" {
				// This is still read after the card is spent, so it must not ask for a payment.
				op.Succeed(operation.Message{Code: "credential_issued", Text: "A single-use card was issued."}, operation.Message{
					Code: "charge_not_shown", Text: "This Operation never says whether it was charged: read list_transactions for that, before any new get_credential.",
				})
			}
			if o.Ended != "" || o.Report.final() {
				return f.step(tx, op, o)
			}
			return f.rest(tx, op, o)
		}
	}
}

func (f *Flow) refusedByIssuer(tx *store.Tx, op *operation.Operation, o *state, no *answer.No) (call, error) {
	payment, err := spend.PaymentOf(tx, op)
	if err != nil {
		return nil, err
	}
	o.Card.Closed = true
	o.Refusal = fault.New(Unavailable, "The issuer would not make a card (%s). Nothing was charged.", label.Cut(no.Code+" "+no.Detail, 200))
	if !op.Final() {
		op.Fail(o.Refusal)
	}
	o.end(tx, op, withdrawn)
	if err := cmp.Or(payment.Reconcile(tx, 0), spend.CloseReview(tx, op)); err != nil {
		return nil, err
	}
	return f.rest(tx, op, o)
}

// inspect reads the issuer's record. Closing first means that no charge can slip in behind the read.
func (f *Flow) inspect(before state, closing bool) call {
	return func(ctx context.Context) step {
		activity, failure := f.read(ctx, &before, closing)
		return func(tx *store.Tx, op *operation.Operation, o *state) (call, error) {
			switch {
			case failure != nil && !closing && !f.awaitsRecord(tx, o):
				return f.rest(tx, op, o)
			case failure != nil:
				return nil, f.unanswered(tx, op, o)
			}
			o.Card.Closed, o.Card.Used = o.Card.Closed || closing, o.Card.Used || activity.Used
			// A request that came during the read may follow a charge that the read missed.
			stale := o.Asked && !before.Asked || o.Report != before.Report
			if closing, err := mustClose(tx, op, o); closing || stale || err != nil {
				return f.inspect(*o, closing), err
			}
			return f.settle(tx, op, o, activity)
		}
	}
}

// read adds up the records of all the order's cards.
func (f *Flow) read(ctx context.Context, o *state, closing bool) (Activity, error) {
	if closing {
		if err := f.Issuer.Close(ctx, o.Card.ID); err != nil {
			return Activity{}, err
		}
	}
	var all Activity
	for _, cardID := range o.cardIDs() {
		one, err := f.Issuer.Activity(ctx, cardID)
		if err != nil {
			return Activity{}, err
		}
		if one.Used {
			all = Activity{Used: true, Charged: all.Charged + one.Charged, Refunds: append(all.Refunds, one.Refunds...)}
		}
	}
	return all, nil
}

// awaitsRecord reports whether a decision hangs on the issuer's record. If none does, a failed poll is no cause for review.
func (f *Flow) awaitsRecord(tx *store.Tx, o *state) bool {
	return o.Asked || o.Ended == "" && (o.Report.final() || !tx.Now.Before(f.reportDeadline(o)))
}

// mustClose reports whether the card is open and may no longer be.
func mustClose(tx *store.Tx, op *operation.Operation, o *state) (bool, error) {
	if o.Card.Closed {
		return false, nil
	}
	if o.Card.Used || o.Report.unpaid() || o.Ended == silent || !tx.Now.Before(o.Card.ExpiresAt) {
		return true, nil
	}
	payment, err := spend.PaymentOf(tx, op)
	if err != nil {
		return false, err
	}
	lost, err := authorityLost(tx, op, payment)
	return lost != nil, err
}

// authorityLost is spend's answer, and also minds the wallet card that the order draws on.
func authorityLost(tx *store.Tx, op *operation.Operation, payment *spend.Payment) (*fault.Error, error) {
	if _, err := wallet.FindCard(tx, op.WalletID, op.Resources.CardID); fault.Is(err, wallet.CardUnavailable) {
		return fault.New(wallet.CardUnavailable, "The owner removed the wallet card that it draws on."), nil
	} else if err != nil {
		return nil, err
	}
	return spend.Authority(tx, op, payment)
}

// rest answers any waiting request, and sets when the order is next due.
func (f *Flow) rest(tx *store.Tx, op *operation.Operation, o *state) (call, error) {
	if closing, err := mustClose(tx, op, o); closing || err != nil {
		return f.inspect(*o, true), err
	}
	o.Asked, o.Silent = false, time.Time{}
	switch {
	case len(o.cardIDs()) == 0:
		op.DueAt = time.Time{}
	case !o.Card.Closed:
		op.DueAt = tx.Now.Add(min(pollInterval, o.Card.ExpiresAt.Sub(tx.Now)))
	case o.Ended == "":
		op.DueAt = f.reportDeadline(o)
	default:
		f.Spend.Watch(tx, op, o.EndedAt)
	}
	return nil, nil
}

// unanswered handles the issuer's silence. No timer frees the money; in the end the owner is asked.
func (f *Flow) unanswered(tx *store.Tx, op *operation.Operation, o *state) error {
	payment, err := spend.PaymentOf(tx, op)
	if err != nil {
		return err
	}
	o.Asked, o.Refusal, o.Silent = false, errIncomplete, cmp.Or(o.Silent, tx.Now)
	if o.Ended == "" && o.Report == Succeeded {
		o.end(tx, op, reported)
		err = captureReserved(tx, payment)
	}
	if !op.Final() && !payment.Open() {
		op.Fail(fault.New(CredentialUnavailable, "The issuer never answered with a card. %s", payment.Explain()))
	}
	if err != nil || f.Spend.AskAgain(tx, op, o.Silent) {
		return err
	}
	if o.Ended == "" {
		o.end(tx, op, silent)
		finding := "The card issuer stopped answering, so Purser cannot tell whether the card was charged."
		if op.Final() {
			_, err = f.Spend.OpenReview(tx, op, payment, "issuer_unavailable", finding, o.evidence())
		} else {
			err = f.Spend.Escalate(tx, op, payment, "issuer_unavailable", finding, "No card was ever shown to the agent.")
		}
	}
	f.Spend.Watch(tx, op, o.Silent)
	return err
}
