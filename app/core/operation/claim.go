package operation

import (
	"context"
	"slices"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/identity"
)

// NotClaimable refuses ids that are stale, expired or not the caller's to use.
const NotClaimable fault.Code = "action_not_claimable"

// ErrStale refuses a claim on anything but the current action.
var ErrStale = fault.New(NotClaimable,
	"actionId and expectedRevision do not name an action that this tool can take now. Read the Operation with get_operation and follow its next_action; do not start the purchase again.")

// Claim names the action that an agent is answering.
type Claim struct {
	ActionID string `json:"action_id"`
	Revision int    `json:"revision"`
}

// Accepts is what a tool can continue.
type Accepts struct {
	Kinds   []Kind
	Actions []ActionType
}

// Continue takes a claim on an Operation's current action, and runs act in the
// same transaction. A claim that was accepted before does nothing, and returns
// the Operation as it stands. If act fails, the claim can be made again.
func Continue[State any](ctx context.Context, db *store.DB, caller identity.Caller, operationID string, claim Claim, accepts Accepts,
	act func(*store.Tx, *Operation, *State) error,
) (*Operation, error) {
	return store.Put(ctx, db, func(tx *store.Tx) (*Operation, error) {
		op, err := Load(tx, caller.WalletID, operationID)
		if err != nil {
			return nil, err
		}
		audit.About(ctx, op.ID)
		switch {
		case caller.ConnectionID != op.ConnectionID:
			return nil, fault.New(NotClaimable, "Only the connection that began this Operation can continue it.")
		case !slices.Contains(accepts.Kinds, op.Kind):
			return nil, ErrStale
		case slices.Contains(op.Accepted, claim):
			return op, nil
		case op.Next == nil, claim != Claim{op.Next.ID, op.Revision}, !slices.Contains(accepts.Actions, op.Next.Type), op.Overdue(tx.Now):
			return nil, ErrStale
		case len(op.Accepted) >= maxClaims:
			return nil, fault.New(NotClaimable, "This Operation has been continued %d times, which is the limit. Let it expire, and start a new one.", maxClaims)
		}
		op.Accepted, op.Scopes = append(op.Accepted, claim), caller.Scopes
		state, err := StateOf[State](op)
		if err != nil {
			return nil, err
		}
		if err := act(tx, op, state); err != nil {
			return nil, err
		}
		return op, op.SaveWith(tx, state)
	})
}

const maxClaims = 100
