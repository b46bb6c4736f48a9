package operation

import (
	"context"
	"time"

	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/identity"
)

// URIPrefix and an id name an Operation as an MCP resource.
const URIPrefix = "clink://operations/"

// Await reads an Operation for a caller. While it is settling, Await waits for
// up to wait for its next revision, and reports whether that wait came to nothing.
func Await(ctx context.Context, db *store.DB, caller identity.Caller, operationID string, wait time.Duration) (op *Operation, unchanged bool, err error) {
	seen := -1
	op, satisfied, err := store.Await(ctx, db, operationID, wait, func(tx *store.Tx) (*Operation, error) {
		op, err := Load(tx, caller.WalletID, operationID)
		if err != nil {
			return nil, err
		}
		if seen < 0 {
			seen = op.Revision
			audit.About(ctx, op.ID)
		}
		return op, caller.Require(ReadScopes[op.Kind])
	}, func(op *Operation) bool { return wait == 0 || !op.Settling() || op.Revision != seen })
	return op, !satisfied, err
}

// AwaitNext waits for up to wait for op's flow to move it on, and returns it as it then stands.
func AwaitNext(ctx context.Context, db *store.DB, op *Operation, wait time.Duration) (*Operation, error) {
	next, _, err := store.Await(ctx, db, op.ID, wait,
		func(tx *store.Tx) (*Operation, error) { return Load(tx, op.WalletID, op.ID) },
		func(next *Operation) bool { return next.Revision != op.Revision })
	return next, err
}
