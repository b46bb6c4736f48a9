package operation

import (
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
	if o.stored {
		return tx.Exec(`UPDATE operations SET status = ?, revision = ?, holds_slot = ?, due_at = ?, body = ? WHERE id = ?`,
			o.Status, o.Revision, o.HoldsSlot, o.DueAt, store.JSON(o), o.ID)
	}
	o.stored = true
	return tx.Exec(`INSERT INTO operations (`+columns+`) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		o.ID, o.WalletID, o.ConnectionID, o.Kind, o.Status, o.Revision, o.HoldsSlot, o.DueAt, store.JSON(o), o.CreatedAt)
}

const columns = `id, wallet_id, connection_id, kind, status, revision, holds_slot, due_at, body, created_at`

func scan(row store.Row) (*Operation, error) {
	o := Operation{stored: true}
	err := row.Scan(&o.ID, &o.WalletID, &o.ConnectionID, &o.Kind, &o.Status, &o.Revision, &o.HoldsSlot, &o.DueAt, store.JSON(&o), &o.CreatedAt)
	if err != nil {
		return nil, store.Missing(err, ErrNotFound)
	}
	return &o, nil
}

// Load reads one of the wallet's Operations.
func Load(tx *store.Tx, walletID, operationID string) (*Operation, error) {
	return scan(tx.Row(`SELECT `+columns+` FROM operations WHERE id = ? AND wallet_id = ?`, operationID, walletID))
}

// LoadDue reads an Operation for its flow to advance. Its id must come from Due, never from a caller.
func LoadDue(tx *store.Tx, operationID string) (*Operation, error) {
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
	return tx.Exec(`UPDATE operations SET due_at = ?1 WHERE wallet_id = ?2 AND due_at IS NOT NULL AND due_at > ?1`, tx.Now, walletID)
}

// OpenOrders counts a connection's waiting approvals and held orders, including
// those past their time that the sweeper has not reached.
func OpenOrders(tx *store.Tx, connectionID string) (int, error) {
	return store.Column[int](tx.Row(`SELECT count(*) FROM operations WHERE connection_id = ? AND holds_slot`, connectionID))
}
