package spend

import (
	"fmt"
	"time"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/operation"
)

// CoverGone refuses to send a payment whose mandate no longer covers it.
const CoverGone fault.Code = "cover_withdrawn"

// Authority returns why op's payment may no longer go ahead, if that is so.
func Authority(tx *store.Tx, op *operation.Operation, p *Payment) (*fault.Error, error) {
	who, err := spenderOf(tx, op)
	if err != nil {
		return nil, err
	}
	if refusal := who.Refusal(p.Amount.Currency); refusal != nil {
		return refusal, nil
	}
	standing, gap, err := who.Standing(tx)
	if err != nil || standing == nil || standing.ID != p.MandateID {
		return nil, err // the owner approved this very purchase
	}
	if gap.None() && p.Open() {
		gap, err = standing.StillCovers(tx, p.Merchant, p.Amount.Minor)
	}
	if err != nil || gap.None() {
		return nil, err
	}
	return fault.New(CoverGone, "%s", gap.Text), nil
}

// Send records that the payment is about to leave for a provider. The caller
// commits before it sends. If authority is gone, Send releases the reservation
// instead, and returns why.
func (p *Payment) Send(tx *store.Tx, op *operation.Operation) (*fault.Error, error) {
	if p.Status != Reserved {
		return nil, fmt.Errorf("payment %s is %s, and cannot be sent", p.ID, p.Status)
	}
	refusal, err := Authority(tx, op, p)
	if err != nil {
		return nil, err
	}
	if refusal != nil {
		return refusal, p.Release(tx)
	}
	return nil, p.mark(tx, Sent)
}

func (p *Payment) mark(tx *store.Tx, status Status) error {
	p.Status = status
	return tx.Exec(`UPDATE payments SET status = ? WHERE id = ?`, status, p.ID)
}

// AskAgain makes op due for another try at what has gone unanswered since the
// given time. It reports false once that has been too long, and it is the owner's turn.
func (s *Service) AskAgain(tx *store.Tx, op *operation.Operation, since time.Time) bool {
	waited := tx.Now.Sub(since)
	op.DueAt = tx.Now.Add(min(max(waited/4, 250*time.Millisecond), s.ReviewAfter-waited))
	return waited < s.ReviewAfter
}

// Watch makes op due ever more rarely, to hear a provider's later word, until WatchFor has passed.
func (s *Service) Watch(tx *store.Tx, op *operation.Operation, since time.Time) {
	op.Watching, op.DueAt = true, time.Time{}
	if waited := tx.Now.Sub(since); waited < s.WatchFor {
		op.DueAt = tx.Now.Add(min(max(waited/2, 5*time.Second), 12*time.Hour))
	}
}
