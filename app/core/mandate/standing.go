package mandate

import (
	"purser/app/base/money"
	"purser/app/base/store"
)

// TermsInForce returns the terms of a connection's standing mandate, or nil if auto-pay is off.
func TermsInForce(tx *store.Tx, connectionID string) (*Terms, error) {
	m, err := StandingFor(tx, connectionID)
	if err != nil || m == nil || m.Status != Active {
		return nil, err
	}
	return &m.Terms, nil
}

// SetStanding switches a connection's standing mandate on with these terms, or
// off for nil. It is always the same mandate, so its spending is never reset.
func SetStanding(tx *store.Tx, walletID, connectionID string, currency money.Currency, terms *Terms) error {
	m, err := StandingFor(tx, connectionID)
	if err != nil || m == nil && terms == nil {
		return err
	}
	if terms == nil {
		m.Status = Off
		return m.Save(tx)
	}
	if err := terms.Check(); err != nil {
		return err
	}
	if m == nil {
		m = &Mandate{WalletID: walletID, ConnectionID: connectionID, Kind: Standing, Status: Active, Currency: currency, Terms: *terms}
		return m.Create(tx)
	}
	if terms.Renewal != m.Renewal {
		m.renewalFrom = tx.Now
	}
	m.Status, m.Terms = Active, *terms
	return m.Save(tx)
}
