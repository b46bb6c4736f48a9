package bridge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"purser/app/base/weburl"
)

// signInWindow bounds one renewal, the owner's part included.
const signInWindow = 10 * time.Minute

// credential gives a bearer token other than the one that the server has just rejected, if any.
type credential interface {
	token(ctx context.Context, rejected string) (string, error)
}

type personalToken string

func (p personalToken) token(_ context.Context, rejected string) (string, error) {
	if rejected != "" {
		return "", errors.New("the server refuses PURSER_TOKEN, which is mistyped, expired or revoked; the owner can make another on the wallet's Connect page")
	}
	return string(p), nil
}

// grant is an OAuth sign-in, shared with this user's other bridges through a file.
type grant struct {
	site   weburl.Site
	client *http.Client
	file   tokenFile
	show   func(link string)
	log    *slog.Logger
	// lifetime is the bridge's. A renewal serves every waiting call, so it outlives the one that began it.
	lifetime context.Context

	access   atomic.Value
	renewals singleflight.Group
}

func newGrant(lifetime context.Context, options Options, client *http.Client) *grant {
	return &grant{
		site: options.Site, client: client, file: newTokenFile(options.Folder, options.Site), show: options.Show, log: options.Log,
		lifetime: context.WithValue(lifetime, oauth2.HTTPClient, client),
	}
}

func (g *grant) token(ctx context.Context, rejected string) (string, error) {
	if access, ok := g.access.Load().(string); ok && access != rejected {
		return access, nil
	}
	select {
	case renewal := <-g.renewals.DoChan(rejected, func() (any, error) { return g.renew(rejected) }):
		return renewal.Val.(string), renewal.Err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// renew holds the lock throughout. Refresh tokens rotate, so a bridge that used
// the one it remembered, and not the file's, would sign all the others out.
func (g *grant) renew(rejected string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(g.lifetime, signInWindow, errors.New("the owner did not sign in in time"))
	defer cancel()
	lock, err := g.file.lock(ctx, func() { g.log.Info("waiting for another bridge, which is signing in") })
	if err != nil {
		return "", err
	}
	defer lock.Close()

	saved, err := g.file.read()
	if err != nil {
		return "", err
	}
	if saved.Access == "" || saved.Access == rejected {
		fresh, err := g.obtain(ctx, saved.Refresh)
		if err != nil {
			return "", err
		}
		saved = tokens{Access: fresh.AccessToken, Refresh: fresh.RefreshToken}
		if err := g.file.write(saved); err != nil {
			return "", fmt.Errorf("saving the sign-in: %w", err)
		}
	}
	g.access.Store(saved.Access)
	return saved.Access, nil
}

// obtain troubles the owner only if there is no refresh token, or the server has refused it.
func (g *grant) obtain(ctx context.Context, refresh string) (*oauth2.Token, error) {
	server, err := g.discover(ctx)
	if err != nil {
		return nil, err
	}
	if refresh != "" {
		token, err := server.TokenSource(ctx, &oauth2.Token{RefreshToken: refresh}).Token()
		if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); !ok || refusal.ErrorCode != "invalid_grant" {
			return token, err
		}
	}
	return server.signIn(ctx, g.show)
}
