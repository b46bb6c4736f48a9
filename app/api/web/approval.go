package web

import (
	"time"

	"purser/app/base/store"
	"purser/app/core/control"
	"purser/app/core/link"
	"purser/app/core/mandate"
	"purser/app/core/operation"
	"purser/app/core/owner"
	"purser/app/core/spend"
)

// outcomeWait is how long an answer waits for its flow, so that the next page can show what came of it.
const outcomeWait = time.Second

type approvalView struct {
	*mandate.Mandate
	Agent     control.Agent
	Operation *operation.Operation
	// Answerable is set while the owner can still decide.
	Answerable bool
	Link       *linkView
}

func (s *Server) loadApproval(v *visit) (approvalView, error) {
	return store.Get(v.ctx(), s.DB, func(tx *store.Tx) (view approvalView, err error) {
		if view.Mandate, err = mandate.Load(tx, v.Wallet.ID, v.r.PathValue("id")); err != nil {
			return view, err
		}
		if view.Kind == mandate.Standing {
			return view, errNoPage
		}
		view.Answerable = view.Status == mandate.Pending && !view.Lapsed(tx.Now)
		if view.Agent, err = s.Control.Agent(tx, v.Wallet.ID, view.ConnectionID); err != nil {
			return view, err
		}
		view.Operation, err = operation.Load(tx, v.Wallet.ID, view.Request.OperationID)
		return view, err
	})
}

func (s *Server) approvalPage(v *visit) error {
	view, err := s.loadApproval(v)
	if err != nil {
		return err
	}
	if view.Link, err = s.approvalLink(v, view); err != nil {
		return err
	}
	return v.render("approval", view)
}

func (s *Server) approvalLink(v *visit, view approvalView) (*linkView, error) {
	opened := link.Link{Subject: view.ID, ExpiresAt: view.ExpiresAt, Result: link.Result{Intent: link.Approve, OperationID: view.Operation.ID}}
	return s.openLink(v, view.Agent.Connection, opened, func(tx *store.Tx) (link.Status, error) {
		approval, err := mandate.Load(tx, view.WalletID, view.ID)
		if err != nil {
			return "", err
		}
		return spend.LinkStatus(approval), nil
	})
}

func (s *Server) answerApproval(v *visit) error {
	view, err := s.loadApproval(v)
	if err != nil {
		return err
	}
	approved, err := v.decision("approve", "reject")
	if err != nil {
		return err
	}
	if approved {
		var limit int64
		if limit, err = v.amountOr("cap", "Cap", view.Request.Amount); err != nil {
			return err
		}
		err = v.change("approve", func(tx *store.Tx, actor owner.Actor) error {
			return s.Spend.Approve(tx, actor, view.ID, v.Money(limit))
		})
	} else {
		err = v.change("reject", func(tx *store.Tx, actor owner.Actor) error { return s.Spend.Reject(tx, actor, view.ID) })
	}
	if err != nil {
		return err
	}
	return v.done(v.awaitFlow(view.Operation), v.Here(), "")
}

// awaitFlow waits briefly for an Operation to move on from where the owner's answer found it.
func (v *visit) awaitFlow(before *operation.Operation) error {
	_, err := v.server.DB.Await(v.ctx(), before.ID, outcomeWait, func(tx *store.Tx) (bool, error) {
		op, err := operation.Load(tx, before.WalletID, before.ID)
		return err == nil && op.Revision != before.Revision, err
	})
	return err
}
