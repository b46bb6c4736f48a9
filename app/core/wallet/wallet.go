// Package wallet keeps wallets and their cards. Balances move only through the ledger.
package wallet

import (
	"context"

	"purser/app/base/fault"
	"purser/app/base/id"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/identity"
)

// Wallet has one owner, one currency and one balance.
type Wallet struct {
	ID       string
	Name     string
	Currency money.Currency
	// FrozenBecause is empty unless the wallet is frozen.
	FrozenBecause string
	// Freezes counts how often it has been frozen.
	Freezes   int
	Available money.Money
	Reserved  money.Money
}

// Create opens an empty wallet.
func Create(tx *store.Tx, name string, currency money.Currency) (Wallet, error) {
	walletID := id.New("wal")
	err := tx.Exec(`INSERT INTO wallets (id, name, currency, created_at) VALUES (?, ?, ?, ?)`, walletID, name, currency, tx.Now)
	if err != nil {
		return Wallet{}, err
	}
	return Load(tx, walletID)
}

// Load reads a wallet with its balance.
func Load(tx *store.Tx, walletID string) (Wallet, error) {
	w := Wallet{ID: walletID}
	err := tx.Row(`SELECT name, currency, frozen, freezes, available, reserved FROM wallets WHERE id = ?`, walletID).
		Scan(&w.Name, &w.Currency, &w.FrozenBecause, &w.Freezes, &w.Available.Minor, &w.Reserved.Minor)
	w.Available.Currency, w.Reserved.Currency = w.Currency, w.Currency
	return w, err
}

// Frozen reports whether all spending is stopped.
func (w Wallet) Frozen() bool { return w.FrozenBecause != "" }

// SetFrozen stops all spending for a reason that the owner will read, or with none lets it resume.
func SetFrozen(tx *store.Tx, walletID, because string) error {
	return tx.Exec(`UPDATE wallets SET frozen = ?1, freezes = freezes + (?1 <> '') WHERE id = ?2`, because, walletID)
}

// CheckCurrency refuses any currency but the wallet's own.
func (w Wallet) CheckCurrency(currency money.Currency) *fault.Error {
	if currency == w.Currency {
		return nil
	}
	return fault.New(money.UnsupportedCurrency,
		"currency is %s, but this wallet pays only in %s and converts nothing. Ask for a price in %[2]s; do not convert it yourself.", currency, w.Currency)
}

// CurrencyFor is the currency to show prices in: the caller's wallet's, or fallback if it may not know that.
func CurrencyFor(ctx context.Context, db *store.DB, caller identity.Caller, fallback money.Currency) (money.Currency, error) {
	if !caller.Bound {
		return fallback, nil
	}
	w, err := store.Get(ctx, db, func(tx *store.Tx) (Wallet, error) { return Load(tx, caller.WalletID) })
	return w.Currency, err
}
