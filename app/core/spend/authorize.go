// Package spend is the one way to spend. Authorize decides and reserves; a
// reservation then ends exactly once, captured or released.
package spend

import (
	"time"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/link"
	"purser/app/core/mandate"
	"purser/app/core/operation"
	"purser/app/core/outbox"
	"purser/app/core/page"
)

// The reasons for which a purchase is refused.
const (
	Revoked           fault.Code = "connection_revoked"
	Frozen            fault.Code = "wallet_frozen"
	InsufficientFunds fault.Code = "insufficient_funds"
	TooManyOpenOrders fault.Code = "too_many_open_orders"
	ApprovalRejected  fault.Code = "approval_rejected"
	ApprovalTimedOut  fault.Code = "approval_timed_out"
	ApprovalExpired   fault.Code = "approval_expired"
	CapExceeded       fault.Code = "approval_cap_exceeded"
)

// Service holds the deployment's rules for approvals and reviews.
type Service struct {
	Links          *link.Service
	Outbox         *outbox.Outbox
	ApprovalWindow time.Duration
	// RejectOnTimeout reports an unanswered approval as rejected, not as expired.
	RejectOnTimeout   bool
	MaxOpenOrders     int
	MaxOpenOperations int
	// ReviewAfter is how long a sent request may stay unanswered before the owner is asked.
	ReviewAfter time.Duration
	// WatchFor is how long a provider's later word is listened for.
	WatchFor time.Duration
}

// Order is what a flow knows about a purchase beyond its Operation.
type Order struct {
	// Facts is everything that the owner agrees to. If it changes, an approval is void.
	Facts string
	// Details are shown on the approval page, as Purser's own words.
	Details []string
	// Repriced is set when the price is fetched again after an approval.
	Repriced bool
	// HeldUntil, when set, asks for a confirmation of a held price, by then.
	HeldUntil time.Time
	// OwnerOnly, when set, is why nothing but an approval of these facts may pay.
	OwnerOnly mandate.Gap
}

// Decision is Authorize's answer. Exactly one of its fields is set.
type Decision struct {
	// Reserved is the money, set aside under a mandate.
	Reserved *Payment
	// NeedsOwner is the approval that the purchase waits for.
	NeedsOwner *mandate.Mandate
	// Refused is why the purchase cannot go on as things stand.
	Refused *fault.Error
}

// Authorize is the only code that decides whether money may be spent. It
// rereads the connection and the wallet, looks for a mandate that covers the
// Operation's purchase, and reserves the money or asks the owner. It changes
// op, which the caller saves.
func (s *Service) Authorize(tx *store.Tx, op *operation.Operation, order Order) (Decision, error) {
	found, err := s.Assess(tx, op, order)
	switch {
	case err != nil:
		return Decision{}, err
	case found.Refused != nil:
		return Decision{Refused: found.Refused}, nil
	case found.Cover == nil:
		return s.askOwner(tx, op, order, found.Gap)
	case found.Waits():
		return Decision{NeedsOwner: found.Cover}, nil
	}
	op.Details = order.Details
	payment, err := reserve(tx, op, found.Cover)
	if err != nil {
		return Decision{}, err
	}
	return Decision{Reserved: payment}, s.noticeLowBudget(tx, found.Cover, payment.Amount.Minor)
}

// Assessment is a refusal, a mandate to draw on or wait for, or why there is none.
type Assessment struct {
	Refused *fault.Error
	Cover   *mandate.Mandate
	Gap     mandate.Gap
}

// Waits reports whether the purchase has an approval that the owner has yet to answer.
func (a Assessment) Waits() bool { return a.Cover != nil && a.Cover.Status == mandate.Pending }

// Assess is what Authorize would find. It reserves nothing, so it permits nothing.
func (s *Service) Assess(tx *store.Tx, op *operation.Operation, order Order) (Assessment, error) {
	who, err := spenderOf(tx, op)
	if err != nil {
		return Assessment{}, err
	}
	found, err := s.answerTo(tx, who, op)
	if err == nil && found.Cover != nil && found.Cover.Facts != order.Facts {
		found, err = Assessment{}, s.Withdraw(tx, op)
	}
	if err != nil || found.Refused != nil || found.Waits() {
		return found, err
	}

	purchase := op.Purchase
	// Once the owner has been asked, no other mandate pays for those facts.
	if approval := found.Cover; approval != nil {
		gap, err := approval.Covers(tx, purchase.Merchant, purchase.Amount.Minor)
		switch {
		case err != nil:
			return Assessment{}, err
		case approval.Status != mandate.Active:
			return Assessment{Refused: errApprovalGone}, nil
		case !gap.None():
			return Assessment{Refused: fault.New(CapExceeded, "The price of %s is over the cap of %s that the owner approved. Nothing was charged.",
				purchase.Amount, approval.Currency.Of(approval.Total))}, nil
		}
	}
	switch {
	case purchase.Amount.Minor > who.Wallet.Available.Minor:
		// The balance stays out: the credential may lack the scope to read it.
		short := fault.New(InsufficientFunds, "The wallet's balance is too low for %s. Nothing was charged. The owner must add funds.", purchase.Amount)
		return Assessment{Refused: short.WithLink(page.TopUp)}, nil
	case found.Cover != nil:
		return found, nil
	case !order.OwnerOnly.None():
		return Assessment{Gap: order.OwnerOnly}, nil
	}
	return who.findCover(tx, purchase)
}

// CheckSlot refuses an Operation that needs an open-order slot when none is free.
func (s *Service) CheckSlot(tx *store.Tx, op *operation.Operation) (*fault.Error, error) {
	if op.HoldsSlot {
		return nil, nil
	}
	open, err := operation.OpenOrders(tx, op.ConnectionID)
	if err != nil || open < s.MaxOpenOrders {
		return nil, err
	}
	return fault.New(TooManyOpenOrders,
		"This connection already has %d approvals and held orders open, which is the limit. Give the owner the link to answer them, or wait until they expire, then try again.", open).
		WithLink(page.Approvals), nil
}
