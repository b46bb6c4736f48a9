package owner

import (
	"crypto/rand"
	"encoding/base64"
	"strconv"
	"strings"
	"time"

	"purser/app/base/fault"
	"purser/app/base/secret"
	"purser/app/base/store"
)

const challengeTTL = 5 * time.Minute

var errBadChallenge = fault.New(WrongCredentials, "That passkey confirmation was made for something else, was already used, or has expired. Try again.")

// newChallenge returns a passkey challenge that is good for one owner and one
// binding. It is signed, so asking for one stores nothing.
func (s *Service) newChallenge(ownerID, binding string) []byte {
	nonce, expiry := rand.Text(), strconv.FormatInt(s.db.Now().Add(challengeTTL).Unix(), 10)
	return []byte(nonce + "." + expiry + "." + s.key.Sign("challenge", nonce, expiry, ownerID, binding))
}

// useChallenge accepts, once, a challenge made for this owner and binding.
// answered is the challenge as the browser returned it.
func (s *Service) useChallenge(tx *store.Tx, answered, ownerID, binding string) error {
	challenge, _ := base64.RawURLEncoding.DecodeString(answered)
	nonce, rest, _ := strings.Cut(string(challenge), ".")
	expiry, signature, _ := strings.Cut(rest, ".")
	seconds, _ := strconv.ParseInt(expiry, 10, 64)
	expiresAt := time.Unix(seconds, 0)
	if !secret.Equal(signature, s.key.Sign("challenge", nonce, expiry, ownerID, binding)) || !tx.Now.Before(expiresAt) {
		return errBadChallenge
	}
	err := tx.Exec(`INSERT INTO answered_challenges (challenge, expires_at) VALUES (?, ?)`, nonce, expiresAt)
	if store.IsDuplicate(err) {
		return errBadChallenge
	}
	return err
}
