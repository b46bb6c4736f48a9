package spend

import (
	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/identity"
	"purser/app/core/operation"
	"purser/app/core/wallet"
)

// ErrAbandoned ends an Operation whose next action nobody took.
var ErrAbandoned = fault.New("action_expired", "The next action was not taken in time. Nothing was charged. Start again if the user still wants this.")

// Show sets op's next action for a decision that reserved nothing: the approval
// page, or a wait for funds. Any other refusal is returned for the flow to act on.
func (s *Service) Show(tx *store.Tx, op *operation.Operation, decision Decision) *fault.Error {
	switch {
	case decision.NeedsOwner != nil:
		WaitForOwner(op, decision.NeedsOwner)
	case decision.Refused != nil && decision.Refused.Code == InsufficientFunds:
		op.HoldsSlot = false
		op.Ask(operation.Action{
			Type:        operation.SetupRequired,
			Description: "Give the owner redirect_url to add funds. Then wait on this Operation with get_operation: it returns to CONFIRM once the balance is enough.",
			Params:      operation.Params{SetupKind: "FUNDS", Resumable: new(true), RedirectURL: decision.Refused.Link},
			ExpiresAt:   tx.Now.Add(s.ApprovalWindow),
		}, operation.Message{Code: string(InsufficientFunds), Text: decision.Refused.Message})
	default:
		return decision.Refused
	}
	return nil
}

// Funded reports whether op waits for funds that have now arrived.
func Funded(tx *store.Tx, op *operation.Operation) (bool, error) {
	if !op.At(operation.SetupRequired) {
		return false, nil
	}
	w, err := wallet.Load(tx, op.WalletID)
	return err == nil && w.Available.Minor >= op.Purchase.Amount.Minor, err
}

// MayPass reports whether a refusal is about the wallet's state now, rather than about the purchase.
func MayPass(refusal *fault.Error) bool {
	return refusal.Code == Frozen || refusal.Code == TooManyOpenOrders || refusal.Code == identity.WalletNotBound
}
