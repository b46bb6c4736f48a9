package web

import (
	"time"

	"purser/app/base/store"
	"purser/app/core/owner"
	"purser/app/core/page"
)

type ownersView struct {
	Owners []owner.Owner
	// Invitation is a link that was just made, and is shown only now.
	Invitation string
	ExpiresAt  time.Time
}

func (s *Server) ownersPage(v *visit) error { return s.showOwners(v, ownersView{}) }

func (s *Server) showOwners(v *visit, view ownersView) (err error) {
	if !v.Actor.Admin {
		return errNoPage
	}
	if view.Owners, err = store.Get(v.ctx(), s.DB, owner.All); err != nil {
		return err
	}
	return v.render("owners", view)
}

func (s *Server) invite(v *visit) error {
	var view ownersView
	err := v.change("invite", func(tx *store.Tx, admin owner.Actor) error {
		ticket, err := s.Control.Invite(tx, admin)
		view.Invitation, view.ExpiresAt = s.Site.URL(page.Setup)+"?token="+ticket, tx.Now.Add(s.Control.InvitationTTL)
		return err
	})
	if err != nil {
		return err
	}
	return s.showOwners(v, view)
}

func (s *Server) disableOwner(v *visit) error {
	err := v.change("disable owner", func(tx *store.Tx, admin owner.Actor) error { return s.Control.Disable(tx, admin, v.r.PathValue("id")) })
	return v.done(err, ownersPath, "Disabled. Their wallet is frozen and their agents are revoked.")
}

func (s *Server) enableOwner(v *visit) error {
	err := v.change("enable owner", func(tx *store.Tx, admin owner.Actor) error { return s.Control.Enable(tx, admin, v.r.PathValue("id")) })
	return v.done(err, ownersPath, "They can sign in again.")
}
