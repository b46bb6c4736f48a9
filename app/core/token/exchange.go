package token

import (
	"context"
	"errors"
	"time"

	"golang.org/x/oauth2"

	"purser/app/base/fault"
	"purser/app/base/id"
	"purser/app/base/secret"
	"purser/app/base/store"
	"purser/app/core/identity"
)

// InvalidGrant refuses a code or a refresh token.
const InvalidGrant fault.Code = "invalid_grant"

var (
	errBadCode    = fault.New(InvalidGrant, "The code is unknown or has expired, or client_id, redirect_uri or code_verifier does not match it.")
	errBadRefresh = fault.New(InvalidGrant, "The refresh token is unknown, has expired or was revoked. Authorize again.")
	errReplayed   = fault.New(InvalidGrant, "That was already used, so every token that came from it is revoked. Authorize again.")
)

const refreshPrefix = "purser_refresh"

// Authorization is what a code is issued for.
type Authorization struct {
	Scopes      identity.Scopes
	RedirectURI string
	// Challenge is the PKCE challenge, by S256.
	Challenge string
}

// Pair is a client's tokens.
type Pair struct {
	Access, Refresh string
	Scopes          identity.Scopes
}

// IssueCode starts a grant on the connection, and returns the code that redeems it.
func (s *Service) IssueCode(tx *store.Tx, connectionID string, a Authorization) (string, error) {
	grantID, code, expiresAt := id.New("grant"), secret.New("code"), tx.Now.Add(s.Lifetimes.Code)
	err := tx.Exec(`INSERT INTO grants (id, connection_id, scopes, expires_at) VALUES (?, ?, ?, ?)`, grantID, connectionID, a.Scopes, expiresAt)
	if err != nil {
		return "", err
	}
	return code, tx.Exec(`INSERT INTO codes (code_hash, grant_id, redirect_uri, challenge, expires_at) VALUES (?, ?, ?, ?, ?)`,
		secret.Hash(code), grantID, a.RedirectURI, a.Challenge, expiresAt)
}

// Redeem trades a code for tokens. redirectURI may be left out, as PKCE does its job.
func (s *Service) Redeem(ctx context.Context, clientID, code, redirectURI, verifier string) (Pair, error) {
	return s.exchange(ctx, func(tx *store.Tx) (g grant, refresh string, err error) {
		var grantID, wantRedirect, challenge string
		var expiresAt time.Time
		var used bool
		err = tx.Row(`SELECT grant_id, redirect_uri, challenge, expires_at, used FROM codes WHERE code_hash = ?`, secret.Hash(code)).
			Scan(&grantID, &wantRedirect, &challenge, &expiresAt, &used)
		if err == nil {
			g, err = s.loadGrant(tx, `g.id = ?`, grantID)
		}
		switch {
		case err != nil:
			return g, "", store.Missing(err, errBadCode)
		// These come first, so that a stolen code alone cannot sign its client out.
		case g.ClientID != clientID, redirectURI != "" && redirectURI != wantRedirect, !secret.Equal(oauth2.S256ChallengeFromVerifier(verifier), challenge):
			return g, "", errBadCode
		case used:
			return g, "", errReplayed
		case !tx.Now.Before(expiresAt):
			return g, "", errBadCode
		}
		return g, secret.New(refreshPrefix), tx.Exec(`UPDATE codes SET used = 1 WHERE code_hash = ?`, secret.Hash(code))
	})
}

// Refresh rotates a refresh token. Inside the grace window the same token gives
// the same successor, so that windows refreshing at once all stay signed in.
func (s *Service) Refresh(ctx context.Context, clientID, refresh string) (Pair, error) {
	return s.exchange(ctx, func(tx *store.Tx) (g grant, successor string, err error) {
		var grantID string
		var rotatedAt time.Time
		err = tx.Row(`SELECT grant_id, rotated_at FROM refresh_tokens WHERE token_hash = ? AND expires_at > ?`, secret.Hash(refresh), tx.Now).
			Scan(&grantID, &rotatedAt)
		if err == nil {
			g, err = s.loadGrant(tx, `g.id = ?`, grantID)
		}
		switch {
		case err != nil:
			return g, "", store.Missing(err, errBadRefresh)
		case g.ClientID != clientID:
			return g, "", errBadRefresh
		case !rotatedAt.IsZero() && tx.Now.Sub(rotatedAt) > s.Lifetimes.RefreshGrace:
			return g, "", errReplayed
		}
		// Only hashes are stored, so the successor is derived, not remembered.
		return g, refreshPrefix + "_" + s.refreshKey.Sign(refresh),
			tx.Exec(`UPDATE refresh_tokens SET rotated_at = coalesce(rotated_at, ?) WHERE token_hash = ?`, tx.Now, secret.Hash(refresh))
	})
}

// exchange issues tokens for the grant that check accepts. A replay revokes the grant.
func (s *Service) exchange(ctx context.Context, check func(*store.Tx) (g grant, refresh string, err error)) (Pair, error) {
	var replayed bool
	pair, err := store.Put(ctx, s.db, func(tx *store.Tx) (Pair, error) {
		g, refresh, err := check(tx)
		if replayed = errors.Is(err, errReplayed); replayed {
			return Pair{}, tx.Exec(`DELETE FROM grants WHERE id = ?`, g.id)
		}
		if err != nil {
			return Pair{}, err
		}
		err = tx.Exec(`INSERT INTO refresh_tokens (token_hash, grant_id, expires_at) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`,
			secret.Hash(refresh), g.id, tx.Now.Add(s.Lifetimes.Refresh))
		if err != nil {
			return Pair{}, err
		}
		if err := tx.Exec(`UPDATE grants SET expires_at = ? WHERE id = ?`, tx.Now.Add(max(s.Lifetimes.Refresh, s.Lifetimes.Access)), g.id); err != nil {
			return Pair{}, err
		}
		access, err := s.signAccess(g, tx.Now)
		return Pair{Access: access, Refresh: refresh, Scopes: g.Scopes}, err
	})
	if err == nil && replayed {
		err = errReplayed
	}
	return pair, err
}

// Revoke ends the grant behind a token of any type. An unknown token is no error.
func (s *Service) Revoke(ctx context.Context, anyToken string) error {
	var grantID string
	if access, err := s.parseAccess(anyToken); err == nil {
		grantID = access.GrantID
	}
	return s.db.Write(ctx, func(tx *store.Tx) error {
		return tx.Exec(`DELETE FROM grants WHERE id = ?1 OR personal_hash = ?2 OR id = (SELECT grant_id FROM refresh_tokens WHERE token_hash = ?2)`,
			grantID, secret.Hash(anyToken))
	})
}
