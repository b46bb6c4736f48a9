package web

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/ledger"
	"purser/app/core/owner"
	"purser/app/core/page"
	"purser/app/core/wallet"
)

type ownerView struct {
	owner.Owner
	Wallet wallet.Wallet
	// Funded is the wallet's net funding. An allotment carries it, so that one sent twice counts once.
	Funded int64
}

type ownersView struct {
	Owners []ownerView
	Open   []owner.Invitation
	// Invitation is a link that was just made, and is shown only now.
	Invitation string
	ExpiresAt  time.Time
}

func (s *Server) ownersPage(v *visit) error { return s.showOwners(v, ownersView{}) }

func (s *Server) showOwners(v *visit, view ownersView) (err error) {
	if !v.Actor.Admin {
		return errNoPage
	}
	if view.Owners, err = store.Get(v.ctx(), s.DB, loadOwners); err != nil {
		return err
	}
	if view.Open, err = store.Get(v.ctx(), s.DB, owner.Invitations); err != nil {
		return err
	}
	return v.render("owners", view)
}

func loadOwners(tx *store.Tx) ([]ownerView, error) {
	all, err := owner.All(tx)
	if err != nil {
		return nil, err
	}
	views := make([]ownerView, len(all))
	for i, o := range all {
		w, err := wallet.Load(tx, o.WalletID)
		if err != nil {
			return nil, err
		}
		books, err := ledger.Reconcile(tx, o.WalletID)
		if err != nil {
			return nil, err
		}
		views[i] = ownerView{o, w, books.Funded}
	}
	return views, nil
}

func (s *Server) allot(v *visit) error {
	all, err := store.Get(v.ctx(), s.DB, loadOwners)
	i := slices.IndexFunc(all, func(o ownerView) bool { return o.ID == v.r.PathValue("id") })
	if err != nil || i < 0 || !v.Actor.Admin {
		return fault.Or(err, errNoPage)
	}
	adds, decisionErr := v.decision("add", "take")
	amount, amountErr := v.amountIn(all[i].Wallet.Currency, "amount", "Amount")
	if err := cmp.Or(decisionErr, amountErr); err != nil {
		return err
	}
	if !adds {
		amount = -amount
	}
	funded, _ := strconv.ParseInt(v.field("funded"), 10, 64)
	err = v.change("allot", func(tx *store.Tx, admin owner.Actor) error {
		return s.Control.Allot(tx, admin, all[i].WalletID, funded, amount)
	})
	return v.done(err, ownersPath, "The balance is changed by "+all[i].Wallet.Currency.Of(amount).String()+".")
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

func (s *Server) withdrawInvitation(v *visit) error {
	err := v.change("withdraw invitation", func(tx *store.Tx, admin owner.Actor) error {
		return owner.WithdrawInvitation(tx, admin, v.field("invitation"))
	})
	return v.done(err, ownersPath, "That invitation is withdrawn, and its link no longer works.")
}

func (s *Server) disableOwner(v *visit) error {
	err := v.change("disable owner", func(tx *store.Tx, admin owner.Actor) error { return s.Control.Disable(tx, admin, v.r.PathValue("id")) })
	return v.done(err, ownersPath, "Disabled. Their wallet is frozen and their agents are revoked.")
}

func (s *Server) enableOwner(v *visit) error {
	err := v.change("enable owner", func(tx *store.Tx, admin owner.Actor) error { return s.Control.Enable(tx, admin, v.r.PathValue("id")) })
	return v.done(err, ownersPath, "They can sign in again.")
}
