package mcp

import (
	"context"

	"purser/app/core/identity"
)

func (s *Server) refundTools() []Tool {
	if !s.Sandbox {
		return nil // a live card can be refunded only by its merchant
	}
	writes := Access{Scopes: identity.RefundWrite}
	return []Tool{
		define(Tool{
			Name: "start_refund", Title: "Prepare a refund", Access: writes, Effect: Writes,
			Description: "Prepare a refund of a payment, tip, travel order or checkout. It returns an Operation at CONFIRM. A refund restores the balance, but no spending limit.",
		}, s.startRefund),
		define(Tool{
			Name: "execute_refund", Title: "Ask for the refund", Access: writes, Effect: MovesMoney, Idempotent: true,
			Description: "Ask for a prepared refund, then wait with get_operation. The money is back only when status is SUCCEEDED. The same three ids never refund twice.",
		}, s.executeRefund),
		define(Tool{
			Name: "get_refund", Title: "Read a refund", Access: Access{Scopes: identity.RefundRead},
			Description: "Read a refund by resources.refund_id.",
		}, s.getRefund),
	}
}

type refundInput struct {
	OrderID string `json:"orderId" doc:"A payment_order_id, a ucp_order_id or a travel orderId."`
	Amount  int64  `json:"amount,omitempty" min:"1" doc:"Minor units. Default: all that is left."`
}

func (s *Server) startRefund(ctx context.Context, caller identity.Caller, in refundInput) (Envelope, error) {
	return s.envelope(s.Refunds.Start(ctx, caller, in.OrderID, in.Amount))
}

func (s *Server) executeRefund(ctx context.Context, caller identity.Caller, in threeIDs) (Envelope, error) {
	return s.envelope(s.Refunds.Execute(ctx, caller, in.OperationID, in.claim()))
}

type refundID struct {
	RefundID string `json:"refundId"`
}

// Refund is the result of get_refund: its Operation, and its amount.
type Refund struct {
	Envelope
	Figure
}

func (s *Server) getRefund(ctx context.Context, caller identity.Caller, in refundID) (Refund, error) {
	op, err := s.Refunds.Get(ctx, caller, in.RefundID)
	envelope, err := s.envelope(op, err)
	if err != nil {
		return Refund{}, err
	}
	return Refund{envelope, figure(op.Purchase.Amount)}, nil
}
