package spend

import (
	"fmt"

	"purser/app/base/store"
	"purser/app/core/identity"
	"purser/app/core/mandate"
	"purser/app/core/outbox"
	"purser/app/core/owner"
	"purser/app/core/page"
)

func (s *Service) notice(tx *store.Tx, walletID string, notice outbox.Notice) error {
	o, err := owner.OfWallet(tx, walletID)
	if err != nil {
		return err
	}
	return s.Outbox.Queue(tx, outbox.ToOwner(owner.NameKey(o.Name)), notice)
}

// noticeApproval leaves the agent's own words out, as a push cannot label them as the agent's. Its name
// comes last, where it cannot pass for the amount or turn the line right to left.
func (s *Service) noticeApproval(tx *store.Tx, approval *mandate.Mandate) error {
	connection, err := identity.LoadConnection(tx, approval.WalletID, approval.ConnectionID)
	if err != nil {
		return err
	}
	amount := approval.Currency.Of(approval.Total)
	what := fmt.Sprintf("Pay %s to %s?", amount, approval.Request.Merchant)
	switch {
	case approval.Kind == mandate.Proposal:
		what = fmt.Sprintf("Allow an auto-pay budget of %s?", amount)
	case approval.Facts == "":
		what = fmt.Sprintf("Allow one later purchase of up to %s at %s?", amount, approval.Request.Merchant)
	}
	return s.notice(tx, approval.WalletID, outbox.Notice{
		Title: "An approval is waiting", Text: fmt.Sprintf("%s Asked by “%s”.", what, connection.Name), Link: page.Approval(approval.ID),
	})
}

// LowBudget is the room at which a mandate counts as nearly spent.
func LowBudget(m *mandate.Mandate) int64 { return m.Total / 10 }

// noticeLowBudget speaks for the one reservation that takes a standing mandate down to LowBudget.
func (s *Service) noticeLowBudget(tx *store.Tx, m *mandate.Mandate, reserved int64) error {
	left, low := m.Total-m.Spent-m.Reserved, LowBudget(m)
	if m.Kind != mandate.Standing || left > low || left+reserved <= low {
		return nil
	}
	connection, err := identity.LoadConnection(tx, m.WalletID, m.ConnectionID)
	if err != nil {
		return err
	}
	return s.notice(tx, m.WalletID, outbox.Notice{
		Title: "A budget is nearly spent", Link: page.Connection(m.ConnectionID),
		Text: fmt.Sprintf("%s of %s is left for “%s”.", m.Currency.Of(left), m.Currency.Of(m.Total), connection.Name),
	})
}
