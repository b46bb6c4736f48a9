package web

import (
	"time"

	"purser/app/api/oauth"
	"purser/app/base/store"
	"purser/app/core/owner"
)

type tokenView struct {
	Token, Endpoint string
	ExpiresAt       time.Time
}

// createToken shows the token in its own response, the only place where it ever appears.
func (s *Server) createToken(v *visit) error {
	view := tokenView{Endpoint: s.Site.URL(oauth.ResourcePath)}
	err := v.change("create token", func(tx *store.Tx, actor owner.Actor) (err error) {
		view.ExpiresAt = tx.Now.Add(s.Control.Tokens.Lifetimes.Personal)
		view.Token, err = s.Control.CreatePersonalToken(tx, actor, v.field("name"))
		return err
	})
	if err != nil {
		return err
	}
	return v.render("token", view)
}
