package web

import (
	"purser/app/base/store"
	"purser/app/core/identity"
	"purser/app/core/operation"
	"purser/app/core/owner"
	"purser/app/core/page"
	"purser/app/core/spend"
)

type reviewView struct {
	spend.Review
	Payment *spend.Payment
	Agent   string
	Details []string
}

type reviewsView struct{ Open, Resolved []reviewView }

func (s *Server) reviewsPage(v *visit) error {
	var view reviewsView
	err := v.read(func(tx *store.Tx) (err error) {
		if view.Open, err = describeReviews(tx, v.Wallet.ID, spend.OpenReviews, pageSize); err != nil {
			return err
		}
		view.Resolved, err = describeReviews(tx, v.Wallet.ID, spend.ResolvedReviews, 10)
		return err
	})
	if err != nil {
		return err
	}
	return v.render("review", view)
}

func describeReviews(tx *store.Tx, walletID string, list func(*store.Tx, string, int) ([]spend.Review, error), limit int) ([]reviewView, error) {
	reviews, err := list(tx, walletID, limit)
	if err != nil {
		return nil, err
	}
	views := make([]reviewView, len(reviews))
	for i, review := range reviews {
		payment, err := spend.LoadPayment(tx, walletID, review.PaymentID)
		if err != nil {
			return nil, err
		}
		connection, err := identity.LoadConnection(tx, walletID, payment.ConnectionID)
		if err != nil {
			return nil, err
		}
		op, err := operation.Load(tx, walletID, review.OperationID)
		if err != nil {
			return nil, err
		}
		views[i] = reviewView{review, payment, connection.Name, op.Details}
	}
	return views, nil
}

func (s *Server) resolveReview(v *visit) error {
	charged, err := v.decision("charged", "not_charged")
	if err != nil {
		return err
	}
	err = v.change("resolve review", func(tx *store.Tx, actor owner.Actor) error {
		return spend.Resolve(tx, actor, v.r.PathValue("id"), charged)
	})
	return v.done(err, page.Reviews, "Resolved. If the provider later says otherwise, your statement will show an adjustment.")
}
