package web

import (
	"slices"

	"purser/app/base/store"
	"purser/app/core/control"
	"purser/app/core/mandate"
	"purser/app/core/owner"
	"purser/app/core/page"
)

type homeView struct {
	Waiting []waitingView
	Agents  []control.Agent
}

type waitingView struct {
	*mandate.Mandate
	Agent string
}

func (s *Server) homePage(v *visit) error {
	var view homeView
	err := v.read(func(tx *store.Tx) (err error) {
		if view.Agents, err = s.Control.Agents(tx, v.Wallet.ID); err != nil {
			return err
		}
		waiting, err := mandate.Waiting(tx, v.Wallet.ID)
		for _, approval := range waiting {
			i := slices.IndexFunc(view.Agents, func(agent control.Agent) bool { return agent.ID == approval.ConnectionID })
			if i >= 0 && !approval.Lapsed(tx.Now) {
				view.Waiting = append(view.Waiting, waitingView{approval, view.Agents[i].Name})
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return v.render("home", view)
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
