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
	satisfied, err := db.Await(ctx, operationID, wait, func(tx *store.Tx) (_ bool, err error) {
		if op, err = Load(tx, caller.WalletID, operationID); err != nil {
			return false, err
		}
		if seen < 0 {
			seen = op.Revision
			audit.About(ctx, op.ID)
		}
		return wait == 0 || !op.Settling() || op.Revision != seen, caller.Require(ReadScopes[op.Kind])
	})
	return op, !satisfied, err
}

// AwaitNext waits for up to wait for op's flow to move it on, and returns it as it then stands.
func AwaitNext(ctx context.Context, db *store.DB, op *Operation, wait time.Duration) (next *Operation, err error) {
	_, err = db.Await(ctx, op.ID, wait, func(tx *store.Tx) (_ bool, err error) {
		next, err = Load(tx, op.WalletID, op.ID)
		return err == nil && next.Revision != op.Revision, err
	})
	return next, err
}
