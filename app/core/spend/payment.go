package spend

import (
	"fmt"
	"time"

	"purser/app/base/id"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/ledger"
	"purser/app/core/mandate"
	"purser/app/core/operation"
)

// Status is where a payment's money is.
type Status string

// A payment ends once, as Captured or Released.
const (
	Reserved Status = "reserved"
	Captured Status = "captured"
	Released Status = "released"
)

// Payment is a reservation and what became of it.
type Payment struct {
	ID           string
	OperationID  string
	WalletID     string
	ConnectionID string
	MandateID    string
	Kind         operation.Kind
	// Purchase.Amount is what was reserved.
	operation.Purchase
	Charged   money.Money
	Status    Status
	CreatedAt time.Time
	EndedAt   time.Time
}

func reserve(tx *store.Tx, op *operation.Operation, cover *mandate.Mandate) (*Payment, error) {
	p := &Payment{
		ID: id.New("order"), OperationID: op.ID, WalletID: op.WalletID, ConnectionID: op.ConnectionID, MandateID: cover.ID,
		Kind: op.Kind, Purchase: op.Purchase, Charged: cover.Currency.Of(0), Status: Reserved, CreatedAt: tx.Now,
	}
	err := tx.Exec(`
		INSERT INTO payments (id, operation_id, wallet_id, connection_id, mandate_id, kind,
			merchant, merchant_name, description, currency, amount, status, created_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		p.ID, p.OperationID, p.WalletID, p.ConnectionID, p.MandateID, p.Kind,
		p.Merchant, p.MerchantName, p.Description, p.Amount.Currency, p.Amount.Minor, p.Status, p.CreatedAt)
	if err != nil {
		return nil, err
	}
	if err := cover.Reserve(tx, p.Amount.Minor); err != nil {
		return nil, err
	}
	op.Resources.PaymentOrderID = p.ID
	return p, ledger.Post(tx, p.WalletID, ledger.Reserve, p.Amount.Minor, p.ID)
}

// Capture spends charged, which may be less than was reserved, and frees the rest.
func (p *Payment) Capture(tx *store.Tx, charged int64) error { return p.end(tx, Captured, charged) }

func (p *Payment) end(tx *store.Tx, status Status, charged int64) error {
	if p.Status == Captured || p.Status == Released || charged < 0 || charged > p.Amount.Minor {
		return fmt.Errorf("payment %s of %d is %s, and cannot be %s for %d", p.ID, p.Amount.Minor, p.Status, status, charged)
	}
	p.Status, p.Charged.Minor, p.EndedAt = status, charged, tx.Now
	if err := tx.Exec(`UPDATE payments SET status = ?, charged = ?, ended_at = ? WHERE id = ?`, status, charged, tx.Now, p.ID); err != nil {
		return err
	}
	cover, err := mandate.Load(tx, p.WalletID, p.MandateID)
	if err != nil {
		return err
	}
	if err := cover.Settle(tx, p.Amount.Minor, charged); err != nil {
		return err
	}
	if err := ledger.Post(tx, p.WalletID, ledger.Capture, charged, p.ID); err != nil {
		return err
	}
	return ledger.Post(tx, p.WalletID, ledger.Release, p.Amount.Minor-charged, p.ID)
}
