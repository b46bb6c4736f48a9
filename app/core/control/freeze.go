package control

import (
	"cmp"
	"errors"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/audit"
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

// FreezeRestored freezes every wallet of a database that has come back from a backup.
func FreezeRestored(tx *store.Tx) error {
	const because = "The server was restored from a backup. Payments made since then are missing, so budgets and the balance may show money " +
		"that is already spent, and agents that you revoked since may work again. Check each agent before you lift the freeze."
	owners, err := owner.All(tx)
	if err == nil && len(owners) == 0 {
		return errors.New("it holds no wallet")
	}
	for i := 0; err == nil && i < len(owners); i++ {
		err = cmp.Or(freeze(tx, owners[i].WalletID, because), audit.Record(tx, audit.Entry{WalletID: owners[i].WalletID, Action: "restore"}))
	}
	return err
}
