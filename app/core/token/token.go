// Package token issues and checks agents' credentials. A grant is one sign-in:
// every token descends from one, and deleting it ends them all.
package token

import (
	"context"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	lru "github.com/hashicorp/golang-lru/v2"

	"purser/app/base/fault"
	"purser/app/base/id"
	"purser/app/base/secret"
	"purser/app/base/store"
	"purser/app/core/client"
	"purser/app/core/identity"
)

// Invalid refuses a bearer token.
const Invalid fault.Code = "invalid_token"

var errInvalid = fault.New(Invalid, "The token is not valid here, has expired or was revoked. Refresh it, or authorize again.")

// Lifetimes says how long each credential lasts.
type Lifetimes struct{ Code, Access, Refresh, RefreshGrace, Personal time.Duration }

// Service issues and checks tokens for one audience.
type Service struct {
	Lifetimes Lifetimes

	db                    *store.DB
	clients               *client.Registry
	accessKey, refreshKey secret.Key
	issuer, audience      string
	parser                *jwt.Parser
	// verified spares parsing an access token on every call. Its grant is still read each time.
	verified *lru.Cache[string, claims]
}

// NewService returns the service. Only this server reads its access tokens, so they are signed with HMAC.
func NewService(db *store.DB, clients *client.Registry, key secret.Key, issuer, audience string, lifetimes Lifetimes) *Service {
	verified, _ := lru.New[string, claims](1024) // it fails only for a size below one
	return &Service{
		verified: verified, Lifetimes: lifetimes, db: db, clients: clients, issuer: issuer, audience: audience,
		accessKey: key.Derive("access"), refreshKey: key.Derive("refresh"),
		parser: jwt.NewParser(jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}), jwt.WithStrictDecoding(),
			jwt.WithIssuer(issuer), jwt.WithAudience(audience), jwt.WithExpirationRequired(), jwt.WithTimeFunc(db.Now)),
	}
}

type claims struct {
	jwt.RegisteredClaims
	ClientID string `json:"client_id"`
	GrantID  string `json:"sid"`
}

// grant is a sign-in, with what its connection allows it now.
type grant struct {
	id string
	identity.Caller
}

func (s *Service) signAccess(g grant, now time.Time) (string, error) {
	access := jwt.NewWithClaims(jwt.SigningMethodHS256, claims{
		RegisteredClaims: jwt.RegisteredClaims{
			Issuer: s.issuer, Audience: jwt.ClaimStrings{s.audience}, Subject: g.ConnectionID, ID: id.New("at"),
			IssuedAt: jwt.NewNumericDate(now), ExpiresAt: jwt.NewNumericDate(now.Add(s.Lifetimes.Access)),
		},
		ClientID: g.ClientID, GrantID: g.id,
	})
	access.Header["typ"] = "at+jwt"
	return access.SignedString([]byte(s.accessKey))
}

func (s *Service) parseAccess(bearer string) (claims, error) {
	if c, ok := s.verified.Get(bearer); ok && s.db.Now().Before(c.ExpiresAt.Time) {
		return c, nil
	}
	var c claims
	_, err := s.parser.ParseWithClaims(bearer, &c, func(*jwt.Token) (any, error) { return []byte(s.accessKey), nil })
	if err == nil {
		s.verified.Add(bearer, c)
	}
	return c, err
}

// Authenticate returns who a bearer token stands for. It reads the database on
// every call, so that revoking and narrowing bind at once.
func (s *Service) Authenticate(ctx context.Context, bearer string) (identity.Caller, error) {
	where, key := `g.personal_hash = ?`, any(nil)
	if strings.HasPrefix(bearer, personalPrefix) {
		key = secret.Hash(bearer)
	} else {
		access, err := s.parseAccess(bearer)
		if err != nil {
			return identity.Caller{}, errInvalid
		}
		where, key = `g.id = ?`, access.GrantID
	}
	g, err := store.Get(ctx, s.db, func(tx *store.Tx) (grant, error) { return s.loadGrant(tx, where, key) })
	return g.Caller, store.Missing(err, errInvalid)
}

// loadGrant reads a grant that is still good.
func (s *Service) loadGrant(tx *store.Tx, where string, key any) (grant, error) {
	var g grant
	err := tx.Row(`
		SELECT g.id, g.scopes, c.id, c.wallet_id, c.client_id, c.bound
		FROM grants g JOIN connections c ON c.id = g.connection_id
		WHERE `+where+` AND g.expires_at > ? AND c.revoked_at IS NULL`, key, tx.Now).
		Scan(&g.id, &g.Scopes, &g.ConnectionID, &g.WalletID, &g.ClientID, &g.Bound)
	// A client that the config no longer trusts loses the privileged scope.
	g.Scopes &= s.clients.MayHave(g.ClientID)
	return g, err
}

// ChangeScopes gives every token of a connection the added scopes, and takes away all but the kept ones.
func ChangeScopes(tx *store.Tx, connectionID string, added, kept identity.Scopes) error {
	grants, err := store.All(tx, func(row store.Row) (g grant, err error) {
		err = row.Scan(&g.id, &g.Scopes)
		return g, err
	}, `SELECT id, scopes FROM grants WHERE connection_id = ?`, connectionID)
	for i := 0; err == nil && i < len(grants); i++ {
		err = tx.Exec(`UPDATE grants SET scopes = ? WHERE id = ?`, (grants[i].Scopes|added)&kept, grants[i].id)
	}
	return err
}

// ExpiresAt returns when the last of a connection's sign-ins ends, or the zero time if it has none.
func ExpiresAt(tx *store.Tx, connectionID string) (time.Time, error) {
	return store.Column[time.Time](tx.Row(`SELECT max(expires_at) FROM grants WHERE connection_id = ? AND expires_at > ?`, connectionID, tx.Now))
}

// Prune deletes expired grants and refresh tokens.
func Prune(tx *store.Tx) error {
	if err := tx.Exec(`DELETE FROM grants WHERE expires_at <= ?`, tx.Now); err != nil {
		return err
	}
	return tx.Exec(`DELETE FROM refresh_tokens WHERE expires_at <= ?`, tx.Now)
}

const personalPrefix = "purser_pat"

// IssuePersonal returns the token for a personal connection. It is stored only as a hash.
func (s *Service) IssuePersonal(tx *store.Tx, connection identity.Connection) (string, error) {
	personal := secret.New(personalPrefix)
	return personal, tx.Exec(`INSERT INTO grants (id, connection_id, scopes, personal_hash, expires_at) VALUES (?, ?, ?, ?, ?)`,
		id.New("grant"), connection.ID, connection.Scopes, secret.Hash(personal), tx.Now.Add(s.Lifetimes.Personal))
}
