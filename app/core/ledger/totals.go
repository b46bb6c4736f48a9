package ledger

import (
	"time"

	"purser/app/base/store"
)

const day = 24 * time.Hour

// Totals are money that went out to payees and came back from them.
type Totals struct{ Paid, Returned int64 }

// Net is what stayed spent.
func (t Totals) Net() int64 { return t.Paid - t.Returned }

// SpentBy is all that a connection has spent, under any mandate.
func SpentBy(tx *store.Tx, connectionID string) (t Totals, err error) {
	err = tx.Row(`SELECT coalesce(sum(paid), 0), coalesce(sum(returned), 0) FROM spending WHERE connection_id = ?`, connectionID).Scan(&t.Paid, &t.Returned)
	return t, err
}

// Reconciliation sets what a wallet should hold, from what came and went, beside what it does.
type Reconciliation struct {
	Funded int64
	Totals
	Available, Reserved int64
}

// Difference is zero when the books agree.
func (r Reconciliation) Difference() int64 { return r.Available + r.Reserved - (r.Funded - r.Net()) }

// Reconcile adds up a wallet's whole life.
func Reconcile(tx *store.Tx, walletID string) (r Reconciliation, err error) {
	err = tx.Row(`
		SELECT w.funded, coalesce(sum(s.paid), 0), coalesce(sum(s.returned), 0), w.available, w.reserved
		FROM wallets w LEFT JOIN connections c ON c.wallet_id = w.id LEFT JOIN spending s ON s.connection_id = c.id
		WHERE w.id = ?`, walletID).Scan(&r.Funded, &r.Paid, &r.Returned, &r.Available, &r.Reserved)
	return r, err
}

// Day is what a wallet paid and got back on one day, in UTC.
type Day struct {
	Date time.Time
	Totals
}

// Daily returns the last so many days, oldest first, with none left out.
func Daily(tx *store.Tx, walletID string, count int) ([]Day, error) {
	first := tx.Now.Truncate(day).AddDate(0, 0, 1-count)
	days := make([]Day, count)
	for i := range days {
		days[i].Date = first.AddDate(0, 0, i)
	}
	firstDay := first.UnixMilli() / day.Milliseconds()
	return days, store.Each(tx, func(row store.Row) error {
		var i, paid, returned int64
		err := row.Scan(&i, &paid, &returned)
		days[i].Paid += paid
		days[i].Returned += returned
		return err
	}, `SELECT s.day - ?1, s.paid, s.returned FROM connections c JOIN spending s ON s.connection_id = c.id
		WHERE c.wallet_id = ?2 AND s.day >= ?1 AND s.day < ?1 + ?3`, firstDay, walletID, count)
}
