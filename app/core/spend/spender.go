package spend

import (
	"purser/app/base/fault"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/identity"
	"purser/app/core/mandate"
	"purser/app/core/page"
	"purser/app/core/wallet"
)

// Spender is a connection and its wallet, as they stand in this transaction.
type Spender struct {
	Connection identity.Connection
	Wallet     wallet.Wallet
	scopes     identity.Scopes
}

// LoadSpender reads the state behind a credential that has the given scopes.
func LoadSpender(tx *store.Tx, walletID, connectionID string, scopes identity.Scopes) (Spender, error) {
	connection, err := identity.LoadConnection(tx, walletID, connectionID)
	if err != nil {
		return Spender{}, err
	}
	w, err := wallet.Load(tx, walletID)
	return Spender{Connection: connection, Wallet: w, scopes: scopes & connection.Scopes}, err
}

// Refusal returns why nothing can be bought in the currency now, whatever the mandate.
func (s Spender) Refusal(currency money.Currency) *fault.Error {
	switch {
	case s.Connection.Revoked():
		return fault.New(Revoked, "The owner revoked this connection. Nothing was charged.")
	case !s.Connection.Bound:
		return identity.NotBound(s.Connection.ID)
	case s.Wallet.Frozen():
		return fault.New(Frozen, "The owner has frozen the wallet. Nothing was charged, and nothing can be until they lift the freeze.").WithLink(page.Home)
	}
	return s.Wallet.CheckCurrency(currency)
}

// Standing returns the connection's standing mandate, if it has one, and why
// the credential cannot draw on it now, if it cannot.
func (s Spender) Standing(tx *store.Tx) (*mandate.Mandate, mandate.Gap, error) {
	standing, err := mandate.StandingFor(tx, s.Connection.ID)
	switch {
	case err != nil:
		return nil, mandate.Gap{}, err
	case !s.scopes.Has(identity.PaymentExecute | identity.PaymentAutoPay):
		return standing, mandate.Gap{Code: "auto_pay_not_granted", Text: "This agent may not pay without asking."}, nil
	case standing == nil:
		return nil, mandate.Gap{Code: "auto_pay_off", Text: "Auto-pay is not switched on for this agent."}, nil
	}
	return standing, standing.Lapse(tx.Now), nil
}

// Admit refuses at once a purchase that the caller could not make whatever the mandate.
func Admit(tx *store.Tx, caller identity.Caller, currency money.Currency) error {
	who, err := LoadSpender(tx, caller.WalletID, caller.ConnectionID, caller.Scopes)
	if err != nil {
		return err
	}
	if refusal := who.Refusal(currency); refusal != nil {
		return refusal
	}
	return nil
}
