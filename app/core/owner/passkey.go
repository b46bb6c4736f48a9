package owner

import (
	"encoding/base64"
	"time"

	"github.com/go-webauthn/webauthn/webauthn"

	"purser/app/base/fault"
	"purser/app/base/store"
)

// Passkey is one of an owner's authenticators.
type Passkey struct {
	ID   string
	Name string
	// Host is where it was enrolled, and the only place where it works.
	Host      string
	CreatedAt time.Time

	credential webauthn.Credential
}

func passkeyID(credential *webauthn.Credential) string {
	return base64.RawURLEncoding.EncodeToString(credential.ID)
}

// Passkeys lists an owner's passkeys for every host, oldest first.
func Passkeys(tx *store.Tx, ownerID string) ([]Passkey, error) {
	return store.All(tx, func(row store.Row) (Passkey, error) {
		var p Passkey
		err := row.Scan(&p.ID, &p.Name, &p.Host, &p.CreatedAt, store.JSON(&p.credential))
		return p, err
	}, `SELECT id, name, host, created_at, credential FROM passkeys WHERE owner_id = ? ORDER BY rowid`, ownerID)
}

// HasPasskey reports whether the owner has a passkey for this host.
func (s *Service) HasPasskey(tx *store.Tx, ownerID string) (bool, error) {
	return store.Column[bool](tx.Row(`SELECT EXISTS (SELECT 1 FROM passkeys WHERE owner_id = ? AND host = ?)`, ownerID, s.host))
}

// RemovePasskey needs verification, as losing the last one lets the password approve again.
func RemovePasskey(tx *store.Tx, actor Actor, passkeyID string) error {
	if err := actor.RequireVerified(); err != nil {
		return err
	}
	removed, err := tx.Count(`DELETE FROM passkeys WHERE id = ? AND owner_id = ?`, passkeyID, actor.ID)
	if err == nil && removed == 0 {
		return fault.New(fault.NotFound, "That passkey was already removed.")
	}
	return err
}

// keyHolder is an owner as the WebAuthn library sees one.
type keyHolder struct {
	Owner
	credentials webauthn.Credentials
}

func (h keyHolder) WebAuthnID() []byte                         { return []byte(h.ID) }
func (h keyHolder) WebAuthnName() string                       { return h.Name }
func (h keyHolder) WebAuthnDisplayName() string                { return h.Name }
func (h keyHolder) WebAuthnCredentials() []webauthn.Credential { return h.credentials }

func (s *Service) loadHolder(tx *store.Tx, ownerID string) (keyHolder, error) {
	o, err := Load(tx, ownerID)
	if err != nil {
		return keyHolder{}, err
	}
	holder := keyHolder{Owner: o}
	passkeys, err := Passkeys(tx, ownerID)
	for _, passkey := range passkeys {
		if passkey.Host == s.host {
			holder.credentials = append(holder.credentials, passkey.credential)
		}
	}
	return holder, err
}
