// Package owner is the people who own wallets, and how they prove who they are.
package owner

import (
	"time"
	"unicode/utf8"

	"golang.org/x/text/cases"

	"purser/app/base/fault"
	"purser/app/base/id"
	"purser/app/base/label"
	"purser/app/base/store"
)

const maxNameLength = 64

// Owner is a person with a wallet.
type Owner struct {
	ID        string
	Name      string
	WalletID  string
	Admin     bool
	Disabled  bool
	CreatedAt time.Time

	passwordHash PasswordHash
}

// NeedsVerification is the code of ErrUnverified.
const NeedsVerification fault.Code = "verification_required"

// ErrUnverified stops a change that a cookie alone may not make.
var ErrUnverified = fault.New(NeedsVerification, "Confirm that it is you to make this change.")

var errNotAdmin = fault.New(fault.NotFound, "Only the admin can do that.")

// Actor is a signed-in owner. An agent may be driving their browser, so only
// an Actor that Verify returned can widen what agents may do.
type Actor struct {
	Owner
	verified bool
}

// RequireVerified refuses an actor who has not just proved who they are.
func (a Actor) RequireVerified() error {
	if !a.verified {
		return ErrUnverified
	}
	return nil
}

// RequireAdmin refuses anyone but the admin, freshly verified.
func (a Actor) RequireAdmin() error {
	if !a.Admin {
		return errNotAdmin
	}
	return a.RequireVerified()
}

// CleanName returns a name as it is stored, or why it cannot be one.
func CleanName(typed string) (string, error) {
	name := label.Clean(typed)
	if name == "" || utf8.RuneCountInString(name) > maxNameLength {
		return "", fault.New(fault.Invalid, "The name must be 1 to %d characters.", maxNameLength)
	}
	return name, nil
}

// NameKey is the form in which two names are compared.
func NameKey(name string) string { return cases.Fold().String(label.Clean(name)) }

// Create adds an owner. The first is the admin.
func Create(tx *store.Tx, name string, password PasswordHash, walletID string) (Owner, error) {
	ownerID := id.New("own")
	err := tx.Exec(`
		INSERT INTO owners (id, name, name_key, password_hash, wallet_id, is_admin, created_at)
		VALUES (?, ?, ?, ?, ?, NOT EXISTS (SELECT 1 FROM owners), ?)`,
		ownerID, name, NameKey(name), password, walletID, tx.Now)
	if store.IsDuplicate(err) {
		return Owner{}, fault.New(fault.Invalid, "The name %q is taken. Choose another.", name)
	}
	if err != nil {
		return Owner{}, err
	}
	return Load(tx, ownerID)
}

// AnyExists reports whether setup has been done.
func AnyExists(tx *store.Tx) (bool, error) {
	return store.Column[bool](tx.Row(`SELECT EXISTS (SELECT 1 FROM owners)`))
}

const selectOwner = `SELECT id, name, wallet_id, is_admin, disabled, created_at, password_hash FROM owners `

var errNoOwner = fault.New(fault.NotFound, "There is no such owner.")

func scan(row store.Row) (Owner, error) {
	var o Owner
	err := row.Scan(&o.ID, &o.Name, &o.WalletID, &o.Admin, &o.Disabled, &o.CreatedAt, &o.passwordHash)
	return o, store.Missing(err, errNoOwner)
}

// Load reads an owner by id.
func Load(tx *store.Tx, ownerID string) (Owner, error) {
	return scan(tx.Row(selectOwner+`WHERE id = ?`, ownerID))
}

// OfWallet reads a wallet's owner.
func OfWallet(tx *store.Tx, walletID string) (Owner, error) {
	return scan(tx.Row(selectOwner+`WHERE wallet_id = ?`, walletID))
}

// Named reads an owner by name, in any letter case.
func Named(tx *store.Tx, name string) (Owner, error) {
	return scan(tx.Row(selectOwner+`WHERE name_key = ?`, NameKey(name)))
}

// All lists the owners, oldest first.
func All(tx *store.Tx) ([]Owner, error) { return store.All(tx, scan, selectOwner+`ORDER BY id`) }

// SetDisabled bars an owner from signing in, and signs them out, or lets them back in.
func SetDisabled(tx *store.Tx, ownerID string, disabled bool) error {
	if err := tx.Exec(`UPDATE owners SET disabled = ? WHERE id = ?`, disabled, ownerID); err != nil {
		return err
	}
	return tx.Exec(`DELETE FROM sessions WHERE owner_id = ?`, ownerID)
}
