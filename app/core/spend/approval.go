package spend

import (
	"purser/app/base/fault"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/link"
	"purser/app/core/mandate"
	"purser/app/core/operation"
	"purser/app/core/owner"
	"purser/app/core/page"
)

// assessApproval looks at the approval that op has asked for, if any. Once the
// owner has been asked, no other mandate pays for those facts.
func (s *Service) assessApproval(tx *store.Tx, op *operation.Operation, order Order) (assessment, error) {
	approval, err := approvalOf(tx, op)
	if err != nil || approval == nil {
		return assessment{}, err
	}
	if approval.Request.Facts != order.Facts {
		return assessment{}, s.Withdraw(tx, op)
	}
	if approval.Open() && approval.Lapsed(tx.Now) {
		unanswered := approval.Status == mandate.Pending
		if err := s.conclude(tx, approval, mandate.Expired); err != nil {
			return assessment{}, err
		}
		if unanswered && s.RejectOnTimeout {
			return assessment{Refused: fault.New(ApprovalTimedOut, "The owner did not answer in time, which counts as a rejection. Nothing was charged.")}, nil
		}
	}
	switch approval.Status {
	case mandate.Pending:
		return assessment{Cover: approval}, nil
	case mandate.Active:
		gap, err := approval.Covers(tx, op.Purchase.Amount.Minor)
		if err != nil || gap.None() {
			return assessment{Cover: approval}, err
		}
		return assessment{Refused: fault.New(CapExceeded, "The price of %s is over the cap of %s that the owner approved. Nothing was charged.",
			op.Purchase.Amount, approval.Currency.Of(approval.Total))}, nil
	case mandate.Rejected:
		return assessment{Refused: fault.New(ApprovalRejected, "The owner rejected this purchase. Nothing was charged. Do not try again unless they ask.")}, nil
	default:
		return assessment{Refused: fault.New(ApprovalExpired, "The approval for this purchase is no longer valid. Nothing was charged.")}, nil
	}
}

func approvalOf(tx *store.Tx, op *operation.Operation) (*mandate.Mandate, error) {
	if op.Resources.InstructionID == "" {
		return nil, nil
	}
	return mandate.Load(tx, op.WalletID, op.Resources.InstructionID)
}

func (s *Service) askOwner(tx *store.Tx, op *operation.Operation, order Order, gap mandate.Gap) (Decision, error) {
	if refusal, err := s.CheckSlot(tx, op); err != nil || refusal != nil {
		return Decision{Refused: refusal}, err
	}
	purchase := op.Purchase
	approval := &mandate.Mandate{
		WalletID: op.WalletID, ConnectionID: op.ConnectionID,
		Kind: mandate.Single, Status: mandate.Pending, Currency: purchase.Amount.Currency,
		Terms: mandate.Terms{Total: purchase.Amount.Minor, PerPayment: purchase.Amount.Minor, ExpiresAt: tx.Now.Add(s.ApprovalWindow)},
		Request: mandate.Request{
			OperationID: op.ID, Facts: order.Facts, Amount: purchase.Amount.Minor,
			Merchant: purchase.Merchant, MerchantName: purchase.MerchantName, Description: purchase.Description,
			Details: order.Details, Gap: gap, Repriced: order.Repriced,
		},
	}
	if err := approval.Create(tx); err != nil {
		return Decision{}, err
	}
	op.Resources.InstructionID, op.HoldsSlot = approval.ID, true
	return Decision{NeedsOwner: approval}, nil
}

// WaitForOwner points op at its approval page, unless it already waits there.
func WaitForOwner(op *operation.Operation, approval *mandate.Mandate) {
	op.DueAt = approval.ExpiresAt
	if op.At(operation.RedirectUser) && op.Next.Params.RedirectURL == page.Approval(approval.ID) {
		return
	}
	gap := approval.Request.Gap
	op.Ask(operation.Redirect("PASSKEY", page.Approval(approval.ID),
		"Give the owner redirect_url to open on their own device; do not open it yourself. Then wait on this Operation with get_operation and maxWaitSeconds 60, in the same turn.",
		approval.ExpiresAt),
		operation.Message{Code: gap.Code, Text: "This needs the owner's approval, and nothing has been charged. " + gap.Text})
}

// Withdraw voids op's approval if it is still open, and forgets it.
func (s *Service) Withdraw(tx *store.Tx, op *operation.Operation) error {
	err := s.voidApproval(tx, op)
	op.Resources.InstructionID = ""
	return err
}

// Fail ends an Operation that holds no money, and its approval with it.
func (s *Service) Fail(tx *store.Tx, op *operation.Operation, reason *fault.Error) error {
	op.Fail(reason)
	return s.voidApproval(tx, op)
}

func (s *Service) voidApproval(tx *store.Tx, op *operation.Operation) error {
	approval, err := approvalOf(tx, op)
	if err != nil || approval == nil || !approval.Open() {
		return err
	}
	return s.conclude(tx, approval, mandate.Void)
}

// Approve activates a pending approval with the owner's cap.
func (s *Service) Approve(tx *store.Tx, actor owner.Actor, approvalID string, limit money.Money) error {
	approval, err := answerable(tx, actor, approvalID)
	if err != nil {
		return err
	}
	if price := approval.Currency.Of(approval.Request.Amount); limit.Minor < price.Minor && !approval.Request.Repriced {
		return fault.New(fault.Invalid, "The cap of %s is below the price of %s, so nothing could be paid. Raise it, or reject.", limit, price)
	}
	approval.Total, approval.PerPayment, approval.ExpiresAt = limit.Minor, limit.Minor, tx.Now.Add(s.ApprovalWindow)
	if err := approval.Check(); err != nil {
		return err
	}
	if err := actor.RequireVerified(); err != nil {
		return err
	}
	return s.answer(tx, approval, mandate.Active)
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

func (s *Service) conclude(tx *store.Tx, approval *mandate.Mandate, status mandate.Status) error {
	approval.Status = status
	if err := approval.Save(tx); err != nil {
		return err
	}
	return s.Links.Settle(tx, approval.ID, LinkStatus(approval))
}

// LinkStatus is what a Link on the approval reports. It is empty while the approval is pending.
func LinkStatus(approval *mandate.Mandate) link.Status {
	switch approval.Status {
	case mandate.Pending:
		return ""
	case mandate.Active, mandate.Used:
		return link.Completed
	case mandate.Rejected:
		return link.Cancelled
	case mandate.Expired:
		return link.Expired
	default:
		return link.Failed
	}
}
