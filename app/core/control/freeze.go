package control

import (
	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/operation"
	"purser/app/core/owner"
	"purser/app/core/wallet"
)

// Freeze stops all spending from the actor's wallet.
func (s *Service) Freeze(tx *store.Tx, actor owner.Actor) error {
	return freeze(tx, actor.WalletID, "You froze it.")
}

// freeze also wakes the wallet's work, which ends what is unsent and closes live cards.
func freeze(tx *store.Tx, walletID, because string) error {
	if err := wallet.SetFrozen(tx, walletID, because); err != nil {
		return err
	}
	return operation.WakeWallet(tx, walletID)
}

// Unfreeze lifts the freeze that the page showed, which it names by the wallet's count of them.
func (s *Service) Unfreeze(tx *store.Tx, actor owner.Actor, shown int) error {
	w, err := wallet.Load(tx, actor.WalletID)
	if err != nil {
		return err
	}
	if w.Freezes != shown {
		return fault.New(fault.Conflict, "The wallet was frozen again after that page was shown, so it stays frozen.")
	}
	if err := actor.RequireVerified(); err != nil {
		return err
	}
	return wallet.SetFrozen(tx, w.ID, "")
}
