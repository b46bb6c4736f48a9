package operation

import (
	"context"
	"time"

	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/identity"
)

// URIPrefix, followed by its id, names an Operation as an MCP resource.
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
		return wait == 0 || !op.Settling() || op.Revision != seen, caller.Require(readScopes[op.Kind])
	})
	return op, !satisfied, err
}
