// Package secret makes, hashes and derives bearer secrets.
package secret

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/binary"
)

// New returns a random token. The prefix lets people and scanners recognise it.
func New(prefix string) string { return prefix + "_" + rand.Text() }

// Hash is the form in which a token is stored. Tokens are random, so a fast hash is enough.
func Hash(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// Equal compares two tokens in constant time.
func Equal(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// Key is an HMAC key.
type Key []byte

// Derive returns the key for one purpose, so that no MAC is valid for another.
func (k Key) Derive(purpose string) Key { return k.mac(purpose) }

// Sign returns a URL-safe MAC of the parts.
func (k Key) Sign(parts ...string) string {
	return base64.RawURLEncoding.EncodeToString(k.mac(parts...))
}

func (k Key) mac(parts ...string) []byte {
	mac := hmac.New(sha256.New, k)
	for _, part := range parts {
		// The length keeps ("ab", "c") apart from ("a", "bc").
		mac.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		mac.Write([]byte(part))
	}
	return mac.Sum(nil)
}
