// Package control is what an owner can do to a wallet and its agents.
// Narrowing needs only a session; everything else needs a verified actor.
package control

import (
	"cmp"
	"time"

	"purser/app/base/fault"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/client"
	"purser/app/core/ledger"
	"purser/app/core/link"
	"purser/app/core/operation"
	"purser/app/core/owner"
	"purser/app/core/token"
	"purser/app/core/wallet"
)

// Service holds what the owner's use cases need.
type Service struct {
	Clients *client.Registry
	Tokens  *token.Service
	Links   *link.Service
	// OpeningBalance is restated in each new wallet's currency.
	OpeningBalance money.Money
	// Live wallets hold real money, so only the admin can fund them.
	Live bool
	// TestCards is set where a new wallet opens with one.
	TestCards bool
	// InvitationTTL is how long an invitation works.
	InvitationTTL time.Duration
}

// Account is a new owner.
type Account struct {
	Name     string
	Password owner.PasswordHash
	Currency money.Currency
}

// OpenAccount uses a setup ticket to create an owner and their wallet.
func (s *Service) OpenAccount(tx *store.Tx, ticket string, account Account) (owner.Owner, error) {
	name, err := owner.CleanName(account.Name)
	if err != nil {
		return owner.Owner{}, err
	}
	if _, err := owner.UseTicket(tx, owner.ForSetup, ticket); err != nil {
		return owner.Owner{}, err
	}
	w, err := wallet.Create(tx, name, account.Currency)
	if err != nil {
		return owner.Owner{}, err
	}
	if !s.Live {
		err = ledger.Post(tx, ledger.Party{WalletID: w.ID}, ledger.TopUp, s.OpeningBalance.Restate(w.Currency).Minor)
	}
	if err == nil && s.TestCards {
		_, err = wallet.AddCard(tx, w.ID, wallet.TestCards[0])
	}
	if err != nil {
		return owner.Owner{}, err
	}
	return owner.Create(tx, name, account.Password, w.ID)
}

// TopUp adds sandbox funds to the actor's own wallet.
func (s *Service) TopUp(tx *store.Tx, actor owner.Actor, amount int64) error {
	if s.Live {
		return fault.New(fault.Invalid, "This wallet holds real money, so only the admin can add to it.")
	}
	return fund(tx, actor.WalletID, amount, actor.RequireVerified())
}

// Allot adds to an owner's balance or, for a negative amount, takes from it.
// funded is the wallet's net funding as the page showed it.
func (s *Service) Allot(tx *store.Tx, admin owner.Actor, walletID string, funded, amount int64) error {
	books, err := ledger.Reconcile(tx, walletID)
	if err != nil {
		return err
	}
	if books.Funded != funded {
		return fault.New(fault.Conflict, "That balance was already changed after the page was shown, so it was not changed again. Check it first.")
	}
	return fund(tx, walletID, amount, admin.RequireAdmin())
}

// fund checks the amount before it minds denied, so that a mistake in it costs no verification.
func fund(tx *store.Tx, walletID string, amount int64, denied error) error {
	w, err := wallet.Load(tx, walletID)
	if err != nil {
		return err
	}
	party := ledger.Party{WalletID: walletID}
	switch room := money.MaxMinor - w.Available.Minor - w.Reserved.Minor; {
	case amount > room:
		return fault.New(fault.Invalid, "The amount must be at most %s.", w.Currency.Of(room))
	case amount < 0 && -amount > w.Available.Minor:
		return fault.New(fault.Invalid, "Only %s is available to take back.", w.Available)
	case denied != nil:
		return denied
	case amount < 0:
		return ledger.Post(tx, party, ledger.Withdraw, -amount)
	}
	return cmp.Or(ledger.Post(tx, party, ledger.TopUp, amount), operation.WakeForFunds(tx, walletID))
}
