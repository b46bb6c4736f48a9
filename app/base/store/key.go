package store

import (
	"context"
	"crypto/rand"

	"purser/app/base/secret"
)

// RootKey returns the key that all signing keys derive from, making it on first use.
func (db *DB) RootKey(ctx context.Context) (secret.Key, error) {
	return Put(ctx, db, func(tx *Tx) (secret.Key, error) {
		fresh := make([]byte, 32)
		rand.Read(fresh)
		if err := tx.Exec(`INSERT INTO signing_key (id, secret) VALUES (1, ?) ON CONFLICT DO NOTHING`, fresh); err != nil {
			return nil, err
		}
		return Column[[]byte](tx.Row(`SELECT secret FROM signing_key`))
	})
}
