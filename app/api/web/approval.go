package web

import (
	"time"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/control"
	"purser/app/core/link"
	"purser/app/core/mandate"
	"purser/app/core/operation"
	"purser/app/core/owner"
	"purser/app/core/page"
	"purser/app/core/spend"
)

// outcomeWait is how long an answer waits for its flow, so that the next page can show what came of it.
const outcomeWait = time.Second

type approvalView struct {
	*mandate.Mandate
	Agent     control.Agent
	Operation *operation.Operation
	// Payment is nil until the Operation has reserved money.
	Payment *spend.Payment
	// Answerable is set while the owner can still decide.
	Answerable bool
	Link       *linkView
}

// Undecided reports whether the flow has yet to act on the answer.
func (a approvalView) Undecided() bool {
	return a.Operation.At(operation.RedirectUser) && a.Operation.Next.Params.RedirectURL == page.Approval(a.ID)
}

// Outcome is what the Operation says, less its advice to the agent. Only a merchant's messages have a severity.
func (a approvalView) Outcome() (lines []string) {
	for i, message := range a.Operation.Messages {
		if i == 0 || message.Severity != "" {
			lines = append(lines, message.Text)
		}
	}
	return lines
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
		if fault.Is(err, fault.NotFound) { // it never held money itself, and is past its retention
			view.Operation, err = &operation.Operation{}, nil
		}
		if err == nil {
			view.Payment, err = spend.PaymentOf(tx, view.Operation)
		}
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
	if view.Request.Confirmation {
		opened.Result.Intent = link.Confirm
	}
	if view.Operation.Kind == operation.TravelOrder {
		opened.Result.OrderID = view.Operation.ID
	}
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
	_, err = operation.AwaitNext(v.ctx(), s.DB, view.Operation, outcomeWait)
	return v.done(err, v.Here(), "")
}
