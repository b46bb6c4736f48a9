// Package audit records every tool call, resource read and owner action.
package audit

import (
	"context"
	"time"

	"purser/app/base/fault"
	"purser/app/base/label"
	"purser/app/base/store"
)

// OK is the outcome of an act that was not refused.
const OK = "ok"

const maxActionLength = 64

// Entry is one row of the log. It holds no arguments, so no secret can reach it.
type Entry struct {
	ID       int64
	At       time.Time
	WalletID string
	// ConnectionID is empty when the owner acted.
	ConnectionID string
	Action       string
	// Subject is the id of what was read or changed, where there is one.
	Subject string
	Outcome string
}

// Act is something being done that must leave a row.
type Act struct {
	entry    Entry
	db       *store.DB
	recorded bool
}

type actKey struct{}

// Begin starts an act. The first write made with the returned context carries
// the act's row, so that the two commit together. End must follow.
func Begin(ctx context.Context, db *store.DB, entry Entry) (context.Context, *Act) {
	entry.Action, entry.Outcome = label.Cut(entry.Action, maxActionLength), OK
	act := &Act{entry: entry, db: db}
	return store.WithRider(context.WithValue(ctx, actKey{}, act), act.record), act
}

// About names the subject of the act that ctx belongs to.
func About(ctx context.Context, subject string) {
	if act, ok := ctx.Value(actKey{}).(*Act); ok {
		act.entry.Subject = subject
	}
}

// End writes the row if no write has carried it. An act that is refused after
// it has written gets a second row, with the refusal.
func (a *Act) End(ctx context.Context, result error) error {
	if result != nil {
		a.entry.Outcome, a.recorded = string(fault.Internal), false
		if refusal, ok := fault.From(result); ok {
			a.entry.Outcome = string(refusal.Code)
		}
	}
	if a.recorded {
		return nil
	}
	// A caller that hangs up is still recorded.
	return a.db.Write(store.WithRider(context.WithoutCancel(ctx), nil), a.record)
}

func (a *Act) record(tx *store.Tx) error {
	if a.recorded {
		return nil
	}
	tx.OnCommit(func() { a.recorded = true })
	e := a.entry
	return tx.Exec(`INSERT INTO audit (at, wallet_id, connection_id, action, subject, outcome) VALUES (?, ?, ?, ?, ?, ?)`,
		tx.Now, e.WalletID, e.ConnectionID, e.Action, e.Subject, e.Outcome)
}

// LastUse returns when a connection last made a call, or the zero time.
func LastUse(tx *store.Tx, connectionID string) (time.Time, error) {
	at, err := store.Column[time.Time](tx.Row(`SELECT at FROM audit WHERE connection_id = ? ORDER BY id DESC LIMIT 1`, connectionID))
	return at, store.Missing(err, nil)
}
