package travel

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"purser/app/base/answer"
	"purser/app/base/store"
	"purser/app/core/mandate"
	"purser/app/core/operation"
	"purser/app/core/spend"
)

// awaitApproval does nothing at the supplier until the owner has answered.
func (f *Flow) awaitApproval(tx *store.Tx, op *operation.Operation, o *state) (call, error) {
	found, err := f.Spend.Answer(tx, op)
	switch {
	case err != nil:
		return nil, err
	case found.Refused != nil:
		return f.refuse(tx, op, o, found.Refused)
	case found.Waits():
		spend.WaitForOwner(op, found.Cover)
		return nil, nil
	}
	o.Requote, o.Pricing = true, &Pricing{Quoted: o.Offer.Price.Minor, Cap: found.Cover.Total}
	o.begin(tx, op, Holding, "Approved. Fetching the current price and holding the seats.")
	return f.hold(tx, op, o)
}

func (f *Flow) hold(tx *store.Tx, op *operation.Operation, o *state) (call, error) {
	refusal, err := spend.Blocked(tx, op)
	switch {
	case err != nil:
		return nil, err
	case refusal != nil:
		return f.refuse(tx, op, o, refusal)
	case o.Requote:
		return f.requote(o.Offer.ID), nil
	}
	o.HoldSent = true
	return func(ctx context.Context) step {
		hold, failure := f.Supplier.Hold(ctx, op.ID, o.Offer.ID)
		return func(tx *store.Tx, op *operation.Operation, o *state) (call, error) {
			if failure != nil {
				return f.supplierFailed(tx, op, o, failure)
			}
			o.HeldUntil = hold.ExpiresAt
			return f.pay(tx, op, o)
		}
	}, nil
}

func (f *Flow) requote(offerID string) call {
	return func(ctx context.Context) step {
		fresh, failure := f.Supplier.Requote(ctx, offerID)
		return func(tx *store.Tx, op *operation.Operation, o *state) (call, error) {
			if failure != nil {
				return f.supplierFailed(tx, op, o, failure)
			}
			o.Pricing.Requoted = fresh.Price.Minor
			// The owner approved what they were shown, and a lower price does not make up for less.
			if change := difference(o.Offer.Lines(), fresh.Lines()); change != "" {
				o.FailureDetail = change
				return f.finish(tx, op, o, Failed, TermsChanged)
			}
			o.Offer, o.Requote, op.Purchase.Amount = fresh, false, fresh.Price
			decision, err := f.Spend.Authorize(tx, op, o.terms(op))
			if err != nil {
				return nil, err
			}
			if decision.Refused != nil {
				return f.refuse(tx, op, o, decision.Refused)
			}
			return f.hold(tx, op, o)
		}
	}
}

func difference(approved, fresh []string) string {
	if slices.Equal(approved, fresh) {
		return ""
	}
	only := func(these, others []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(these), func(line string) bool { return slices.Contains(others, line) }), " / ")
	}
	return fmt.Sprintf("Approved: %s. Now: %s.", only(approved, fresh), only(fresh, approved))
}

// supplierFailed handles a no, or silence, before any money has been sent. So
// giving up on it needs no review.
func (f *Flow) supplierFailed(tx *store.Tx, op *operation.Operation, o *state, failure error) (call, error) {
	if no, ok := answer.Refused(failure); ok {
		return f.finish(tx, op, o, Failed, no.Code)
	}
	if f.Spend.AskAgain(tx, op, o.Since) {
		return nil, nil
	}
	return f.finish(tx, op, o, Failed, SupplierSilent)
}

// awaitConfirmation keeps a held order until the owner confirms it or the hold runs out.
func (f *Flow) awaitConfirmation(tx *store.Tx, op *operation.Operation, o *state) (call, error) {
	if !tx.Now.Before(o.HeldUntil) {
		// Reading the answer marks an unanswered confirmation as expired, not as withdrawn.
		if _, err := f.Spend.Answer(tx, op); err != nil {
			return nil, err
		}
		return f.finish(tx, op, o, Expired, HoldExpired)
	}
	decision, err := f.Spend.Authorize(tx, op, spend.Order{
		Facts: op.ID + " held", Details: o.Offer.Lines(), HeldUntil: o.HeldUntil,
		OwnerOnly: mandate.Gap{Code: "confirmation_required", Text: "The seats are held, but not paid for or booked, until the owner confirms."},
	})
	switch {
	case err != nil:
		return nil, err
	case decision.Reserved != nil:
		return f.pay(tx, op, o)
	}
	if refusal := f.Spend.Show(tx, op, decision); refusal != nil {
		return f.refuse(tx, op, o, refusal)
	}
	op.HoldsSlot, op.DueAt = true, o.HeldUntil
	return nil, nil
}
