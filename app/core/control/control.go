// Package control is what an owner can do to a wallet and its agents.
// Narrowing needs only a session; everything else needs a verified actor.
package control

import (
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
	// InvitationTTL is how long an invitation works.
	InvitationTTL time.Duration
}

// Account is a new owner.
type Account struct {
	Name     string
	Password owner.PasswordHash
	Currency money.Currency
}

// OpenAccount uses a setup ticket to create an owner, with a funded wallet and a test card.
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
	if err := ledger.Post(tx, w.ID, ledger.TopUp, s.OpeningBalance.Restate(w.Currency).Minor, ""); err != nil {
		return owner.Owner{}, err
	}
	if _, err := wallet.AddCard(tx, w.ID, wallet.TestCard); err != nil {
		return owner.Owner{}, err
	}
	return owner.Create(tx, name, account.Password, w.ID)
}

// TopUp adds sandbox funds, and wakes the purchases that wait for them.
func (s *Service) TopUp(tx *store.Tx, actor owner.Actor, amount int64) error {
	w, err := wallet.Load(tx, actor.WalletID)
	if err != nil {
		return err
	}
	if room := money.MaxMinor - w.Available.Minor - w.Reserved.Minor; amount <= 0 || amount > room {
		return fault.New(fault.Invalid, "The amount must be more than zero and at most %s.", w.Currency.Of(room))
	}
	if err := actor.RequireVerified(); err != nil {
		return err
	}
	if err := ledger.Post(tx, w.ID, ledger.TopUp, amount, ""); err != nil {
		return err
	}
	return operation.WakeWallet(tx, w.ID)
}
