package ledger

import (
	"cmp"
	"math"
	"slices"
	"time"

	"purser/app/base/store"
)

// Groups of kinds.
var (
	// Purchases move money to or from a payee.
	Purchases = []Kind{Capture, Refund, AdjustUp, AdjustDown}
	// Movements are all that change what a wallet holds.
	Movements = append(slices.Clip(Purchases), TopUp, Withdraw)
	// Holds only set money aside, and back.
	Holds = []Kind{Reserve, Release}
)

// Entry is one line of a statement.
type Entry struct {
	ID       int64
	PostedAt time.Time
	Kind     Kind
	Amount   int64
	// Available and Reserved are the wallet's, after the entry.
	Available, Reserved int64
	// The rest is empty for funding.
	PaymentID, ConnectionID, Merchant, MerchantName, Description string
	// Purchase is the kind of the payment's Operation.
	Purchase string
}

// Balance is all that the wallet held after the entry.
func (e Entry) Balance() int64 { return e.Available + e.Reserved }

// Change is what the entry did to the balance or, for a hold, to the available money.
func (e Entry) Change() int64 {
	r := routes[e.Kind]
	return cmp.Or(r.change(available, e.Amount), r.change(reserved, e.Amount))
}

// Filter chooses a statement's entries.
type Filter struct {
	WalletID string
	// ConnectionID is empty for all. It must be one of the wallet's.
	ConnectionID string
	Kinds        []Kind
	// From is the earliest time. The page begins just below Before and BeforeID.
	From, Before time.Time
	BeforeID     int64
}

// After returns the filter for the page that follows e.
func (f Filter) After(e Entry) Filter {
	f.Before, f.BeforeID = e.PostedAt, e.ID
	return f
}

// pageParts are what lies below a cursor: the rest of its millisecond, then earlier ones. As one
// condition, SQLite would walk all of that millisecond, which is long if the clock has gone back.
var pageParts = []string{`l.posted_at = ?5 AND l.id < ?6 AND ?5 >= ?4`, `l.posted_at >= ?4 AND l.posted_at < ?5`}

// Statement lists entries, newest first. Each kind is read along its own index, so no filter makes it scan.
func Statement(tx *store.Tx, f Filter, limit int) ([]Entry, error) {
	column, party := "wallet_id", f.WalletID
	if f.ConnectionID != "" {
		column, party = "connection_id", f.ConnectionID
	}
	before := int64(math.MaxInt64)
	if !f.Before.IsZero() {
		before = f.Before.UnixMilli()
	}
	var page []Entry
	for _, part := range pageParts {
		for _, kind := range f.Kinds {
			found, err := store.All(tx, scanEntry, `
				SELECT l.id, l.posted_at, l.kind, l.amount, l.available_after, l.reserved_after,
					coalesce(p.id, ''), coalesce(p.connection_id, ''), coalesce(p.merchant, ''), coalesce(p.merchant_name, ''),
					coalesce(p.description, ''), coalesce(p.kind, '')
				FROM ledger l LEFT JOIN payments p ON p.id = l.payment_id
				WHERE l.`+column+` = ?1 AND l.kind = ?2 AND `+part+`
				ORDER BY l.posted_at DESC, l.id DESC LIMIT ?3`, party, kind, limit, f.From.UnixMilli(), before, f.BeforeID)
			if err != nil {
				return nil, err
			}
			page = append(page, found...)
			slices.SortFunc(page, func(a, b Entry) int { return cmp.Compare(b.ID, a.ID) })
			if len(page) >= limit {
				page, f.From = page[:limit], page[limit-1].PostedAt
			}
		}
	}
	return page, nil
}

func scanEntry(row store.Row) (e Entry, err error) {
	err = row.Scan(&e.ID, &e.PostedAt, &e.Kind, &e.Amount, &e.Available, &e.Reserved,
		&e.PaymentID, &e.ConnectionID, &e.Merchant, &e.MerchantName, &e.Description, &e.Purchase)
	return e, err
}
