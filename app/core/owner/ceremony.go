package owner

import (
	"cmp"
	"context"
	"net/netip"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"purser/app/base/fault"
	"purser/app/base/label"
	"purser/app/base/store"
	"purser/app/base/weburl"
)

const (
	enrolBinding = "enrol"
	maxPasskeys  = 20
)

var errBadPasskey = fault.New(WrongCredentials, "That passkey was not accepted. Nothing was changed.")

func relyingParty(site weburl.Site) *webauthn.WebAuthn {
	if _, err := netip.ParseAddr(site.Hostname()); err == nil {
		return nil
	}
	// The library refuses any other host that cannot be a relying party.
	party, _ := webauthn.New(&webauthn.Config{
		RPID: site.Hostname(), RPDisplayName: "Purser", RPOrigins: []string{site.String()},
		AuthenticatorSelection: protocol.AuthenticatorSelection{
			ResidentKey: protocol.ResidentKeyRequirementRequired, RequireResidentKey: new(true),
			UserVerification: protocol.VerificationRequired,
		},
		ExtensionsUnsolicitedOutputPolicy: protocol.UnsolicitedOutputPolicyIgnore,
	})
	return party
}

// CheckPasskeysWork says why this address cannot carry passkeys, if it cannot.
func (s *Service) CheckPasskeysWork() error {
	if s.webauthn == nil {
		return fault.New(fault.Invalid,
			"Passkeys belong to a domain name, and %s is not one. Set public_url to localhost or to an HTTPS domain to use them.", s.host)
	}
	return nil
}

// AssertionOptions is what the browser needs to answer for binding with a
// passkey. ownerID is empty at sign-in, where the passkey says whose it is.
func (s *Service) AssertionOptions(ctx context.Context, ownerID, binding string) (*protocol.CredentialAssertion, error) {
	if err := s.CheckPasskeysWork(); err != nil {
		return nil, err
	}
	options := []webauthn.LoginOption{webauthn.WithChallenge(s.newChallenge(ownerID, binding))}
	if ownerID != "" {
		holder, err := store.Get(ctx, s.db, func(tx *store.Tx) (keyHolder, error) { return s.loadHolder(tx, ownerID) })
		if err != nil {
			return nil, err
		}
		options = append(options, webauthn.WithAllowedCredentials(holder.credentials.CredentialDescriptors()))
	}
	assertion, _, err := s.webauthn.BeginDiscoverableLogin(options...)
	return assertion, err
}

func (s *Service) checkAssertion(ctx context.Context, ownerID string, proof Proof) (Owner, error) {
	answer, err := protocol.ParseCredentialRequestResponseBytes([]byte(proof.Assertion))
	if err != nil || s.webauthn == nil {
		return Owner{}, errBadPasskey
	}
	holder, err := store.Get(ctx, s.db, func(tx *store.Tx) (keyHolder, error) {
		return s.loadHolder(tx, cmp.Or(ownerID, string(answer.Response.UserHandle)))
	})
	if err != nil && !fault.Is(err, fault.NotFound) {
		return Owner{}, err
	}
	challenge := answer.Response.CollectedClientData.Challenge
	credential, err := s.webauthn.ValidateLogin(holder, session(holder, challenge), answer)
	if err != nil || credential.Authenticator.CloneWarning {
		return Owner{}, errBadPasskey
	}
	return holder.Owner, s.db.Write(ctx, func(tx *store.Tx) error {
		if err := s.useChallenge(tx, challenge, ownerID, proof.Binding); err != nil {
			return err
		}
		return tx.Exec(`UPDATE passkeys SET credential = ? WHERE id = ?`, store.JSON(credential), passkeyID(credential))
	})
}

// session has the library check an answer against the challenge inside it.
// Whether that challenge is ours is for useChallenge to say.
func session(holder keyHolder, challenge string) webauthn.SessionData {
	return webauthn.SessionData{
		Challenge: challenge, UserID: holder.WebAuthnID(),
		UserVerification: protocol.VerificationRequired, CredParams: webauthn.CredentialParametersDefault(),
	}
}

// CreationOptions is what the browser needs to make a passkey for the owner.
func (s *Service) CreationOptions(ctx context.Context, ownerID string) (*protocol.CredentialCreation, error) {
	if err := s.CheckPasskeysWork(); err != nil {
		return nil, err
	}
	holder, err := store.Get(ctx, s.db, func(tx *store.Tx) (keyHolder, error) { return s.loadHolder(tx, ownerID) })
	if err != nil {
		return nil, err
	}
	creation, _, err := s.webauthn.BeginRegistration(holder, webauthn.WithExclusions(holder.credentials.CredentialDescriptors()))
	if err != nil {
		return nil, err
	}
	creation.Response.Challenge = s.newChallenge(ownerID, enrolBinding)
	return creation, nil
}

// AddPasskey stores the passkey that the browser made, given as JSON.
func (s *Service) AddPasskey(tx *store.Tx, actor Actor, name, made string) error {
	if err := actor.RequireVerified(); err != nil {
		return err
	}
	answer, err := protocol.ParseCredentialCreationResponseBytes([]byte(made))
	if err != nil || s.webauthn == nil {
		return fault.New(fault.Invalid, "No passkey was made. Adding one needs JavaScript.")
	}
	holder, err := s.loadHolder(tx, actor.ID)
	if err != nil {
		return err
	}
	if len(holder.credentials) >= maxPasskeys {
		return fault.New(fault.Invalid, "You have %d passkeys, which is the limit. Remove one first.", maxPasskeys)
	}
	challenge := answer.Response.CollectedClientData.Challenge
	if err := s.useChallenge(tx, challenge, actor.ID, enrolBinding); err != nil {
		return err
	}
	credential, err := s.webauthn.CreateCredential(holder, session(holder, challenge), answer)
	if err != nil {
		return errBadPasskey
	}
	err = tx.Exec(`INSERT INTO passkeys (id, owner_id, host, name, credential, created_at) VALUES (?, ?, ?, ?, ?, ?)`,
		passkeyID(credential), actor.ID, s.host, cmp.Or(label.Cut(name, maxNameLength), "Passkey"), store.JSON(credential), tx.Now)
	if store.IsDuplicate(err) {
		return errBadPasskey
	}
	return err
}
