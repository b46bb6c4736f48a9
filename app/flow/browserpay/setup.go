package browserpay

import (
	"context"
	"strings"
	"time"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/identity"
	"purser/app/core/link"
	"purser/app/core/operation"
	"purser/app/core/spend"
)

// AdvanceSetup moves on an Operation that waits for the owner to change a card or add funds.
func (f *Flow) AdvanceSetup(ctx context.Context, operationID string) error {
	return operation.Run(ctx, f.DB, operationID, func(tx *store.Tx, op *operation.Operation, _ *CardAction) (operation.Call[CardAction], error) {
		if op.Final() {
			op.DueAt = time.Time{}
			return nil, nil
		}
		connection, err := identity.LoadConnection(tx, op.WalletID, op.ConnectionID)
		if err != nil {
			return nil, err
		}
		op.DueAt = op.Next.ExpiresAt
		switch supplied, err := spend.Supplied(tx, op); {
		case connection.Revoked():
			return nil, f.endSetup(tx, op, link.Failed)
		case supplied:
			return nil, f.endSetup(tx, op, link.Completed)
		case op.Overdue(tx.Now):
			return nil, f.endSetup(tx, op, link.Expired)
		default:
			return nil, err
		}
	})
}

func (f *Flow) endSetup(tx *store.Tx, op *operation.Operation, status link.Status) error {
	switch op.Key, op.Upstream = "", strings.ToUpper(string(status)); status {
	case link.Completed:
		op.Succeed(operation.Message{Code: "setup_completed", Text: "The owner has done it. That pays nothing. If a call needed it and you have not yet repeated that call, repeat it with the same facts."})
	case link.Cancelled:
		op.Fail(fault.New("setup_declined", "The owner said no. Do not ask again unless they do."))
	case link.Expired:
		op.Fail(spend.ErrAbandoned)
	default:
		op.Fail(fault.New(spend.Revoked, "The owner revoked this connection."))
	}
	return f.Spend.Links.Settle(tx, op.ID, status)
}

// SetupStatus is what a Link on a setup Operation reports. It is empty while that is open.
func SetupStatus(tx *store.Tx, walletID, operationID string) (link.Status, error) {
	op, err := operation.Load(tx, walletID, operationID)
	if err != nil {
		return "", err
	}
	return link.Status(strings.ToLower(op.Upstream)), nil
}
