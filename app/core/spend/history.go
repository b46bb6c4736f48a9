package spend

import (
	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/operation"
)

// ErrNoOrder is also the answer for another wallet's order.
var ErrNoOrder = fault.New(fault.NotFound, "There is no such order with that orderId.")

var errNoPayment = fault.New(fault.NotFound, "There is no payment with that id.")

const selectPayment = `
	SELECT id, operation_id, wallet_id, connection_id, mandate_id, kind,
		merchant, merchant_name, description, currency, amount, charged, refunding, refunded, status, created_at, ended_at
	FROM payments `

func scanPayment(row store.Row) (*Payment, error) {
	var p Payment
	err := row.Scan(&p.ID, &p.OperationID, &p.WalletID, &p.ConnectionID, &p.MandateID, &p.Kind,
		&p.Merchant, &p.MerchantName, &p.Description, &p.Amount.Currency, &p.Amount.Minor, &p.Charged.Minor,
		&p.Refunding, &p.Refunded, &p.Status, &p.CreatedAt, &p.EndedAt)
	if err != nil {
		return nil, store.Missing(err, errNoPayment)
	}
	p.Charged.Currency = p.Amount.Currency
	return &p, nil
}

// LoadPayment reads one of the wallet's payments.
func LoadPayment(tx *store.Tx, walletID, paymentID string) (*Payment, error) {
	return scanPayment(tx.Row(selectPayment+`WHERE id = ? AND wallet_id = ?`, paymentID, walletID))
}

// PaymentOf reads op's latest payment. It is nil if op has reserved nothing.
func PaymentOf(tx *store.Tx, op *operation.Operation) (*Payment, error) {
	if op.Resources.PaymentOrderID == "" {
		return nil, nil
	}
	return LoadPayment(tx, op.WalletID, op.Resources.PaymentOrderID)
}

// FindOrder finds a purchase by any id that an agent was given for it: its
// payment's, its Operation's, or a UCP merchant's.
func FindOrder(tx *store.Tx, walletID, orderID string) (*operation.Operation, error) {
	if payment, err := LoadPayment(tx, walletID, orderID); err == nil {
		orderID = payment.OperationID
	} else if !fault.Is(err, fault.NotFound) {
		return nil, err
	}
	if op, err := operation.Load(tx, walletID, orderID); !fault.Is(err, fault.NotFound) {
		return op, err
	}
	found, err := operation.WithUCPOrder(tx, walletID, orderID)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, ErrNoOrder
	case len(found) > 1:
		return nil, fault.New(fault.Invalid, "orderId fits more than one order. Use the checkout's operation_id instead.")
	}
	return found[0], nil
}

// History lists a connection's payments, newest first, from just below the id
// before. An empty before starts at the newest.
func History(tx *store.Tx, connectionID, before string, limit int) ([]*Payment, error) {
	if before == "" {
		before = "~" // sorts after every id
	}
	return store.All(tx, scanPayment, selectPayment+`WHERE connection_id = ? AND id < ? ORDER BY id DESC LIMIT ?`, connectionID, before, limit)
}

// UnderWay lists the wallet's payments that are with a provider, oldest first.
func UnderWay(tx *store.Tx, walletID string, limit int) ([]*Payment, error) {
	return store.All(tx, scanPayment, selectPayment+`WHERE wallet_id = ? AND status IN ('sent', 'unknown') ORDER BY rowid LIMIT ?`, walletID, limit)
}
