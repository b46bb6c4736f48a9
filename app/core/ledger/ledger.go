// Package ledger is the double-entry record of every wallet's money.
package ledger

import (
	"purser/app/base/store"
)

// Kind is why money moved. It fixes the two accounts of an entry.
type Kind string

// The kinds of entry.
const (
	TopUp    Kind = "top_up"
	Withdraw Kind = "withdraw"
	Reserve  Kind = "reserve"
	Release  Kind = "release"
	Capture  Kind = "capture"
	Refund   Kind = "refund"
	// The adjustments are a provider's later word on what was charged.
	AdjustUp   Kind = "adjust_up"
	AdjustDown Kind = "adjust_down"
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
	TopUp:      {funding, available},
	Withdraw:   {available, funding},
	Reserve:    {available, reserved},
	Release:    {reserved, available},
	Capture:    {reserved, payee},
	Refund:     {payee, available},
	AdjustUp:   {available, payee},
	AdjustDown: {payee, available},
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

// Party is whose money an entry moves, and for which payment. Funding has only a wallet.
type Party struct{ WalletID, ConnectionID, PaymentID string }

// Post moves amount between the kind's two accounts. Zero moves nothing.
func Post(tx *store.Tx, party Party, kind Kind, amount int64) error {
	if amount == 0 {
		return nil
	}
	r := routes[kind]
	// INSERT … SELECT would be shorter, but with a trigger on the table it builds a temporary one each time.
	return tx.Exec(`
		INSERT INTO ledger (wallet_id, kind, source, target, amount, payment_id, connection_id, available_after, reserved_after, posted_at)
		VALUES (?1, ?2, ?3, ?4, ?5, NULLIF(?6, ''), NULLIF(?7, ''), (SELECT available + ?8 FROM wallets WHERE id = ?1),
			(SELECT reserved + ?9 FROM wallets WHERE id = ?1), (SELECT max(posted_at, ?10) FROM wallets WHERE id = ?1))`,
		party.WalletID, kind, r.source, r.target, amount, party.PaymentID, party.ConnectionID, r.change(available, amount), r.change(reserved, amount), tx.Now)
}
