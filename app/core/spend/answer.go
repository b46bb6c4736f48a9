package spend

import (
	"cmp"

	"purser/app/base/fault"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/identity"
	"purser/app/core/mandate"
	"purser/app/core/operation"
	"purser/app/core/owner"
)

// Approve activates a pending approval with the owner's cap.
func (s *Service) Approve(tx *store.Tx, actor owner.Actor, approvalID string, limit money.Money) error {
	approval, err := answerable(tx, actor, approvalID)
	if err != nil {
		return err
	}
	request := approval.Request
	switch price := approval.Currency.Of(request.Amount); {
	case request.Confirmation:
		limit = price
	case limit.Minor < price.Minor && approval.Facts != "" && !request.Repriced:
		return fault.New(fault.Invalid, "The cap of %s is below the price of %s, so nothing could be paid. Raise it, or reject.", limit, price)
	}
	if approval.Total = limit.Minor; approval.Kind == mandate.Single {
		approval.PerPayment = limit.Minor
	}
	if err := approval.Check(); err != nil {
		return err
	}
	if err := actor.RequireVerified(); err != nil {
		return err
	}
	if approval.Kind == mandate.Proposal {
		return s.adopt(tx, approval)
	}
	if request.Replaces != "" {
		if err := s.retire(tx, approval); err != nil {
			return err
		}
	}
	approval.ExpiresAt = cmp.Or(request.ValidUntil, tx.Now.Add(s.ApprovalWindow))
	return s.answer(tx, approval, mandate.Active)
}

// adopt makes a proposal's terms those of the connection's standing mandate.
func (s *Service) adopt(tx *store.Tx, proposal *mandate.Mandate) error {
	connection, err := identity.LoadConnection(tx, proposal.WalletID, proposal.ConnectionID)
	if err != nil {
		return err
	}
	if !connection.Scopes.Has(identity.PaymentAutoPay) {
		return fault.New(fault.Conflict, "This agent is no longer allowed to pay without asking. Reject this, or change its permissions first.")
	}
	proposal.ExpiresAt = proposal.Request.ValidUntil
	if err := SetAutoPay(tx, &connection, &proposal.Terms); err != nil {
		return err
	}
	return s.answer(tx, proposal, mandate.Used)
}

// retire voids the instruction that an update replaces. If that was spent in
// the meantime, approving the update would allow a second purchase unawares.
func (s *Service) retire(tx *store.Tx, update *mandate.Mandate) error {
	earlier, err := mandate.Load(tx, update.WalletID, update.Request.Replaces)
	if fault.Is(err, fault.NotFound) {
		return nil // retention deletes only one that ended unused
	}
	if err != nil {
		return err
	}
	if earlier.Status == mandate.Used {
		return fault.New(fault.Conflict, "The approval that this would change has since been spent. Reject this; the agent can ask for a new one.")
	}
	return s.Cancel(tx, earlier)
}

// Cancel voids an approval that is waiting or unused, and tells its Operation.
func (s *Service) Cancel(tx *store.Tx, approval *mandate.Mandate) error {
	if approval.Kind == mandate.Standing || !approval.Open() {
		return nil
	}
	return s.answer(tx, approval, mandate.Void)
}

// Reject turns a pending approval down.
func (s *Service) Reject(tx *store.Tx, actor owner.Actor, approvalID string) error {
	approval, err := answerable(tx, actor, approvalID)
	if err != nil {
		return err
	}
	return s.answer(tx, approval, mandate.Rejected)
}

// RejectAll turns down every approval that waits for the owner.
func (s *Service) RejectAll(tx *store.Tx, actor owner.Actor) error {
	waiting, err := mandate.Waiting(tx, actor.WalletID)
	for i := 0; err == nil && i < len(waiting); i++ {
		err = s.answer(tx, waiting[i], mandate.Rejected)
	}
	return err
}

func answerable(tx *store.Tx, actor owner.Actor, approvalID string) (*mandate.Mandate, error) {
	approval, err := mandate.Load(tx, actor.WalletID, approvalID)
	if err == nil && (approval.Status != mandate.Pending || approval.Lapsed(tx.Now)) {
		return nil, fault.New(fault.Conflict, "This request is no longer waiting for an answer, so nothing was changed.")
	}
	return approval, err
}

func (s *Service) answer(tx *store.Tx, approval *mandate.Mandate, status mandate.Status) error {
	if err := s.conclude(tx, approval, status); err != nil {
		return err
	}
	return operation.Wake(tx, approval.Request.OperationID)
}
