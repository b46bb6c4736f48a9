package web

import (
	"slices"

	"purser/app/base/store"
	"purser/app/core/identity"
	"purser/app/core/mandate"
	"purser/app/core/operation"
	"purser/app/core/spend"
)

type receiptView struct {
	*spend.Payment
	Operation *operation.Operation
	Agent     identity.Connection
	Mandate   *mandate.Mandate
	Timeline  []operation.Event
	InReview  bool
}

func (s *Server) receiptPage(v *visit) error {
	view, err := store.Get(v.ctx(), s.DB, func(tx *store.Tx) (view receiptView, err error) {
		if view.Payment, err = spend.LoadPayment(tx, v.Wallet.ID, v.r.PathValue("id")); err != nil {
			return view, err
		}
		if view.Operation, err = operation.Load(tx, v.Wallet.ID, view.OperationID); err != nil {
			return view, err
		}
		if view.Agent, err = identity.LoadConnection(tx, v.Wallet.ID, view.ConnectionID); err != nil {
			return view, err
		}
		if view.Mandate, err = mandate.Load(tx, v.Wallet.ID, view.MandateID); err != nil {
			return view, err
		}
		if view.InReview, err = spend.InReview(tx, view.Operation); err != nil {
			return view, err
		}
		refunds, err := view.RefundEvents(tx)
		view.Timeline = slices.Concat(view.Operation.Timeline, refunds)
		slices.SortStableFunc(view.Timeline, func(a, b operation.Event) int { return a.At.Compare(b.At) })
		return view, err
	})
	if err != nil {
		return err
	}
	return v.render("receipt", view)
}
