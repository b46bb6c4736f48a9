package web

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/owner"
)

// NoPasskeys says why this address cannot carry passkeys. It is empty where it can.
func (v *visit) NoPasskeys() string {
	if err := v.server.Owners.CheckPasskeysWork(); err != nil {
		return err.Error()
	}
	return ""
}

// Host is the name that passkeys belong to.
func (v *visit) Host() string { return v.server.Site.Hostname() }

func (s *Server) securityPage(v *visit) error {
	passkeys, err := store.Get(v.ctx(), s.DB, func(tx *store.Tx) ([]owner.Passkey, error) { return owner.Passkeys(tx, v.Actor.ID) })
	if err != nil {
		return err
	}
	return v.render("security", passkeys)
}

func (s *Server) changePassword(v *visit) error {
	err := v.act("change password", func(ctx context.Context, actor owner.Actor) error {
		return s.Owners.ChangePassword(ctx, actor, v.field("new_password"), v.session)
	})
	return v.done(err, securityPath, "Your password is changed, and every other browser is signed out.")
}

func (s *Server) addPasskey(v *visit) error {
	err := v.change("add passkey", func(tx *store.Tx, actor owner.Actor) error {
		return s.Owners.AddPasskey(tx, actor, v.field("passkey_name"), v.field("credential"))
	})
	return v.done(err, securityPath, "Passkey added. From now on it confirms your approvals and changes.")
}

func (s *Server) removePasskey(v *visit) error {
	err := v.change("remove passkey", func(tx *store.Tx, actor owner.Actor) error {
		return owner.RemovePasskey(tx, actor, v.r.PathValue("id"))
	})
	return v.done(err, securityPath, "Passkey removed.")
}

// passkeyChallenge takes a form as it is about to be sent to target, and
// returns a challenge that is good for exactly that.
func (s *Server) passkeyChallenge(v *visit) error {
	target, ownerID := v.r.URL.Query().Get("target"), v.Actor.ID
	if path, _, _ := strings.Cut(target, "?"); path == signInPath {
		ownerID = ""
	}
	return v.sendJSON(s.Owners.AssertionOptions(v.ctx(), ownerID, binding(target, v.r.PostForm)))
}

func (s *Server) passkeyCreation(v *visit) error {
	return v.sendJSON(s.Owners.CreationOptions(v.ctx(), v.Actor.ID))
}

func (v *visit) sendJSON(body any, err error) error {
	if refusal, ok := fault.From(err); ok {
		http.Error(v.w, refusal.Message, http.StatusBadRequest)
		return nil
	}
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "application/json")
	v.w.Header().Set("Cache-Control", "no-store")
	return json.NewEncoder(v.w).Encode(body)
}
