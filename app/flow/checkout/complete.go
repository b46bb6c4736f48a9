package checkout

import (
	"cmp"
	"context"
	"slices"

	"purser/app/base/answer"
	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/mandate"
	"purser/app/core/operation"
	"purser/app/core/spend"
	"purser/app/core/wallet"
)

// authorize asks for the money and acts on the answer. It returns a refusal that op does not show.
func (f *Flow) authorize(tx *store.Tx, op *operation.Operation, c *state) (*fault.Error, error) {
	card, err := wallet.PayingCard(tx, op.WalletID, c.CardID)
	if refusal, ok := fault.From(err); ok {
		return refusal, nil
	}
	if err != nil {
		return nil, err
	}
	if card == nil {
		f.Spend.AskForCard(tx, op)
		return nil, f.Spend.Withdraw(tx, op)
	}
	order := spend.Order{Facts: c.facts(op), Details: append(c.details(), quotesNote)}
	if c.Merchant.ID != SandboxShop {
		order.OwnerOnly = mandate.Gap{Code: "final_review", Text: "An order at an outside merchant is always placed by the owner."}
	}
	decision, err := f.Spend.Authorize(tx, op, order)
	if err != nil || decision.Reserved == nil {
		return f.Spend.Show(tx, op, decision), err
	}
	op.Resources.CardID = card.ID
	c.begin(tx, op, checking, "Placing the order.")
	return nil, nil
}

// check reads the session again, as an approval can take hours, and pays only if nothing has changed.
func (f *Flow) check(c *state) call {
	return func(ctx context.Context) step {
		session, failure := f.Platform.Get(ctx, f.seller(c), c.Session.ID)
		return func(tx *store.Tx, op *operation.Operation, c *state) (call, error) {
			if failure != nil {
				return f.unanswered(tx, op, c, failure)
			}
			confirmed := c.facts(op)
			if c.hear(op, session); c.facts(op) != confirmed || session.Status != ReadyForComplete || session.Inconsistent != "" {
				return f.reconfirm(tx, op, c, releaseUnsent(tx, op))
			}
			payment, err := spend.PaymentOf(tx, op)
			if err != nil {
				return nil, err
			}
			switch refusal, err := payment.Send(tx, op); {
			case err != nil:
				return nil, err
			case refusal != nil && refusal.Code == spend.CoverGone:
				return f.reconfirm(tx, op, c, nil)
			case refusal != nil:
				return f.carryOn(tx, op, c, f.abandon(tx, op, c, refusal))
			}
			c.Task, c.Since = completing, tx.Now
			return func(ctx context.Context) step { return f.complete(ctx, op, c) }, nil
		}
	}
}

// reconfirm starts again from the session as it now is, with no approval.
func (f *Flow) reconfirm(tx *store.Tx, op *operation.Operation, c *state, err error) (call, error) {
	if err = cmp.Or(err, f.Spend.Withdraw(tx, op)); err != nil {
		return nil, err
	}
	op.Resources.PaymentOrderID = ""
	return f.carryOn(tx, op, c, f.present(tx, op, c,
		operation.Message{Code: "checkout_changed", Text: "The checkout or its cover changed after it was confirmed, so nothing was charged. It must be looked at and confirmed again."}))
}

// complete sends the payment. Its key is the payment's id, so sending it again is the same request.
func (f *Flow) complete(ctx context.Context, op *operation.Operation, c *state) step {
	session, failure := f.Platform.Complete(ctx, f.seller(c), op.Resources.PaymentOrderID,
		Payment{SessionID: c.Session.ID, HandlerID: c.Session.HandlerID, Total: op.Purchase.Amount, Reference: op.ID})
	return func(tx *store.Tx, op *operation.Operation, c *state) (call, error) {
		_, refused := answer.Refused(failure)
		if failure != nil && !refused {
			return nil, f.stillUnknown(tx, op, c)
		}
		if c.Received = true; refused {
			return f.carryOn(tx, op, c, cmp.Or(notCharged(tx, op), f.abandon(tx, op, c, explain(failure, unpaid))))
		}
		return f.heardOfCompletion(tx, op, c, session)
	}
}

// askAboutCompletion reads the checkout before it sends anything again. Once
// the owner has been asked to review it, it only reads.
func (f *Flow) askAboutCompletion(op *operation.Operation, c *state) call {
	return func(ctx context.Context) step {
		session, failure := f.Platform.Get(ctx, f.seller(c), c.Session.ID)
		// Any other status may only mean that the completion has not arrived yet.
		decisive := failure == nil && (c.Received || slices.Contains([]string{Completed, Canceled, CompleteInProgress}, session.Status))
		if failure == nil && !decisive && op.At(operation.PollOperation) {
			return f.complete(ctx, op, c)
		}
		return func(tx *store.Tx, op *operation.Operation, c *state) (call, error) {
			if !decisive {
				return nil, f.stillUnknown(tx, op, c)
			}
			c.Received = true
			return f.heardOfCompletion(tx, op, c, session)
		}
	}
}

// heardOfCompletion acts on the word of a merchant that has had the payment.
func (f *Flow) heardOfCompletion(tx *store.Tx, op *operation.Operation, c *state, session Session) (call, error) {
	if session.Status == Completed || session.Status == Canceled {
		return f.concluded(tx, op, c, session)
	}
	confirmed, polling := c.facts(op), op.At(operation.PollOperation)
	c.hear(op, session)
	switch {
	case session.Status == RequiresEscalation && session.ContinueURL != "" && polling && !c.HandedOff:
		// The merchant may still use the payment once the owner has done its step, so the money stays
		// set aside. The owner is sent there once; after that it is a matter for review.
		c.HandedOff = true
		return nil, f.handOff(tx, op, c, session.messages())
	case session.Status == CompleteInProgress, session.Status == RequiresEscalation:
		return nil, f.stillUnknown(tx, op, c)
	case c.facts(op) != confirmed && polling:
		return f.reconfirm(tx, op, c, notCharged(tx, op))
	}
	return f.carryOn(tx, op, c, cmp.Or(notCharged(tx, op),
		f.abandon(tx, op, c, fault.New("payment_declined", "The merchant did not take the payment, and placed no order. Nothing was charged."))))
}

// notCharged records the merchant's word that it did not use the payment.
func notCharged(tx *store.Tx, op *operation.Operation) error {
	payment, err := spend.PaymentOf(tx, op)
	if err != nil || payment == nil {
		return err
	}
	return cmp.Or(payment.Reconcile(tx, 0), spend.CloseReview(tx, op))
}

// stillUnknown keeps asking, then asks the owner, and then listens for the merchant's later word.
func (f *Flow) stillUnknown(tx *store.Tx, op *operation.Operation, c *state) error {
	payment, err := spend.PaymentOf(tx, op)
	switch {
	case err != nil:
		return err
	case op.Final():
	case op.At(operation.ContactSupport):
		if payment.Status == spend.Captured {
			op.Succeed(operation.Message{Code: "resolved_by_owner", Text: "The owner reviewed it, and found that it was charged. The merchant has sent no order."})
		} else if !payment.Open() {
			op.Fail(fault.New("resolved_by_owner", "The owner reviewed it, and found that it was not charged."))
		}
	case f.Spend.AskAgain(tx, op, c.Since):
		tell(op, operation.Message{Code: "completing", Text: payment.Explain()})
		return nil
	default:
		err = f.Spend.Escalate(tx, op, payment, "completion_unknown",
			"The payment was sent to the merchant, which has not said whether it placed the order.", merchantCalls("checkout", c.Session.ID))
	}
	f.Spend.Watch(tx, op, c.Since)
	return err
}
