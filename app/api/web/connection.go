package web

import (
	"path"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/control"
	"purser/app/core/identity"
	"purser/app/core/link"
	"purser/app/core/mandate"
	"purser/app/core/owner"
	"purser/app/core/page"
)

type connectionView struct {
	control.Agent
	Limits limitsView
	// Offered is every scope that it could be given. Ticked are those that it has, or that a refused form asked for.
	Offered, Ticked identity.Scopes
	// Used are the tools that it has called, and Unused the approvals that it could still spend.
	Used   []string
	Unused []*mandate.Mandate
	Link   *linkView
}

func (s *Server) loadConnection(v *visit) (connectionView, error) {
	return store.Get(v.ctx(), s.DB, func(tx *store.Tx) (view connectionView, err error) {
		if view.Agent, err = s.Control.Agent(tx, v.Wallet.ID, v.r.PathValue("id")); err != nil {
			return view, err
		}
		view.Limits, view.Offered = limitsOf(view.Agent), s.Clients.MayHave(view.ClientID)
		if view.Used, err = audit.Actions(tx, view.ID); err != nil {
			return view, err
		}
		view.Unused, err = mandate.Unused(tx, view.ID)
		return view, err
	})
}

func (s *Server) connectionPage(v *visit) error {
	view, err := s.loadConnection(v)
	if err != nil {
		return err
	}
	if view.Ticked = view.Scopes; path.Base(v.r.URL.Path) == "scopes" {
		view.Ticked = v.scopes()
	}
	return v.render("connection", view)
}

func (s *Server) setMandate(v *visit) error {
	terms, err := v.terms()
	if err != nil {
		return err
	}
	err = v.change("set limits", func(tx *store.Tx, actor owner.Actor) error { return s.Control.SetMandate(tx, actor, v.shown(), terms) })
	return v.done(err, page.Connection(v.shown().ConnectionID), "Auto-pay is on, with these limits.")
}

func (s *Server) switchOffAutoPay(v *visit) error {
	err := v.change("auto-pay off", func(tx *store.Tx, actor owner.Actor) error {
		return s.Control.SwitchOffAutoPay(tx, actor, v.shown().ConnectionID)
	})
	return v.done(err, page.Home, "Auto-pay is off. That agent must now ask you for every purchase.")
}

func (s *Server) setScopes(v *visit) error {
	err := v.change("set permissions", func(tx *store.Tx, actor owner.Actor) error {
		return s.Control.SetScopes(tx, actor, v.shown(), v.scopes())
	})
	return v.done(err, page.Connection(v.shown().ConnectionID), "Permissions saved. They apply from the agent's next call.")
}

func (s *Server) withdrawApproval(v *visit) error {
	err := v.change("withdraw approval", func(tx *store.Tx, actor owner.Actor) error {
		approval, err := mandate.Load(tx, actor.WalletID, v.field("approval"))
		if err != nil {
			return err
		}
		if approval.Status == mandate.Used {
			return fault.New(fault.Conflict, "That approval has already been spent.")
		}
		return s.Spend.Cancel(tx, approval)
	})
	return v.done(err, page.Connection(v.shown().ConnectionID), "That approval is withdrawn.")
}

func (s *Server) revoke(v *visit) error {
	err := v.change("revoke", func(tx *store.Tx, actor owner.Actor) error {
		return s.Control.Revoke(tx, actor, v.shown().ConnectionID)
	})
	return v.done(err, page.Home, "Revoked. That agent's next call will be refused.")
}

func (s *Server) bindPage(v *visit) error {
	view, err := s.loadConnection(v)
	if err != nil {
		return err
	}
	opened := link.Link{Subject: view.ID, ExpiresAt: s.DB.Now().Add(s.Spend.ApprovalWindow), Result: link.Result{Intent: link.Bind}}
	view.Link, err = s.openLink(v, view.Connection, opened, func(tx *store.Tx) (link.Status, error) {
		switch connection, err := identity.LoadConnection(tx, view.WalletID, view.ID); {
		case connection.Revoked():
			return link.Cancelled, nil
		case connection.Bound:
			return link.Completed, nil
		default:
			return "", err
		}
	})
	if err != nil {
		return err
	}
	return v.render("bind", view)
}

func (s *Server) bind(v *visit) error {
	allowed, err := v.decision("allow", "deny")
	if err != nil {
		return err
	}
	if !allowed {
		err := v.change("decline wallet", func(tx *store.Tx, actor owner.Actor) error {
			return s.Control.DeclineBinding(tx, actor, v.shown().ConnectionID)
		})
		return v.done(err, v.Here(), "Nothing changed: the agent can still only search.")
	}
	autoPay, err := v.autoPay()
	if err != nil {
		return err
	}
	err = v.change("connect wallet", func(tx *store.Tx, actor owner.Actor) error { return s.Control.Bind(tx, actor, v.shown(), autoPay) })
	return v.done(err, v.Here(), "")
}
