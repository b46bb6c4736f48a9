package web

import (
	"cmp"
	"slices"

	"purser/app/base/store"
	"purser/app/core/control"
	"purser/app/core/identity"
	"purser/app/core/ledger"
	"purser/app/core/mandate"
	"purser/app/core/owner"
	"purser/app/core/page"
	"purser/app/core/spend"
	"purser/app/core/wallet"
)

const recentLines = 5

type homeView struct {
	Roster   roster
	Agents   []control.Agent
	Revoked  []identity.Connection
	Waiting  []*mandate.Mandate
	Reviews  int
	UnderWay []*spend.Payment
	Recent   []line
	Chart    chart
	HasCard  bool
}

// HasPaid reports whether the wallet is past its first purchase.
func (h homeView) HasPaid() bool { return len(h.Recent) > 0 }

// MoreReviews reports whether the count stopped at its bound.
func (h homeView) MoreReviews() bool { return h.Reviews == pageSize }

func (s *Server) homePage(v *visit) error {
	var view homeView
	err := v.read(func(tx *store.Tx) error {
		return cmp.Or(s.loadAgents(tx, v.Wallet.ID, &view), loadWaiting(tx, v.Wallet.ID, &view), loadSpending(tx, v.Wallet.ID, &view))
	})
	if err != nil {
		return err
	}
	return v.render("home", view)
}

func (s *Server) loadAgents(tx *store.Tx, walletID string, view *homeView) (err error) {
	if view.Roster, err = identity.Connections(tx, walletID); err != nil {
		return err
	}
	for _, connection := range view.Roster {
		if connection.Revoked() {
			view.Revoked = append(view.Revoked, connection)
			continue
		}
		agent, err := s.Control.Describe(tx, connection)
		if err != nil {
			return err
		}
		view.Agents = append(view.Agents, agent)
	}
	cards, err := wallet.Cards(tx, walletID)
	view.HasCard = len(cards) > 0
	return err
}

func loadWaiting(tx *store.Tx, walletID string, view *homeView) error {
	waiting, err := mandate.Waiting(tx, walletID)
	if err != nil {
		return err
	}
	view.Waiting = slices.DeleteFunc(waiting, func(m *mandate.Mandate) bool { return m.Lapsed(tx.Now) })
	reviews, err := spend.OpenReviews(tx, walletID, pageSize)
	view.Reviews = len(reviews)
	return err
}

func loadSpending(tx *store.Tx, walletID string, view *homeView) (err error) {
	if view.UnderWay, err = spend.UnderWay(tx, walletID, recentLines); err != nil {
		return err
	}
	recent, err := ledger.Statement(tx, ledger.Filter{WalletID: walletID, Kinds: ledger.Purchases}, recentLines)
	if err != nil {
		return err
	}
	days, err := ledger.Daily(tx, walletID, chartDays)
	view.Recent, view.Chart = lines(recent, view.Roster), chartOf(days)
	return err
}

func (s *Server) topUp(v *visit) error {
	amount, err := v.amount("amount", "Amount")
	if err != nil {
		return err
	}
	err = v.change("top up", func(tx *store.Tx, actor owner.Actor) error { return s.Control.TopUp(tx, actor, amount) })
	return v.done(err, page.Home, "Added "+v.Money(amount).String()+" of sandbox funds.")
}

func (s *Server) rejectAll(v *visit) error {
	return v.done(v.change("reject all", s.Spend.RejectAll), page.Home, "Every waiting request is rejected.")
}

func (s *Server) freeze(v *visit) error {
	return v.done(v.change("freeze", s.Control.Freeze), page.Home, "")
}

func (s *Server) unfreeze(v *visit) error {
	err := v.change("unfreeze", func(tx *store.Tx, actor owner.Actor) error { return s.Control.Unfreeze(tx, actor, v.revision()) })
	return v.done(err, page.Home, "The freeze is lifted. Agents can spend again, within their limits.")
}
