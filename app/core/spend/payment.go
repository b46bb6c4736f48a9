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
	// Sent is with a provider, and Unknown has been for too long. Only the provider's word or the owner's ends them.
	Sent     Status = "sent"
	Unknown  Status = "unknown"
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
	Charged money.Money
	// Refunding is asked for but not yet confirmed.
	Refunding, Refunded int64
	Status              Status
	CreatedAt           time.Time
	EndedAt             time.Time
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
	op.Resources.PaymentOrderID, op.HeldMoney = p.ID, true
	return p, p.post(tx, ledger.Reserve, p.Amount.Minor)
}

// Open reports whether the reservation has yet to end.
func (p *Payment) Open() bool { return p.Status != Captured && p.Status != Released }

// Release frees a reservation that was never sent. For one that was, see Reconcile.
func (p *Payment) Release(tx *store.Tx) error {
	if p.Status != Reserved {
		return fmt.Errorf("payment %s is %s, and cannot be released unasked", p.ID, p.Status)
	}
	return p.end(tx, Released, 0)
}

// Reconcile records the provider's word, or the owner's in review, on what was
// charged in all. It ends an open reservation, and posts any difference from
// what was recorded before as an adjustment.
func (p *Payment) Reconcile(tx *store.Tx, charged int64) error {
	if charged < 0 || charged > money.MaxMinor {
		return fmt.Errorf("payment %s cannot have been charged %d", p.ID, charged)
	}
	if p.Open() {
		status := Captured
		if charged == 0 {
			status = Released
		}
		if err := p.end(tx, status, min(charged, p.Amount.Minor)); err != nil {
			return err
		}
	}
	return p.adjust(tx, max(charged, p.Refunded)-p.Charged.Minor)
}

func (p *Payment) adjust(tx *store.Tx, by int64) error {
	if by == 0 {
		return nil
	}
	p.Charged.Minor += by
	if err := tx.Exec(`UPDATE payments SET charged = ? WHERE id = ?`, p.Charged.Minor, p.ID); err != nil {
		return err
	}
	cover, err := mandate.Load(tx, p.WalletID, p.MandateID)
	if err != nil {
		return err
	}
	if err := cover.Adjust(tx, by, p.EndedAt); err != nil {
		return err
	}
	if by > 0 {
		return p.post(tx, ledger.AdjustUp, by)
	}
	return p.post(tx, ledger.AdjustDown, -by)
}

// Capture spends charged, which may be less than was reserved, and frees the rest.
func (p *Payment) Capture(tx *store.Tx, charged int64) error { return p.end(tx, Captured, charged) }

func (p *Payment) end(tx *store.Tx, status Status, charged int64) error {
	if !p.Open() || charged < 0 || charged > p.Amount.Minor {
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
	if err := p.post(tx, ledger.Capture, charged); err != nil {
		return err
	}
	return p.post(tx, ledger.Release, p.Amount.Minor-charged)
}

func (p *Payment) post(tx *store.Tx, kind ledger.Kind, amount int64) error {
	err := ledger.Post(tx, ledger.Party{WalletID: p.WalletID, ConnectionID: p.ConnectionID, PaymentID: p.ID}, kind, amount)
	if err == nil && amount > 0 && (kind == ledger.Release || kind == ledger.Refund || kind == ledger.AdjustDown) {
		return operation.WakeForFunds(tx, p.WalletID)
	}
	return err
}
