package control

import (
	"purser/app/base/store"
	"purser/app/core/client"
	"purser/app/core/identity"
	"purser/app/core/link"
	"purser/app/core/mandate"
	"purser/app/core/owner"
	"purser/app/core/spend"
	"purser/app/core/token"
)

// Consent is the owner's answer to a client that asks for access.
type Consent struct {
	Client        client.Client
	Authorization token.Authorization
	// SearchOnly grants the scopes but binds no wallet.
	SearchOnly bool
	// AutoPay is the standing mandate's terms, or nil for none.
	AutoPay *mandate.Terms
	// Separate starts a new connection although the client has one. Otherwise
	// it continues that one, with all that it has spent.
	Separate bool
	// Earlier is the connection that the page offered to continue, if it offered one.
	Earlier Shown
}

// connection returns the one that consent is for.
func (c Consent) connection(tx *store.Tx, walletID string) (identity.Connection, error) {
	live, err := identity.LiveConnections(tx, walletID, c.Client.ID)
	switch {
	case err != nil:
		return identity.Connection{}, err
	case c.Separate, c.Earlier.ConnectionID == "" && len(live) == 0:
		return identity.NewConnection(tx, walletID, c.Client.ID, c.Client.Name)
	case c.Earlier.ConnectionID == "":
		// Two windows signed in at once. They share one budget.
		return live[0], nil
	}
	for _, connection := range live {
		if c.Earlier == (Shown{connection.ID, connection.Revision}) {
			return connection, nil
		}
	}
	return identity.Connection{}, errChanged
}

// Connect grants a client access, and returns its authorization code.
func (s *Service) Connect(tx *store.Tx, actor owner.Actor, consent Consent) (string, error) {
	connection, err := consent.connection(tx, actor.WalletID)
	if err != nil {
		return "", err
	}
	if err := actor.RequireVerified(); err != nil {
		return "", err
	}
	consent.Authorization.Scopes &= s.Clients.MayHave(consent.Client.ID)
	if !consent.Authorization.Scopes.Has(identity.PaymentExecute | identity.PaymentAutoPay) {
		// The page did not offer auto-pay, so it stays as it was for the connection's other sign-ins.
		if consent.AutoPay, err = mandate.TermsInForce(tx, connection.ID); err != nil {
			return "", err
		}
	}
	connection.Scopes |= consent.Authorization.Scopes
	if err := s.bind(tx, &connection, !consent.SearchOnly, consent.AutoPay); err != nil {
		return "", err
	}
	if err := client.Keep(tx, consent.Client.ID); err != nil {
		return "", err
	}
	return s.Tokens.IssueCode(tx, connection.ID, consent.Authorization)
}

// Bind gives a search-only connection the wallet.
func (s *Service) Bind(tx *store.Tx, actor owner.Actor, shown Shown, autoPay *mandate.Terms) error {
	connection, err := loadLive(tx, actor, shown.ConnectionID)
	if err != nil {
		return err
	}
	if err := shown.mayWiden(actor, connection); err != nil {
		return err
	}
	return s.bind(tx, &connection, true, autoPay)
}

// DeclineBinding tells the agent that the owner said no. Nothing else changes.
func (s *Service) DeclineBinding(tx *store.Tx, actor owner.Actor, connectionID string) error {
	if _, err := loadLive(tx, actor, connectionID); err != nil {
		return err
	}
	return s.Links.Settle(tx, connectionID, link.Cancelled)
}

func (s *Service) bind(tx *store.Tx, connection *identity.Connection, bound bool, autoPay *mandate.Terms) error {
	connection.Bound = bound
	if !bound || !s.MayAutoPay(*connection) {
		autoPay = nil
	}
	if err := spend.SetAutoPay(tx, connection, autoPay); err != nil || !bound {
		return err
	}
	return s.Links.Settle(tx, connection.ID, link.Completed)
}

// CreatePersonalToken makes a connection for a script, and returns its token.
func (s *Service) CreatePersonalToken(tx *store.Tx, actor owner.Actor, name string) (string, error) {
	name, err := owner.CleanName(name)
	if err != nil {
		return "", err
	}
	if err := actor.RequireVerified(); err != nil {
		return "", err
	}
	connection, err := identity.NewConnection(tx, actor.WalletID, "", name)
	if err != nil {
		return "", err
	}
	connection.Scopes, connection.Bound = identity.SelfService, true
	if err := connection.Save(tx); err != nil {
		return "", err
	}
	return s.Tokens.IssuePersonal(tx, connection)
}
