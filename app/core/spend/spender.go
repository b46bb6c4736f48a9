package spend

import (
	"cmp"

	"purser/app/base/fault"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/identity"
	"purser/app/core/mandate"
	"purser/app/core/operation"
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
		// An Operation that this ends still says it after the freeze is lifted.
		return fault.New(Frozen, "The owner froze the wallet, which stopped this. Nothing was charged. It can be asked for again once they have lifted the freeze.").WithLink(page.Home)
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

// Admit refuses at once a new purchase that the caller could not make, or has no room for.
func (s *Service) Admit(tx *store.Tx, caller identity.Caller, currency money.Currency) error {
	if err := CheckSpender(tx, caller, currency); err != nil {
		return err
	}
	return s.CheckBacklog(tx, caller.WalletID, caller.ConnectionID)
}

// CheckSpender refuses a purchase that the caller could not make whatever the mandate.
func CheckSpender(tx *store.Tx, caller identity.Caller, currency money.Currency) error {
	who, err := LoadSpender(tx, caller.WalletID, caller.ConnectionID, caller.Scopes)
	if err != nil {
		return err
	}
	return fault.Or(nil, who.Refusal(cmp.Or(currency, who.Wallet.Currency)))
}

// CheckBacklog refuses a new Operation to a connection that has left too many unfinished.
func (s *Service) CheckBacklog(tx *store.Tx, walletID, connectionID string) error {
	live, err := operation.Live(tx, walletID, connectionID)
	if err != nil || live < s.MaxOpenOperations {
		return err
	}
	return fault.New("too_many_open_operations", "This connection has %d unfinished Operations, which is the limit. Finish some, or wait until they expire.", live)
}

func spenderOf(tx *store.Tx, op *operation.Operation) (Spender, error) {
	return LoadSpender(tx, op.WalletID, op.ConnectionID, op.Scopes)
}

// Blocked returns why op's connection can buy nothing now, if that is so.
func Blocked(tx *store.Tx, op *operation.Operation) (*fault.Error, error) {
	who, err := spenderOf(tx, op)
	if err != nil {
		return nil, err
	}
	return who.Refusal(who.Wallet.Currency), nil
}

// findCover prefers an approval given in advance for this merchant to the standing mandate.
func (s Spender) findCover(tx *store.Tx, purchase operation.Purchase) (Assessment, error) {
	candidates, err := mandate.InAdvance(tx, s.Connection.ID)
	if err != nil {
		return Assessment{}, err
	}
	standing, gap, err := s.Standing(tx)
	if err != nil {
		return Assessment{}, err
	}
	if gap.None() {
		candidates = append(candidates, standing)
	}
	for _, candidate := range candidates {
		missing, err := candidate.Covers(tx, purchase.Merchant, purchase.Amount.Minor)
		if err != nil || missing.None() {
			return Assessment{Cover: candidate}, err
		}
		if candidate == standing {
			gap = missing
		}
	}
	return Assessment{Gap: gap}, nil
}

// SetAutoPay saves a connection with auto-pay on these terms, or off for
// nil, and has the wallet's unsent work look again at its authority.
func SetAutoPay(tx *store.Tx, connection *identity.Connection, terms *mandate.Terms) error {
	if err := connection.Save(tx); err != nil {
		return err
	}
	w, err := wallet.Load(tx, connection.WalletID)
	if err != nil {
		return err
	}
	if err := mandate.SetStanding(tx, w.ID, connection.ID, w.Currency, terms); err != nil {
		return err
	}
	return operation.WakeWallet(tx, w.ID)
}
