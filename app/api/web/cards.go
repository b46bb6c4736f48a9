package web

import (
	"context"
	"net"
	"slices"

	"purser/app/base/fault"
	"purser/app/base/label"
	"purser/app/base/pan"
	"purser/app/base/store"
	"purser/app/core/control"
	"purser/app/core/link"
	"purser/app/core/operation"
	"purser/app/core/owner"
	"purser/app/core/page"
	"purser/app/core/wallet"
	"purser/app/flow/browserpay"
)

type cardsView struct {
	Cards []wallet.Card
	// TestCards is empty where a real issuer needs a cardholder instead.
	TestCards []wallet.Card

	// The rest is for an agent's request.
	Operation *operation.Operation
	Action    browserpay.CardAction
	Card      *wallet.Card
	Agent     control.Agent
	Link      *linkView
}

func (s *Server) loadCards(v *visit) (view cardsView, err error) {
	if s.BrowserPay.TestCards {
		view.TestCards = wallet.TestCards
	}
	err = v.read(func(tx *store.Tx) (err error) {
		if view.Cards, err = s.BrowserPay.WalletCards(tx, v.Wallet.ID); err != nil || v.r.PathValue("id") == "" {
			return err
		}
		if view.Operation, view.Action, err = browserpay.LoadCardAction(tx, v.Wallet.ID, v.r.PathValue("id")); err != nil {
			return err
		}
		if i := slices.IndexFunc(view.Cards, func(c wallet.Card) bool { return c.ID == view.Action.CardID }); i >= 0 {
			view.Card = &view.Cards[i]
		}
		view.Agent, err = s.Control.Agent(tx, v.Wallet.ID, view.Operation.ConnectionID)
		return err
	})
	return view, err
}

func (s *Server) cardsPage(v *visit) error {
	view, err := s.loadCards(v)
	if err != nil {
		return err
	}
	return v.render("cards", view)
}

func (s *Server) changeCards(v *visit) error {
	action := browserpay.CardAction{Name: v.field("change"), CardID: v.field("card")}
	if !slices.Contains([]string{"add", "set-default", "remove"}, action.Name) {
		return fault.New(fault.Invalid, "The change must be add, set-default or remove.")
	}
	return v.done(s.applyCardAction(v, action, ""), page.Cards, "Your cards are updated.")
}

func (s *Server) applyCardAction(v *visit, action browserpay.CardAction, operationID string) error {
	given := browserpay.NewCard{TestCard: v.field("test_card"), Holder: v.holder()}
	return v.act(action.Name+" card", func(ctx context.Context, actor owner.Actor) error {
		return s.BrowserPay.ChangeCards(ctx, actor, action, given, operationID)
	})
}

func (v *visit) holder() browserpay.Holder {
	text := func(name string) string { return pan.Mask(label.Cut(v.field(name), 100)) }
	holder := browserpay.Holder{Name: text("holder"), Phone: label.Clean(v.field("phone")), Address: browserpay.Address{
		Line1: text("line1"), City: text("city"), State: text("state"), PostalCode: text("postal_code"), Country: text("country"),
	}}
	if v.checked("terms") {
		holder.Terms.At = v.server.DB.Now()
		holder.Terms.IP, _, _ = net.SplitHostPort(v.r.RemoteAddr)
	}
	return holder
}

func (s *Server) cardRequestPage(v *visit) error {
	view, err := s.loadCards(v)
	if err != nil {
		return err
	}
	op := view.Operation
	opened := link.Link{Subject: op.ID, ExpiresAt: op.CreatedAt.Add(s.Spend.ApprovalWindow), Result: link.Result{Intent: link.Card, OperationID: op.ID}}
	view.Link, err = s.openLink(v, view.Agent.Connection, opened, func(tx *store.Tx) (link.Status, error) {
		return browserpay.SetupStatus(tx, op.WalletID, op.ID)
	})
	if err != nil {
		return err
	}
	return v.render("card-request", view)
}

func (s *Server) answerCardRequest(v *visit) error {
	view, err := s.loadCards(v)
	if err != nil {
		return err
	}
	approved, err := v.decision("approve", "reject")
	switch {
	case err != nil:
	case approved:
		err = s.applyCardAction(v, view.Action, view.Operation.ID)
	default:
		err = v.change("reject card change", func(tx *store.Tx, actor owner.Actor) error {
			return s.BrowserPay.DeclineCardAction(tx, actor, view.Operation.ID)
		})
	}
	return v.done(err, v.Here(), "")
}
