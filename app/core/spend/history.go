package spend

import (
	"purser/app/base/fault"
	"purser/app/base/store"
)

var errNoPayment = fault.New(fault.NotFound, "There is no payment with that id.")

const selectPayment = `
	SELECT id, operation_id, wallet_id, connection_id, mandate_id, kind,
		merchant, merchant_name, description, currency, amount, charged, status, created_at, ended_at
	FROM payments `

func scanPayment(row store.Row) (*Payment, error) {
	var p Payment
	err := row.Scan(&p.ID, &p.OperationID, &p.WalletID, &p.ConnectionID, &p.MandateID, &p.Kind,
		&p.Merchant, &p.MerchantName, &p.Description, &p.Amount.Currency, &p.Amount.Minor, &p.Charged.Minor, &p.Status, &p.CreatedAt, &p.EndedAt)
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

// History lists a connection's payments, newest first, from just below the id
// before. An empty before starts at the newest.
func History(tx *store.Tx, connectionID, before string, limit int) ([]*Payment, error) {
	if before == "" {
		before = "~" // sorts after every id
	}
	return store.All(tx, scanPayment, selectPayment+`WHERE connection_id = ? AND id < ? ORDER BY id DESC LIMIT ?`, connectionID, before, limit)
}
