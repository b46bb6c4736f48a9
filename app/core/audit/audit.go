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
	// ConnectionID is the wallet's own id when the owner acted. Record fills that in.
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
	entry.Action = label.Cut(entry.Action, maxActionLength)
	act := &Act{entry: entry, db: db}
	return store.WithRider(context.WithValue(ctx, actKey{}, act), act.record), act
}

// About names the subject of the act that ctx belongs to.
func About(ctx context.Context, subject string) {
	if act, ok := ctx.Value(actKey{}).(*Act); ok {
		act.entry.Subject = subject
	}
}

// OutcomeOf is how the log words a result.
func OutcomeOf(result error) string {
	if result == nil {
		return OK
	}
	if refusal, ok := fault.From(result); ok {
		return string(refusal.Code)
	}
	return string(fault.Internal)
}

// End writes the row if no write has carried it. An act that is refused after
// it has written gets a second row, with the refusal.
func (a *Act) End(ctx context.Context, result error) error {
	if result != nil {
		a.entry.Outcome, a.recorded = OutcomeOf(result), false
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
	return Record(tx, a.entry)
}
