package owner

import (
	"slices"
	"time"

	"purser/app/base/fault"
	"purser/app/base/store"
)

// Invitation is a setup ticket that can still be used.
type Invitation struct {
	// ID is the ticket's hash, which opens nothing.
	ID        string
	ExpiresAt time.Time
}

// Invite returns a setup ticket for one more owner. Other invitations stay good.
func Invite(tx *store.Tx, actor Actor, ttl time.Duration) (string, error) {
	if err := actor.RequireAdmin(); err != nil {
		return "", err
	}
	return addTicket(tx, ForSetup, "", ttl)
}

// Invitations lists those that are open, the first to expire first.
func Invitations(tx *store.Tx) ([]Invitation, error) {
	open, err := store.All(tx, func(row store.Row) (i Invitation, err error) {
		err = row.Scan(&i.ID, &i.ExpiresAt)
		return i, err
	}, `SELECT hex(token_hash), expires_at FROM tickets WHERE purpose = ? AND expires_at > ?`, ForSetup, tx.Now)
	slices.SortFunc(open, func(a, b Invitation) int { return a.ExpiresAt.Compare(b.ExpiresAt) })
	return open, err
}

// WithdrawInvitation only narrows, so the admin need not be verified.
func WithdrawInvitation(tx *store.Tx, actor Actor, invitationID string) error {
	if !actor.Admin {
		return errNotAdmin
	}
	withdrawn, err := tx.Count(`DELETE FROM tickets WHERE purpose = ? AND token_hash = unhex(?)`, ForSetup, invitationID)
	if err == nil && withdrawn == 0 {
		return fault.New(fault.Conflict, "That invitation has already been used or withdrawn, or has expired.")
	}
	return err
}
