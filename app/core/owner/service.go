package owner

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"github.com/go-webauthn/webauthn/webauthn"

	"purser/app/base/fault"
	"purser/app/base/secret"
	"purser/app/base/store"
	"purser/app/base/throttle"
	"purser/app/base/weburl"
)

const (
	guessBurst  = 10
	guessRefill = 30 * time.Second
)

// Service signs owners in and verifies them.
type Service struct {
	// SessionTTL is how long a browser stays signed in.
	SessionTTL time.Duration

	db       *store.DB
	key      secret.Key
	host     string
	webauthn *webauthn.WebAuthn // nil where the address cannot carry passkeys
	guesses  *throttle.Throttle
	// One hash at a time bounds memory, and keeps parallel guesses inside the throttle.
	hashing sync.Mutex
}

// NewService returns the service for the pages at site.
func NewService(db *store.DB, key secret.Key, site weburl.Site, sessionTTL time.Duration) *Service {
	return &Service{
		SessionTTL: sessionTTL, db: db, key: key, host: site.Hostname(),
		webauthn: relyingParty(site), guesses: throttle.New(guessBurst, guessRefill),
	}
}

// Proof is what an owner offers to show that it is them.
type Proof struct {
	Password string
	// Assertion is a passkey's answer, as JSON, to a challenge for Binding.
	Assertion string
	// Binding is everything that the owner is agreeing to.
	Binding string
	// BrowserMark is what Mark gave this browser when it last signed in.
	BrowserMark string
}

// SignIn finds the owner whom a passkey, or a name and password, belongs to.
func (s *Service) SignIn(ctx context.Context, name string, proof Proof) (Owner, error) {
	if proof.Assertion != "" {
		return s.checkAssertion(ctx, "", proof)
	}
	o, err := store.Get(ctx, s.db, func(tx *store.Tx) (Owner, error) { return Named(tx, name) })
	if err != nil && !fault.Is(err, fault.NotFound) {
		return Owner{}, err
	}
	return o, s.checkPassword(o, proof.Password, proof.BrowserMark, fault.New(WrongCredentials, "That name and password do not match."))
}

// Verify checks a signed-in owner afresh: by passkey once they have one for
// this host, and otherwise by password.
func (s *Service) Verify(ctx context.Context, actor Actor, proof Proof) (Actor, error) {
	usesPasskey, err := store.Get(ctx, s.db, func(tx *store.Tx) (bool, error) { return s.HasPasskey(tx, actor.ID) })
	switch {
	case err != nil:
	case usesPasskey && proof.Assertion == "":
		err = fault.New(NeedsVerification, "Confirm with your passkey to make this change. That needs JavaScript.")
	case usesPasskey:
		_, err = s.checkAssertion(ctx, actor.ID, proof)
	case proof.Password == "":
		err = fault.New(NeedsVerification, "Enter your password to make this change.")
	default:
		err = s.checkPassword(actor.Owner, proof.Password, proof.BrowserMark, fault.New(WrongCredentials, "That password is not right. Nothing was changed."))
	}
	actor.verified = err == nil
	return actor, err
}

// Mark returns the value that shows that a browser has signed in as o. A
// browser that already has one keeps it, and with it what is left of its allowance.
func (s *Service) Mark(o Owner, current string) string {
	if s.knows(o, current) {
		return current
	}
	browser := rand.Text()
	return browser + "." + s.key.Sign("browser", o.ID, browser)
}

func (s *Service) knows(o Owner, mark string) bool {
	browser, signature, _ := strings.Cut(mark, ".")
	return secret.Equal(signature, s.key.Sign("browser", o.ID, browser))
}
