package spend

import (
	"cmp"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/link"
	"purser/app/core/mandate"
	"purser/app/core/operation"
	"purser/app/core/page"
)

var errApprovalGone = fault.New(ApprovalExpired, "The approval for this purchase is no longer valid. Nothing was charged.")

// Answer returns how op's approval stands, whatever the price: a refusal, or the
// approval, pending or given. It is empty if op has asked for none.
func (s *Service) Answer(tx *store.Tx, op *operation.Operation) (Assessment, error) {
	who, err := spenderOf(tx, op)
	if err != nil {
		return Assessment{}, err
	}
	return s.answerTo(tx, who, op)
}

func (s *Service) answerTo(tx *store.Tx, who Spender, op *operation.Operation) (Assessment, error) {
	if refusal := who.Refusal(op.Purchase.Amount.Currency); refusal != nil {
		return Assessment{Refused: refusal}, nil
	}
	approval, err := approvalOf(tx, op)
	if err != nil || approval == nil {
		return Assessment{}, err
	}
	if approval.Open() && approval.Lapsed(tx.Now) {
		refusal := errApprovalGone
		if approval.Status == mandate.Pending && s.RejectOnTimeout && !approval.Request.Confirmation {
			refusal = fault.New(ApprovalTimedOut, "The owner did not answer in time, which counts as a rejection. Nothing was charged.")
		}
		return Assessment{Refused: refusal}, s.conclude(tx, approval, mandate.Expired)
	}
	switch approval.Status {
	case mandate.Pending, mandate.Active, mandate.Used:
		return Assessment{Cover: approval}, nil
	case mandate.Rejected:
		return Assessment{Refused: fault.New(ApprovalRejected, "The owner rejected this, and it is not to be tried again unless they ask. Nothing was charged.")}, nil
	default:
		return Assessment{Refused: errApprovalGone}, nil
	}
}

func approvalOf(tx *store.Tx, op *operation.Operation) (*mandate.Mandate, error) {
	if op.Resources.InstructionID == "" {
		return nil, nil
	}
	return mandate.Load(tx, op.WalletID, op.Resources.InstructionID)
}

func (s *Service) askOwner(tx *store.Tx, op *operation.Operation, order Order, gap mandate.Gap) (Decision, error) {
	purchase := op.Purchase
	return s.Ask(tx, op, &mandate.Mandate{
		Kind: mandate.Single, Facts: order.Facts,
		Terms: mandate.Terms{
			Total: purchase.Amount.Minor, PerPayment: purchase.Amount.Minor, Merchants: []string{purchase.Merchant}, ExpiresAt: order.HeldUntil,
		},
		Request: mandate.Request{Details: order.Details, Gap: gap, Repriced: order.Repriced, Confirmation: !order.HeldUntil.IsZero()},
	})
}

// Ask puts a mandate before the owner on op's behalf, if an open-order slot is free.
func (s *Service) Ask(tx *store.Tx, op *operation.Operation, approval *mandate.Mandate) (Decision, error) {
	if refusal, err := s.CheckSlot(tx, op); err != nil || refusal != nil {
		return Decision{Refused: refusal}, err
	}
	purchase, request := op.Purchase, &approval.Request
	request.OperationID, request.Amount, request.Description = op.ID, purchase.Amount.Minor, purchase.Description
	request.Merchant, request.MerchantName = purchase.Merchant, purchase.MerchantName
	approval.WalletID, approval.ConnectionID, approval.Currency = op.WalletID, op.ConnectionID, purchase.Amount.Currency
	approval.Status, approval.ExpiresAt = mandate.Pending, cmp.Or(approval.ExpiresAt, tx.Now.Add(s.ApprovalWindow))
	if err := approval.Create(tx); err != nil {
		return Decision{}, err
	}
	op.Resources.InstructionID, op.HoldsSlot = approval.ID, true
	return Decision{NeedsOwner: approval}, s.noticeApproval(tx, approval)
}

// WaitForOwner points op at its approval page, unless it already waits there.
func WaitForOwner(op *operation.Operation, approval *mandate.Mandate) {
	op.DueAt = approval.ExpiresAt
	if op.At(operation.RedirectUser) && op.Next.Params.RedirectURL == page.Approval(approval.ID) {
		return
	}
	gap := approval.Request.Gap
	op.Ask(operation.Redirect("PASSKEY", page.Approval(approval.ID), approval.ExpiresAt),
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
