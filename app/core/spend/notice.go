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

// noticeApproval leaves the agent's own words out: a push cannot label them as the agent's.
func (s *Service) noticeApproval(tx *store.Tx, approval *mandate.Mandate) error {
	connection, err := identity.LoadConnection(tx, approval.WalletID, approval.ConnectionID)
	if err != nil {
		return err
	}
	asks := fmt.Sprintf("to pay %s to %s", approval.Currency.Of(approval.Total), approval.Request.Merchant)
	if approval.Kind == mandate.Proposal {
		asks = fmt.Sprintf("for a budget of %s", approval.Currency.Of(approval.Total))
	}
	return s.notice(tx, approval.WalletID, outbox.Notice{
		Title: "An approval is waiting", Text: fmt.Sprintf("%s asks %s.", connection.Name, asks), Link: page.Approval(approval.ID),
	})
}

// noticeLowBudget speaks when a reservation leaves a tenth or less of a standing mandate's total.
func (s *Service) noticeLowBudget(tx *store.Tx, m *mandate.Mandate, reserved int64) error {
	left, low := m.Total-m.Spent-m.Reserved, m.Total/10
	if m.Kind != mandate.Standing || left > low || left+reserved <= low {
		return nil
	}
	connection, err := identity.LoadConnection(tx, m.WalletID, m.ConnectionID)
	if err != nil {
		return err
	}
	return s.notice(tx, m.WalletID, outbox.Notice{
		Title: "A budget is nearly spent", Link: page.Connection(m.ConnectionID),
		Text: fmt.Sprintf("%s has %s left of %s.", connection.Name, m.Currency.Of(left), m.Currency.Of(m.Total)),
	})
}
