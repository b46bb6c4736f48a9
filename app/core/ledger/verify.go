package ledger

import (
	"errors"
	"fmt"

	"purser/app/base/store"
)

// Verify replays every entry, and checks the running totals against the result.
func Verify(tx *store.Tx) error {
	type totals struct{ available, reserved, funded int64 }
	replayed := map[string]totals{}
	err := store.Each(tx, func(row store.Row) error {
		var e Entry
		var walletID string
		if err := row.Scan(&e.ID, &walletID, &e.Kind, &e.Amount, &e.Available, &e.Reserved); err != nil {
			return err
		}
		r, was := routes[e.Kind], replayed[walletID]
		now := totals{was.available + r.change(available, e.Amount), was.reserved + r.change(reserved, e.Amount), was.funded - r.change(funding, e.Amount)}
		if replayed[walletID] = now; now.available != e.Available || now.reserved != e.Reserved {
			return fmt.Errorf("entry %d does not follow from the entries before it", e.ID)
		}
		return nil
	}, `SELECT id, wallet_id, kind, amount, available_after, reserved_after FROM ledger ORDER BY id`)
	if err != nil {
		return err
	}
	err = store.Each(tx, func(row store.Row) error {
		var walletID string
		var kept totals
		if err := row.Scan(&walletID, &kept.available, &kept.reserved, &kept.funded); err != nil || kept == replayed[walletID] {
			return err
		}
		return fmt.Errorf("the balance of wallet %s is not what its entries come to", walletID)
	}, `SELECT id, available, reserved, funded FROM wallets`)
	return errors.Join(err, store.Faults(tx, `
		SELECT format('the spending of %s on %s is not what its entries come to', connection_id, date(day * 86400, 'unixepoch')) FROM (
			SELECT connection_id, posted_at / 86400000 AS day, amount * (target = 'payee') AS paid, amount * (source = 'payee') AS returned
			FROM ledger WHERE 'payee' IN (source, target)
			UNION ALL SELECT connection_id, day, -paid, -returned FROM spending)
		GROUP BY connection_id, day HAVING sum(paid) <> 0 OR sum(returned) <> 0`))
}
