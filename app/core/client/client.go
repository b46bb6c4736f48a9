// Package client knows the OAuth clients: those in the config, those that
// registered themselves, and those that publish a metadata document.
package client

import (
	"context"
	"net/http"
	"slices"
	"time"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/base/weburl"
	"purser/app/core/identity"
)

// Unknown refuses a client id that names no client.
const Unknown fault.Code = "invalid_client"

var errUnknown = fault.New(Unknown,
	"This server does not know that client: its registration expired unused, or belongs to another database. "+
		"In the app that sent you here, sign out of this server or remove it, then add it again.")

// Client is a program that asks for access to a wallet.
type Client struct {
	ID           string
	Name         string
	RedirectURIs []string
	// Verified clients are in the config, or have their metadata at a trusted origin.
	Verified bool

	savedAt time.Time
}

// Redirects reports whether uri is one of the client's own.
func (c Client) Redirects(uri string) bool {
	return slices.ContainsFunc(c.RedirectURIs, func(registered string) bool { return weburl.RedirectMatches(registered, uri) })
}

// Registry finds clients.
type Registry struct {
	DB         *store.DB
	Configured []Client
	// TrustedOrigins are in normal form.
	TrustedOrigins []string
	// Guarded fetches metadata documents, whose URLs outsiders choose.
	Guarded   *http.Client
	UnusedTTL time.Duration
	MaxUnused int
}

// Verified reports whether the client with this id is verified under today's config.
func (r *Registry) Verified(clientID string) bool {
	if _, ok := r.configured(clientID); ok {
		return true
	}
	document, ok := documentURL(clientID)
	return ok && slices.Contains(r.TrustedOrigins, weburl.Origin(document))
}

// MayHave returns the most scopes that the client can be given.
func (r *Registry) MayHave(clientID string) identity.Scopes {
	if r.Verified(clientID) {
		return identity.AllScopes
	}
	return identity.SelfService
}

// Find returns the client with this id, fetching its metadata document if need be.
// admit may refuse a fetch from an origin that is not trusted.
func (r *Registry) Find(ctx context.Context, clientID string, admit func() error) (Client, error) {
	c, err := r.Known(ctx, clientID)
	if _, isDocument := documentURL(clientID); !isDocument {
		return c, err
	}
	if err != nil && !fault.Is(err, Unknown) {
		return Client{}, err
	}
	return r.refresh(ctx, clientID, c, admit)
}

// Known is Find without the network.
func (r *Registry) Known(ctx context.Context, clientID string) (Client, error) {
	if c, ok := r.configured(clientID); ok {
		return c, nil
	}
	return store.Get(ctx, r.DB, func(tx *store.Tx) (Client, error) {
		c := Client{ID: clientID, Verified: r.Verified(clientID)}
		err := tx.Row(`SELECT name, redirect_uris, saved_at FROM clients WHERE id = ? AND (used OR saved_at > ?)`,
			clientID, tx.Now.Add(-r.UnusedTTL)).Scan(&c.Name, store.JSON(&c.RedirectURIs), &c.savedAt)
		return c, store.Missing(err, errUnknown)
	})
}

func (r *Registry) configured(clientID string) (Client, bool) {
	for _, c := range r.Configured {
		if c.ID == clientID {
			c.Verified = true
			return c, true
		}
	}
	return Client{}, false
}

// Keep marks a client as authorized, so that it is never dropped.
func Keep(tx *store.Tx, clientID string) error {
	return tx.Exec(`UPDATE clients SET used = 1 WHERE id = ?`, clientID)
}

// save stores a client, and drops the unused ones that are too old or too many.
func (r *Registry) save(ctx context.Context, c Client) error {
	return r.DB.Write(ctx, func(tx *store.Tx) error {
		err := tx.Exec(`
			INSERT INTO clients (id, name, redirect_uris, saved_at) VALUES (?, ?, ?, ?)
			ON CONFLICT (id) DO UPDATE SET name = excluded.name, redirect_uris = excluded.redirect_uris, saved_at = excluded.saved_at`,
			c.ID, c.Name, store.JSON(c.RedirectURIs), tx.Now)
		if err != nil {
			return err
		}
		return r.Prune(tx)
	})
}

// Prune drops the unused clients that are too old or too many.
func (r *Registry) Prune(tx *store.Tx) error {
	return tx.Exec(`
		DELETE FROM clients WHERE NOT used AND (saved_at <= ? OR rowid IN (
			SELECT rowid FROM clients WHERE NOT used ORDER BY saved_at DESC, rowid DESC LIMIT -1 OFFSET ?))`,
		tx.Now.Add(-r.UnusedTTL), r.MaxUnused)
}
