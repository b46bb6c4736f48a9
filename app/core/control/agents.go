package control

import (
	"time"

	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/identity"
	"purser/app/core/ledger"
	"purser/app/core/mandate"
	"purser/app/core/token"
)

// Agent is a connection as its owner sees it.
type Agent struct {
	identity.Connection
	Verified   bool
	MayAutoPay bool
	// AutoPay is whether it can pay without asking now.
	AutoPay bool
	// Mandate is its standing mandate, on or off, or nil.
	Mandate *mandate.Mandate
	Room    mandate.Room
	Spent   ledger.Totals
	// LastUse is zero if it has made no call.
	LastUse time.Time
	// SignedInUntil is zero once all its tokens have expired.
	SignedInUntil time.Time
}

// Describe gathers what the owner sees of a connection.
func (s *Service) Describe(tx *store.Tx, connection identity.Connection) (agent Agent, err error) {
	agent = Agent{Connection: connection, Verified: s.Clients.Verified(connection.ClientID), MayAutoPay: s.MayAutoPay(connection)}
	if agent.LastUse, err = audit.LastUse(tx, connection.ID); err != nil {
		return Agent{}, err
	}
	if agent.Spent, err = ledger.SpentBy(tx, connection.ID); err != nil {
		return Agent{}, err
	}
	if agent.SignedInUntil, err = token.ExpiresAt(tx, connection.ID); err != nil {
		return Agent{}, err
	}
	if agent.Mandate, err = mandate.StandingFor(tx, connection.ID); err != nil || agent.Mandate == nil {
		return agent, err
	}
	agent.AutoPay = agent.MayAutoPay && agent.Mandate.Lapse(tx.Now).None()
	agent.Room, err = agent.Mandate.Room(tx)
	return agent, err
}

// Agent describes one of the wallet's connections.
func (s *Service) Agent(tx *store.Tx, walletID, connectionID string) (Agent, error) {
	connection, err := identity.LoadConnection(tx, walletID, connectionID)
	if err != nil {
		return Agent{}, err
	}
	return s.Describe(tx, connection)
}
