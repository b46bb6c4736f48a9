package spend

import (
	"fmt"
	"strings"

	"purser/app/base/fault"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/ledger"
	"purser/app/core/operation"
)

const (
	refundAsked    = "asked"
	refundCredited = "credited"
	refundDeclined = "declined"
)

// Refundable is what is left to ask back.
func (p *Payment) Refundable() money.Money {
	return p.Amount.Currency.Of(max(0, p.Charged.Minor-p.Refunded-p.Refunding))
}

// CheckRefund refuses an amount that is more than is left.
func (p *Payment) CheckRefund(amount int64) error {
	if left := p.Refundable(); amount <= 0 || amount > left.Minor {
		return fault.New("refund_exceeds_payment", "amount must be at most what is left to refund, which is %s (%d). %s", left, left.Minor, p.Explain())
	}
	return nil
}

// AskRefund records that a refund is about to be asked of the provider, with refundID as its key. No money moves yet.
func (p *Payment) AskRefund(tx *store.Tx, refundID string, amount int64) error {
	if err := p.CheckRefund(amount); err != nil {
		return err
	}
	p.Refunding += amount
	return p.saveRefund(tx, refundID, amount, refundAsked)
}

// CreditRefund records the provider's word that money came back, whoever asked
// for it. It credits each id once, and restores the balance but no limit.
func (p *Payment) CreditRefund(tx *store.Tx, refundID string, amount int64) error {
	asked, status, err := p.loadRefund(tx, refundID)
	if err != nil || status == refundCredited {
		return err
	}
	if status == refundAsked {
		p.Refunding -= asked
	}
	// One that is ahead of its charge is left, to be credited once the charge is known.
	if amount = min(amount, p.Charged.Minor-p.Refunded); amount <= 0 && status != refundAsked {
		return nil
	}
	p.Refunded += amount
	if err := p.saveRefund(tx, refundID, amount, refundCredited); err != nil {
		return err
	}
	return p.post(tx, ledger.Refund, amount)
}

// DeclineRefund records the provider's no.
func (p *Payment) DeclineRefund(tx *store.Tx, refundID string) error {
	asked, status, err := p.loadRefund(tx, refundID)
	if err != nil || status != refundAsked {
		return err
	}
	p.Refunding -= asked
	return p.saveRefund(tx, refundID, asked, refundDeclined)
}

func (p *Payment) loadRefund(tx *store.Tx, refundID string) (amount int64, status string, err error) {
	err = tx.Row(`SELECT amount, status FROM refunds WHERE payment_id = ? AND id = ?`, p.ID, refundID).Scan(&amount, &status)
	return amount, status, store.Missing(err, nil)
}

func (p *Payment) saveRefund(tx *store.Tx, refundID string, amount int64, status string) error {
	err := tx.Exec(`
		INSERT INTO refunds (payment_id, id, amount, status, created_at) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET amount = excluded.amount, status = excluded.status`, p.ID, refundID, amount, status, tx.Now)
	if err != nil {
		return err
	}
	return tx.Exec(`UPDATE payments SET refunding = ?, refunded = ? WHERE id = ?`, p.Refunding, p.Refunded, p.ID)
}

// RefundEvents tells of each of the payment's refunds, for its receipt.
func (p *Payment) RefundEvents(tx *store.Tx) ([]operation.Event, error) {
	return store.All(tx, func(row store.Row) (event operation.Event, err error) {
		amount, status := p.Amount, ""
		err = row.Scan(&event.At, &amount.Minor, &status)
		event.Text = fmt.Sprintf("A refund of %s was %s.", amount, strings.Replace(status, refundAsked, "asked for", 1))
		return event, err
	}, `SELECT created_at, amount, status FROM refunds WHERE payment_id = ?`, p.ID)
}
