// Package ledger is the double-entry record of every wallet's money.
package ledger

import (
	"fmt"

	"purser/app/base/store"
)

// Kind is why money moved. It fixes the two accounts of an entry.
type Kind string

// The kinds of entry.
const (
	TopUp   Kind = "top_up"
	Reserve Kind = "reserve"
	Release Kind = "release"
	Capture Kind = "capture"
)

type account string

const (
	available account = "available"
	reserved  account = "reserved"
	funding   account = "funding"
	payee     account = "payee"
)

type route struct{ source, target account }

var routes = map[Kind]route{
	TopUp:   {funding, available},
	Reserve: {available, reserved},
	Release: {reserved, available},
	Capture: {reserved, payee},
}

// change is what moving amount along the route does to one account.
func (r route) change(of account, amount int64) int64 {
	switch of {
	case r.source:
		return -amount
	case r.target:
		return amount
	}
	return 0
}

// Post moves amount between the kind's two accounts. Zero moves nothing.
// paymentID is empty for a top-up.
func Post(tx *store.Tx, walletID string, kind Kind, amount int64, paymentID string) error {
	if amount == 0 {
		return nil
	}
	r := routes[kind]
	posted, err := tx.Count(`
		INSERT INTO ledger (wallet_id, kind, source, target, amount, payment_id, available_after, reserved_after, posted_at)
		SELECT id, ?, ?, ?, ?, NULLIF(?, ''), available + ?, reserved + ?, ? FROM wallets WHERE id = ?`,
		kind, r.source, r.target, amount, paymentID, r.change(available, amount), r.change(reserved, amount), tx.Now, walletID)
	if err == nil && posted != 1 {
		return fmt.Errorf("no wallet %s to post to", walletID)
	}
	tx.Changed(walletID)
	return err
}
