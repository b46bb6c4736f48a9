package owner

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"purser/app/base/fault"
	"purser/app/base/secret"
	"purser/app/base/store"
)

// MinPasswordLength is counted in characters.
const MinPasswordLength = 8

const maxPasswordLength = 256

// PasswordHash is an Argon2id hash in the PHC string format.
type PasswordHash string

type hashCost struct {
	memoryKiB, passes uint32
	threads           uint8
}

const hashFormat = "$argon2id$v=19$m=%d,t=%d,p=%d$"

var currentCost = hashCost{memoryKiB: 19 * 1024, passes: 2, threads: 1}

func (c hashCost) hash(password string, salt []byte) PasswordHash {
	// Keyboards differ in how they compose the same character.
	key := argon2.IDKey([]byte(norm.NFKC.String(password)), salt, c.passes, c.memoryKiB, c.threads, 32)
	encode := base64.RawStdEncoding.EncodeToString
	return PasswordHash(fmt.Sprintf(hashFormat, c.memoryKiB, c.passes, c.threads) + encode(salt) + "$" + encode(key))
}

// matches takes as long for an empty hash, so that timing shows no names.
func (h PasswordHash) matches(password string) bool {
	cost, rest := currentCost, ""
	_, _ = fmt.Sscanf(string(h), hashFormat+"%s", &cost.memoryKiB, &cost.passes, &cost.threads, &rest)
	encodedSalt, _, _ := strings.Cut(rest, "$")
	salt, _ := base64.RawStdEncoding.DecodeString(encodedSalt)
	return secret.Equal(string(cost.hash(password, salt)), string(h))
}

// HashPassword checks a new password and hashes it.
func (s *Service) HashPassword(password string) (PasswordHash, error) {
	if length := utf8.RuneCountInString(password); length < MinPasswordLength || length > maxPasswordLength {
		return "", fault.New(fault.Invalid, "The password must be %d to %d characters.", MinPasswordLength, maxPasswordLength)
	}
	s.hashing.Lock()
	defer s.hashing.Unlock()
	salt := make([]byte, 16)
	rand.Read(salt)
	return currentCost.hash(password, salt), nil
}

// WrongCredentials refuses a password or a passkey that does not match.
const WrongCredentials fault.Code = "wrong_credentials"

// checkPassword counts a wrong password against the browser's own allowance if
// it has signed in as o before, and against one shared by all others if not.
// Addresses play no part: behind Docker everyone has the same one.
func (s *Service) checkPassword(o Owner, password, browserMark string, wrong error) error {
	allowance := "strangers"
	if s.knows(o, browserMark) {
		allowance = browserMark
	}
	s.hashing.Lock()
	defer s.hashing.Unlock()
	if err := s.guesses.Check(allowance, s.db.Now()); err != nil {
		return err
	}
	if !o.passwordHash.matches(password) {
		s.guesses.Spend(allowance, s.db.Now())
		return wrong
	}
	return nil
}

// ChangePassword sets a new password and signs out every browser but the one with keepSession.
func (s *Service) ChangePassword(ctx context.Context, actor Actor, password, keepSession string) error {
	if err := actor.RequireVerified(); err != nil {
		return err
	}
	hash, err := s.HashPassword(password)
	if err != nil {
		return err
	}
	return s.db.Write(ctx, func(tx *store.Tx) error { return setPassword(tx, actor.ID, hash, keepSession) })
}

func setPassword(tx *store.Tx, ownerID string, hash PasswordHash, keepSession string) error {
	if err := tx.Exec(`UPDATE owners SET password_hash = ? WHERE id = ?`, hash, ownerID); err != nil {
		return err
	}
	return tx.Exec(`DELETE FROM sessions WHERE owner_id = ? AND token_hash <> ?`, ownerID, secret.Hash(keepSession))
}
