package spend

import (
	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/identity"
	"purser/app/core/operation"
	"purser/app/core/page"
	"purser/app/core/wallet"
)

// ErrAbandoned ends an Operation whose next action nobody took.
var ErrAbandoned = fault.New("action_expired", "The next action was not taken in time. Nothing was charged, and this can be started again.")

// Show sets op's next action for a decision that reserved nothing: the approval
// page, or a wait for funds. Any other refusal is returned for the flow to act on.
func (s *Service) Show(tx *store.Tx, op *operation.Operation, decision Decision) *fault.Error {
	switch {
	case decision.NeedsOwner != nil:
		WaitForOwner(op, decision.NeedsOwner)
	case decision.Refused == nil || decision.Refused.Code != InsufficientFunds:
		return decision.Refused
	case !op.At(operation.SetupRequired) || op.Next.Params.SetupKind != "FUNDS":
		op.HoldsSlot = false
		op.Ask(operation.Setup("FUNDS", decision.Refused.Link, "add funds", tx.Now.Add(s.ApprovalWindow)),
			operation.Message{Code: string(InsufficientFunds), Text: decision.Refused.Message})
	}
	return nil
}

// AskForCard has op wait for the owner to choose a default card.
func (s *Service) AskForCard(tx *store.Tx, op *operation.Operation) {
	op.HoldsSlot = false
	op.Ask(operation.Setup("DEFAULT_CARD", page.Cards, "choose a default card", tx.Now.Add(s.ApprovalWindow)),
		operation.Message{Code: "default_card_required", Text: "The wallet has no default card. Nothing was charged. The owner must choose one, unless the purchase names a card."})
}

// Supplied reports whether op waits for funds or a default card, and now has that.
func Supplied(tx *store.Tx, op *operation.Operation) (bool, error) {
	if !op.At(operation.SetupRequired) {
		return false, nil
	}
	if op.Next.Params.SetupKind == "DEFAULT_CARD" {
		card, err := wallet.FindCard(tx, op.WalletID, "")
		return card != nil, err
	}
	w, err := wallet.Load(tx, op.WalletID)
	return err == nil && w.Available.Minor >= op.Purchase.Amount.Minor, err
}

// MayPass reports whether a refusal is about the wallet's state now, rather than about the purchase.
func MayPass(refusal *fault.Error) bool {
	return refusal.Code == Frozen || refusal.Code == TooManyOpenOrders || refusal.Code == identity.WalletNotBound
}
