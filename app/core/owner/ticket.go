package owner

import (
	"time"

	"purser/app/base/fault"
	"purser/app/base/secret"
	"purser/app/base/store"
)

// Purpose is what a ticket, the token of a single-use link, allows.
type Purpose string

// The purposes.
const (
	// ForSetup creates an owner.
	ForSetup Purpose = "setup"
	// ForRecovery resets an owner's sign-in.
	ForRecovery Purpose = "recovery"
)

var errBadTicket = fault.New(fault.NotFound, "This link has been used, has expired, or was replaced by a newer one.")

// IssueTicket returns a new ticket, and cancels any earlier one for the same
// thing. ownerID is empty for setup.
func IssueTicket(tx *store.Tx, purpose Purpose, ownerID string, ttl time.Duration) (string, error) {
	if err := tx.Exec(`DELETE FROM tickets WHERE purpose = ? AND owner_id IS NULLIF(?, '')`, purpose, ownerID); err != nil {
		return "", err
	}
	return addTicket(tx, purpose, ownerID, ttl)
}

func addTicket(tx *store.Tx, purpose Purpose, ownerID string, ttl time.Duration) (string, error) {
	ticket := secret.New(string(purpose))
	return ticket, tx.Exec(`INSERT INTO tickets (token_hash, purpose, owner_id, expires_at) VALUES (?, ?, NULLIF(?, ''), ?)`,
		secret.Hash(ticket), purpose, ownerID, tx.Now.Add(ttl))
}

// CheckTicket refuses a ticket that cannot be used, and returns the owner that it is for.
func CheckTicket(tx *store.Tx, purpose Purpose, ticket string) (ownerID string, err error) {
	err = tx.Row(`SELECT coalesce(owner_id, '') FROM tickets WHERE token_hash = ? AND purpose = ? AND expires_at > ?`,
		secret.Hash(ticket), purpose, tx.Now).Scan(&ownerID)
	return ownerID, store.Missing(err, errBadTicket)
}

// UseTicket is CheckTicket, and uses the ticket up.
func UseTicket(tx *store.Tx, purpose Purpose, ticket string) (ownerID string, err error) {
	if ownerID, err = CheckTicket(tx, purpose, ticket); err != nil {
		return "", err
	}
	return ownerID, tx.Exec(`DELETE FROM tickets WHERE token_hash = ?`, secret.Hash(ticket))
}

// Recover uses a recovery ticket: it sets the password, removes every passkey
// and signs out every browser.
func Recover(tx *store.Tx, ticket string, password PasswordHash) (Owner, error) {
	ownerID, err := UseTicket(tx, ForRecovery, ticket)
	if err != nil {
		return Owner{}, err
	}
	if err := setPassword(tx, ownerID, password, ""); err != nil {
		return Owner{}, err
	}
	if err := tx.Exec(`DELETE FROM passkeys WHERE owner_id = ?`, ownerID); err != nil {
		return Owner{}, err
	}
	return Load(tx, ownerID)
}
