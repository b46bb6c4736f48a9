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

// Service holds the deployment's rules for approvals.
type Service struct {
	Links          *link.Service
	ApprovalWindow time.Duration
	// RejectOnTimeout reports an unanswered approval as rejected, not as expired.
	RejectOnTimeout bool
	MaxOpenOrders   int
}

// Order is what a flow knows about a purchase beyond its Operation.
type Order struct {
	// Facts is everything that the owner agrees to. If it changes, an approval is void.
	Facts string
	// Details are shown on the approval page, as Purser's own words.
	Details []string
	// Repriced is set when the price is fetched again after an approval.
	Repriced bool
	// OwnerOnly, when set, is why no standing mandate may pay.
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
	found, err := s.assess(tx, op, order)
	switch {
	case err != nil:
		return Decision{}, err
	case found.Refused != nil:
		return Decision{Refused: found.Refused}, nil
	case found.Cover == nil:
		return s.askOwner(tx, op, order, found.Gap)
	case found.Cover.Status == mandate.Pending:
		return Decision{NeedsOwner: found.Cover}, nil
	}
	payment, err := reserve(tx, op, found.Cover)
	return Decision{Reserved: payment}, err
}

// assessment is a refusal, a mandate to draw on or wait for, or why there is none.
type assessment struct {
	Refused *fault.Error
	Cover   *mandate.Mandate
	Gap     mandate.Gap
}

func (s *Service) assess(tx *store.Tx, op *operation.Operation, order Order) (assessment, error) {
	who, err := LoadSpender(tx, op.WalletID, op.ConnectionID, op.Scopes)
	if err != nil {
		return assessment{}, err
	}
	amount := op.Purchase.Amount
	if refusal := who.Refusal(amount.Currency); refusal != nil {
		return assessment{Refused: refusal}, nil
	}

	found, err := s.assessApproval(tx, op, order)
	switch {
	case err != nil, found.Refused != nil, found.Cover != nil && found.Cover.Status == mandate.Pending:
		return found, err
	case amount.Minor > who.Wallet.Available.Minor:
		// The figures stay out: the credential may lack the scope to read the balance.
		short := fault.New(InsufficientFunds, "The wallet's balance is too low for %s. Nothing was charged. Give the owner the link to add funds.", amount)
		return assessment{Refused: short.WithLink(page.TopUp)}, nil
	case found.Cover != nil:
		return found, nil
	case !order.OwnerOnly.None():
		return assessment{Gap: order.OwnerOnly}, nil
	}

	standing, gap, err := who.Standing(tx)
	if err == nil && gap.None() {
		gap, err = standing.Covers(tx, amount.Minor)
	}
	if err != nil || !gap.None() {
		return assessment{Gap: gap}, err
	}
	return assessment{Cover: standing}, nil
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
