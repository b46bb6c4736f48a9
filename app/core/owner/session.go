package owner

import (
	"purser/app/base/fault"
	"purser/app/base/secret"
	"purser/app/base/store"
)

// StartSession signs a browser in and returns its token.
func (s *Service) StartSession(tx *store.Tx, ownerID string) (string, error) {
	o, err := Load(tx, ownerID)
	if err != nil {
		return "", err
	}
	if o.Disabled {
		return "", fault.New(WrongCredentials, "The admin has disabled this account.")
	}
	token := secret.New("session")
	return token, tx.Exec(`INSERT INTO sessions (token_hash, owner_id, expires_at) VALUES (?, ?, ?)`,
		secret.Hash(token), ownerID, tx.Now.Add(s.SessionTTL))
}

// InSession returns whose session a token is. The actor is not verified.
func InSession(tx *store.Tx, token string) (actor Actor, found bool, err error) {
	o, err := scan(tx.Row(selectOwner+`WHERE id = (SELECT owner_id FROM sessions WHERE token_hash = ? AND expires_at > ?)`,
		secret.Hash(token), tx.Now))
	if fault.Is(err, fault.NotFound) {
		return Actor{}, false, nil
	}
	return Actor{Owner: o}, err == nil, err
}

// EndSession signs a browser out.
func EndSession(tx *store.Tx, token string) error {
	return tx.Exec(`DELETE FROM sessions WHERE token_hash = ?`, secret.Hash(token))
}

// Prune deletes the sessions, tickets and answered challenges that have expired.
func Prune(tx *store.Tx) error {
	for _, table := range []string{"sessions", "tickets", "answered_challenges"} {
		if err := tx.Exec(`DELETE FROM `+table+` WHERE expires_at <= ?`, tx.Now); err != nil {
			return err
		}
	}
	return nil
}
