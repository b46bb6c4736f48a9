// Package seal encrypts JSON for the holder of an RSA key: a fresh AES-256 key
// under RSA-OAEP with SHA-256, and the JSON under AES-GCM behind its 12-byte
// nonce. Both parts are base64url.
package seal

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/golang-jwt/jwt/v5"
)

const minKeyBits = 2048

// Encrypt seals value for the holder of public's private key.
func Encrypt(public *rsa.PublicKey, value any) (key, payload string, err error) {
	plain, err := json.Marshal(value)
	if err != nil {
		return "", "", err
	}
	secret := make([]byte, 32)
	rand.Read(secret)
	box, err := newBox(secret)
	if err != nil {
		return "", "", err
	}
	wrapped, err := rsa.EncryptOAEP(sha256.New(), rand.Reader, public, secret, nil)
	encode := base64.RawURLEncoding.EncodeToString
	return encode(wrapped), encode(box.Seal(nil, nil, plain, nil)), err
}

// Decrypt returns the JSON that Encrypt sealed.
func Decrypt(private *rsa.PrivateKey, key, payload string) ([]byte, error) {
	wrapped, keyErr := base64.RawURLEncoding.DecodeString(strings.TrimRight(key, "="))
	sealed, payloadErr := base64.RawURLEncoding.DecodeString(strings.TrimRight(payload, "="))
	if keyErr != nil || payloadErr != nil {
		return nil, errors.New("key and payload must be base64url, exactly as the wallet sent them")
	}
	secret, err := rsa.DecryptOAEP(sha256.New(), nil, private, wrapped, nil)
	if err != nil {
		return nil, errors.New("the credential was not encrypted for this private key")
	}
	box, err := newBox(secret)
	if err != nil {
		return nil, err
	}
	plain, err := box.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, errors.New("the payload is damaged, or belongs to another credential's key")
	}
	return plain, nil
}

func newBox(secret []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(secret)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// ReadPublicKey reads an RSA public key from a PEM file.
func ReadPublicKey(path string) (*rsa.PublicKey, error) {
	key, err := readKey(path, jwt.ParseRSAPublicKeyFromPEM)
	if err == nil && key.N.BitLen() < minKeyBits {
		return nil, fmt.Errorf("%s holds a key of %d bits, and at least %d are needed", path, key.N.BitLen(), minKeyBits)
	}
	return key, err
}

// ReadPrivateKey reads an RSA private key from a PEM file.
func ReadPrivateKey(path string) (*rsa.PrivateKey, error) {
	return readKey(path, jwt.ParseRSAPrivateKeyFromPEM)
}

func readKey[Key any](path string, parse func([]byte) (*Key, error)) (*Key, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	key, err := parse(bytes.TrimPrefix(text, []byte("\ufeff")))
	if err != nil {
		return nil, fmt.Errorf("%s does not hold the right kind of RSA key in PEM form: %w", path, err)
	}
	return key, nil
}
