package store

import (
	"context"
	"crypto/rand"

	"purser/app/base/secret"
)

// Installation is what is fixed when a database is created.
type Installation struct {
	// Key is what all signing keys derive from.
	Key  secret.Key
	Live bool
}

// Install returns the database's installation. A new database gets a key, and is live if live is set.
func (db *DB) Install(ctx context.Context, live bool) (Installation, error) {
	return Put(ctx, db, func(tx *Tx) (found Installation, err error) {
		fresh := make([]byte, 32)
		rand.Read(fresh)
		if err := tx.Exec(`INSERT INTO installation (id, secret, live) VALUES (1, ?, ?) ON CONFLICT DO NOTHING`, fresh, live); err != nil {
			return found, err
		}
		err = tx.Row(`SELECT secret, live FROM installation`).Scan((*[]byte)(&found.Key), &found.Live)
		return found, err
	})
}
