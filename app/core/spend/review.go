package spend

import (
	"fmt"
	"time"

	"purser/app/base/fault"
	"purser/app/base/id"
	"purser/app/base/store"
	"purser/app/core/operation"
	"purser/app/core/outbox"
	"purser/app/core/owner"
	"purser/app/core/page"
)

// Resolution is how a review ended.
type Resolution string

// The resolutions.
const (
	OwnerSaysCharged    Resolution = "charged"
	OwnerSaysNotCharged Resolution = "not_charged"
	ProviderAnswered    Resolution = "provider_answered"
)

// Review is a payment whose result is unknown or disputed, put before the owner.
type Review struct {
	ID          string
	OperationID string
	PaymentID   string
	// Reason is a code, and Evidence what Purser knows, in its own words.
	Reason   string
	Evidence []string
	// Resolution is empty while the review is open.
	Resolution Resolution
	CreatedAt  time.Time
	ResolvedAt time.Time
}

// OpenReview puts op's payment before the owner, or updates the review that it has. It returns the review's id.
func (s *Service) OpenReview(tx *store.Tx, op *operation.Operation, p *Payment, reason string, evidence ...string) (string, error) {
	if p.Status == Sent {
		if err := p.mark(tx, Unknown); err != nil {
			return "", err
		}
	}
	reviewID, err := store.Column[string](tx.Row(`
		INSERT INTO reviews (id, wallet_id, operation_id, payment_id, reason, evidence, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (operation_id) WHERE resolved_at IS NULL DO UPDATE SET reason = excluded.reason, evidence = excluded.evidence
		RETURNING id`, id.New("review"), op.WalletID, op.ID, p.ID, reason, store.JSON(evidence), tx.Now))
	if err != nil {
		return "", err
	}
	op.Note(tx.Now, "Sent to review. "+evidence[0])
	return reviewID, s.notice(tx, op.WalletID, outbox.Notice{
		Title: "A payment needs your review", Text: fmt.Sprintf("%s to %s. %s", p.Figure(), p.Merchant, evidence[0]), Link: page.Reviews,
	})
}

// Escalate opens a review, and tells the agent to stop.
func (s *Service) Escalate(tx *store.Tx, op *operation.Operation, p *Payment, reason string, evidence ...string) error {
	reviewID, err := s.OpenReview(tx, op, p, reason, evidence...)
	op.HoldsSlot = false
	op.Ask(operation.Action{
		Type:        operation.ContactSupport,
		Description: "Stop, and do not try again. Tell the user that the result is unknown, and give them redirect_url and support_reference.",
		Params:      operation.Params{SupportReference: reviewID, ReasonCode: reason, RedirectURL: page.Reviews},
	}, operation.Message{Code: reason, Text: p.Explain()})
	return err
}

// CloseReview ends op's open review, if it has one, because the provider has answered.
func CloseReview(tx *store.Tx, op *operation.Operation) error {
	return tx.Exec(`UPDATE reviews SET resolution = ?, resolved_at = ? WHERE operation_id = ? AND resolved_at IS NULL`, ProviderAnswered, tx.Now, op.ID)
}

// InReview reports whether op has an open review.
func InReview(tx *store.Tx, op *operation.Operation) (bool, error) {
	return store.Column[bool](tx.Row(`SELECT EXISTS (SELECT 1 FROM reviews WHERE operation_id = ? AND resolved_at IS NULL)`, op.ID))
}

// ResemblesReview reports whether the wallet has a payment of this amount to this merchant in review.
func ResemblesReview(tx *store.Tx, walletID string, purchase operation.Purchase) (bool, error) {
	return store.Column[bool](tx.Row(`
		SELECT EXISTS (SELECT 1 FROM reviews r JOIN payments p ON p.id = r.payment_id
			WHERE r.wallet_id = ? AND r.resolved_at IS NULL AND p.merchant = ? AND p.amount = ?)`, walletID, purchase.Merchant, purchase.Amount.Minor))
}

// Resolve takes the owner's word on a review. It cannot overrule what a provider has already said.
func Resolve(tx *store.Tx, actor owner.Actor, reviewID string, charged bool) error {
	found, err := reviews(tx, `id = ? AND wallet_id = ?`, reviewID, actor.WalletID)
	switch {
	case err != nil:
		return err
	case len(found) == 0:
		return fault.New(fault.NotFound, "There is no such review.")
	case found[0].Resolution != "":
		return fault.New(fault.Conflict, "That review was already resolved, so nothing was changed.")
	}
	p, err := LoadPayment(tx, actor.WalletID, found[0].PaymentID)
	if err != nil {
		return err
	}
	if !p.Open() && charged != (p.Charged.Minor > 0) {
		return fault.New(fault.Conflict, "The provider has answered: %s Nothing was changed.", p.Explain())
	}
	if err := actor.RequireVerified(); err != nil {
		return err
	}
	resolution, amount := OwnerSaysNotCharged, int64(0)
	if charged {
		resolution, amount = OwnerSaysCharged, p.Figure().Minor
	}
	op, err := operation.Load(tx, actor.WalletID, found[0].OperationID)
	if err != nil {
		return err
	}
	if err := p.Reconcile(tx, amount); err != nil {
		return err
	}
	if err := tx.Exec(`UPDATE reviews SET resolution = ?, resolved_at = ? WHERE id = ?`, resolution, tx.Now, reviewID); err != nil {
		return err
	}
	op.Note(tx.Now, "The owner reviewed it. "+p.Explain())
	op.DueAt = tx.Now
	return op.Save(tx)
}

// OpenReviews lists what waits for the owner's review, oldest first.
func OpenReviews(tx *store.Tx, walletID string, limit int) ([]Review, error) {
	return reviews(tx, `wallet_id = ? AND resolved_at IS NULL ORDER BY rowid LIMIT ?`, walletID, limit)
}

// ResolvedReviews lists the wallet's latest reviews that have ended.
func ResolvedReviews(tx *store.Tx, walletID string, limit int) ([]Review, error) {
	return reviews(tx, `wallet_id = ? AND resolved_at IS NOT NULL ORDER BY id DESC LIMIT ?`, walletID, limit)
}

func reviews(tx *store.Tx, where string, args ...any) ([]Review, error) {
	return store.All(tx, func(row store.Row) (r Review, err error) {
		err = row.Scan(&r.ID, &r.OperationID, &r.PaymentID, &r.Reason, store.JSON(&r.Evidence), &r.Resolution, &r.CreatedAt, &r.ResolvedAt)
		return r, err
	}, `SELECT id, operation_id, payment_id, reason, evidence, resolution, created_at, resolved_at FROM reviews WHERE `+where, args...)
}

// CountReviews counts the open reviews of all wallets.
func CountReviews(tx *store.Tx) (int, error) {
	return store.Column[int](tx.Row(`SELECT count(*) FROM reviews WHERE resolved_at IS NULL`))
}
