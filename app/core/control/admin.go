package control

import (
	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/identity"
	"purser/app/core/owner"
)

// Invite returns the ticket of a link that opens one more wallet.
func (s *Service) Invite(tx *store.Tx, admin owner.Actor) (string, error) {
	return owner.Invite(tx, admin, s.InvitationTTL)
}

// Disable signs an owner out for good, freezes their wallet and revokes their agents. Their money and records stay.
func (s *Service) Disable(tx *store.Tx, admin owner.Actor, ownerID string) error {
	o, err := owner.Load(tx, ownerID)
	if err != nil {
		return err
	}
	if admin.Admin && o.Admin {
		return fault.New(fault.Invalid, "The last admin cannot be disabled.")
	}
	if err := admin.RequireAdmin(); err != nil {
		return err
	}
	connections, err := identity.Connections(tx, o.WalletID)
	for i := 0; err == nil && i < len(connections); i++ {
		err = s.Revoke(tx, owner.Actor{Owner: o}, connections[i].ID)
	}
	if err != nil {
		return err
	}
	if err := freeze(tx, o.WalletID, "The admin disabled your account for a time."); err != nil {
		return err
	}
	return owner.SetDisabled(tx, o.ID, true)
}

// Enable lets an owner sign in again. Their wallet stays frozen until they lift that themselves.
func (s *Service) Enable(tx *store.Tx, admin owner.Actor, ownerID string) error {
	if err := admin.RequireAdmin(); err != nil {
		return err
	}
	o, err := owner.Load(tx, ownerID)
	if err != nil || !o.Disabled {
		return err
	}
	return owner.SetDisabled(tx, o.ID, false)
}
