package audit

import (
	"cmp"
	"slices"
	"time"

	"purser/app/base/store"
)

const selectEntry = `SELECT id, at, wallet_id, connection_id, action, subject, outcome FROM audit `

func scanEntry(row store.Row) (e Entry, err error) {
	err = row.Scan(&e.ID, &e.At, &e.WalletID, &e.ConnectionID, &e.Action, &e.Subject, &e.Outcome)
	return e, err
}

// LastUse returns when a connection last made a call, or the zero time.
func LastUse(tx *store.Tx, connectionID string) (time.Time, error) {
	at, err := store.Column[time.Time](tx.Row(`SELECT at FROM audit WHERE connection_id = ? ORDER BY id DESC LIMIT 1`, connectionID))
	return at, store.Missing(err, nil)
}

// Actions lists what a connection has used. It hops from one action to the next
// in the index, so it costs the same however long the log is.
func Actions(tx *store.Tx, connectionID string) ([]string, error) {
	return store.All(tx, store.Column[string], `
		WITH RECURSIVE used (action) AS (
			SELECT min(action) FROM audit WHERE connection_id = ?1
			UNION ALL
			SELECT (SELECT min(action) FROM audit WHERE connection_id = ?1 AND action > used.action) FROM used WHERE action IS NOT NULL)
		SELECT action FROM used WHERE action IS NOT NULL`, connectionID)
}

// Page lists entries of the given connections, newest first, from just below the id before. An empty action is any.
func Page(tx *store.Tx, connectionIDs []string, action string, before int64, limit int) ([]Entry, error) {
	var page []Entry
	floor := int64(0)
	for _, connectionID := range connectionIDs {
		query, args := `WHERE connection_id = ? AND id < ? AND id > ? `, []any{connectionID, before, floor}
		if action != "" {
			// Left to itself, SQLite walks all of the connection's rows to find a rare action.
			query, args = `INDEXED BY audit_by_action `+query+`AND action = ? `, append(args, action)
		}
		found, err := store.All(tx, scanEntry, selectEntry+query+`ORDER BY id DESC LIMIT ?`, append(args, limit)...)
		if err != nil {
			return nil, err
		}
		page = append(page, found...)
		slices.SortFunc(page, func(a, b Entry) int { return cmp.Compare(b.ID, a.ID) })
		if len(page) >= limit {
			page, floor = page[:limit], page[limit-1].ID
		}
	}
	return page, nil
}
