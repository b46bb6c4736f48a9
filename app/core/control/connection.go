package control

import (
	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/identity"
	"purser/app/core/link"
	"purser/app/core/mandate"
	"purser/app/core/owner"
	"purser/app/core/spend"
	"purser/app/core/token"
)

var errChanged = fault.New(fault.Conflict, "This agent's settings changed after the page was shown, so nothing was saved. Check them and try again.")

// Shown is a connection as a page showed it.
type Shown struct {
	ConnectionID string
	Revision     int
}

func (s Shown) mayWiden(actor owner.Actor, connection identity.Connection) error {
	if s.Revision != connection.Revision {
		return errChanged
	}
	return actor.RequireVerified()
}

func loadLive(tx *store.Tx, actor owner.Actor, connectionID string) (identity.Connection, error) {
	connection, err := identity.LoadConnection(tx, actor.WalletID, connectionID)
	if err == nil && connection.Revoked() {
		err = fault.New(fault.Conflict, "This agent was revoked. It must connect again.")
	}
	return connection, err
}

// MayAutoPay reports whether a connection can be given a standing mandate.
func (s *Service) MayAutoPay(connection identity.Connection) bool {
	return (connection.Scopes & s.Clients.MayHave(connection.ClientID)).Has(identity.PaymentExecute | identity.PaymentAutoPay)
}

// SetMandate switches auto-pay on with these terms. What was spent stays spent.
func (s *Service) SetMandate(tx *store.Tx, actor owner.Actor, shown Shown, terms mandate.Terms) error {
	connection, err := loadLive(tx, actor, shown.ConnectionID)
	if err != nil {
		return err
	}
	if !connection.Bound || !s.MayAutoPay(connection) {
		return fault.New(fault.Invalid, "This agent cannot be given auto-pay.")
	}
	earlier, err := mandate.TermsInForce(tx, connection.ID)
	if err != nil {
		return err
	}
	if earlier == nil || !terms.Within(*earlier) {
		if err := shown.mayWiden(actor, connection); err != nil {
			return err
		}
	}
	return spend.SetAutoPay(tx, &connection, &terms)
}

// SwitchOffAutoPay makes every purchase of a connection ask the owner.
func (s *Service) SwitchOffAutoPay(tx *store.Tx, actor owner.Actor, connectionID string) error {
	connection, err := identity.LoadConnection(tx, actor.WalletID, connectionID)
	if err != nil {
		return err
	}
	return spend.SetAutoPay(tx, &connection, nil)
}

// SetScopes changes what all of a connection's tokens may ask for.
func (s *Service) SetScopes(tx *store.Tx, actor owner.Actor, shown Shown, scopes identity.Scopes) error {
	connection, err := loadLive(tx, actor, shown.ConnectionID)
	if err != nil {
		return err
	}
	if !s.Clients.MayHave(connection.ClientID).Has(scopes) {
		return fault.New(fault.Invalid, "Only a verified client can be allowed to pay without asking.")
	}
	if !connection.Scopes.Has(scopes) {
		if err := shown.mayWiden(actor, connection); err != nil {
			return err
		}
	}
	if err := token.ChangeScopes(tx, connection.ID, scopes&^connection.Scopes, scopes); err != nil {
		return err
	}
	connection.Scopes = scopes
	if !s.MayAutoPay(connection) {
		return spend.SetAutoPay(tx, &connection, nil)
	}
	return connection.Save(tx)
}

// Revoke ends a connection for good.
func (s *Service) Revoke(tx *store.Tx, actor owner.Actor, connectionID string) error {
	connection, err := identity.LoadConnection(tx, actor.WalletID, connectionID)
	if err != nil || connection.Revoked() {
		return err
	}
	connection.RevokedAt = tx.Now
	if err := s.Links.Settle(tx, connection.ID, link.Cancelled); err != nil {
		return err
	}
	return spend.SetAutoPay(tx, &connection, nil)
}
