package operation

import (
	"errors"
	"time"

	"purser/app/base/fault"
	"purser/app/base/store"
)

// DueTopic changes whenever work becomes due at once.
const DueTopic = "due"

// ErrNotFound is also the answer for another wallet's Operation.
var ErrNotFound = fault.New(fault.NotFound, "There is no Operation with that operationId. Use the operation_id that the original tool returned.")

// Save writes the Operation and wakes whoever waits on it.
func (o *Operation) Save(tx *store.Tx) error {
	tx.Changed(o.ID)
	if !o.DueAt.IsZero() && !o.DueAt.After(tx.Now) {
		tx.Changed(DueTopic)
	}
	o.noteRevision(tx.Now)
	if o.stored {
		return tx.Exec(`
			UPDATE operations SET status = ?, revision = ?, holds_slot = ?, due_at = ?, watching = ?, held_money = ?,
				key = NULLIF(?, ''), ucp_order_id = NULLIF(?, ''), body = ? WHERE id = ?`,
			o.Status, o.Revision, o.HoldsSlot, o.DueAt, o.Watching, o.HeldMoney, o.Key, o.Resources.UCPOrderID, store.JSON(o), o.ID)
	}
	o.stored = true
	return tx.Exec(`
		INSERT INTO operations (id, wallet_id, connection_id, kind, status, revision, holds_slot, due_at, watching, held_money, key, body, created_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULLIF(?, ''), ?, ?)`,
		o.ID, o.WalletID, o.ConnectionID, o.Kind, o.Status, o.Revision, o.HoldsSlot, o.DueAt, o.Watching, o.HeldMoney, o.Key, store.JSON(o), o.CreatedAt)
}

const columns = `id, wallet_id, connection_id, kind, status, revision, holds_slot, due_at, watching, held_money, coalesce(key, ''), body, created_at`

func scan(row store.Row) (*Operation, error) {
	o := Operation{stored: true}
	err := row.Scan(&o.ID, &o.WalletID, &o.ConnectionID, &o.Kind, &o.Status, &o.Revision, &o.HoldsSlot, &o.DueAt, &o.Watching,
		&o.HeldMoney, &o.Key, store.JSON(&o), &o.CreatedAt)
	if err != nil {
		return nil, store.Missing(err, ErrNotFound)
	}
	o.savedRevision = o.Revision
	return &o, nil
}

// WithKey finds the wallet's Operation that stands for key. It is nil if none does.
func WithKey(tx *store.Tx, walletID, key string) (*Operation, error) {
	op, err := scan(tx.Row(`SELECT `+columns+` FROM operations WHERE key = ? AND wallet_id = ?`, key, walletID))
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return op, err
}

// WithUCPOrder finds up to two of the wallet's checkouts that a merchant gave this order id.
func WithUCPOrder(tx *store.Tx, walletID, orderID string) ([]*Operation, error) {
	return store.All(tx, scan, `SELECT `+columns+` FROM operations WHERE ucp_order_id = ? AND wallet_id = ? LIMIT 2`, orderID, walletID)
}

// Load reads one of the wallet's Operations.
func Load(tx *store.Tx, walletID, operationID string) (*Operation, error) {
	return scan(tx.Row(`SELECT `+columns+` FROM operations WHERE id = ? AND wallet_id = ?`, operationID, walletID))
}

// loadDue reads an Operation for its flow to advance. Its id comes from Due, never from a caller.
func loadDue(tx *store.Tx, operationID string) (*Operation, error) {
	return scan(tx.Row(`SELECT `+columns+` FROM operations WHERE id = ?`, operationID))
}

// Due lists Operations of one kind whose time has come, the longest overdue first.
func Due(tx *store.Tx, kind Kind, limit int) ([]string, error) {
	return store.All(tx, store.Column[string],
		`SELECT id FROM operations WHERE kind = ? AND due_at <= ? ORDER BY due_at LIMIT ?`, kind, tx.Now, limit)
}

// Wake makes an Operation due at once.
func Wake(tx *store.Tx, operationID string) error {
	tx.Changed(DueTopic)
	return tx.Exec(`UPDATE operations SET due_at = ? WHERE id = ?`, tx.Now, operationID)
}

// WakeWallet makes all of a wallet's live Operations due at once, so that each
// flow looks again at funds and authority.
func WakeWallet(tx *store.Tx, walletID string) error {
	tx.Changed(DueTopic)
	return tx.Exec(`UPDATE operations SET due_at = ?1 WHERE wallet_id = ?2 AND due_at IS NOT NULL AND NOT watching AND due_at > ?1`, tx.Now, walletID)
}

// WakeForFunds is WakeWallet for just the Operations that wait for funds.
func WakeForFunds(tx *store.Tx, walletID string) error {
	tx.Changed(DueTopic)
	return tx.Exec(`UPDATE operations SET due_at = ?1 WHERE wallet_id = ?2 AND due_at IS NOT NULL AND NOT watching
		AND body ->> '$.next.params.setup_kind' = 'FUNDS'`, tx.Now, walletID)
}

// OpenOrders counts a connection's waiting approvals and held orders, including
// those past their time that the sweeper has not reached.
func OpenOrders(tx *store.Tx, connectionID string) (int, error) {
	return store.Column[int](tx.Row(`SELECT count(*) FROM operations WHERE connection_id = ? AND holds_slot`, connectionID))
}

// Live counts a connection's Operations that are not over.
func Live(tx *store.Tx, walletID, connectionID string) (int, error) {
	return store.Column[int](tx.Row(`
		SELECT count(*) FROM operations WHERE wallet_id = ? AND connection_id = ? AND due_at IS NOT NULL AND NOT watching`, walletID, connectionID))
}

// Prune deletes some Operations that ended without ever holding money and are older than keep, and returns how many.
func Prune(tx *store.Tx, keep time.Duration) (int64, error) {
	return tx.Count(`DELETE FROM operations WHERE rowid IN (
		SELECT rowid FROM operations WHERE due_at IS NULL AND NOT held_money AND created_at < ? LIMIT ?)`, tx.Now.Add(-keep), store.PruneBatch)
}
