package mcp

import (
	"encoding/json"
	"time"

	"purser/app/base/fault"
	"purser/app/base/money"
	"purser/app/core/operation"
)

// Envelope is an Operation as agents see it.
type Envelope struct {
	OperationID    string              `json:"operation_id"`
	Kind           operation.Kind      `json:"kind"`
	Status         operation.Status    `json:"status"`
	Revision       int                 `json:"revision"`
	UpstreamStatus string              `json:"upstream_status,omitempty"`
	NextAction     *operation.Action   `json:"next_action,omitempty"`
	Resources      operation.Resources `json:"resources"`
	Messages       []operation.Message `json:"messages"`
	Checkout       json.RawMessage     `json:"checkout,omitempty"`
	Order          json.RawMessage     `json:"order,omitempty"`
}

// envelope wraps a flow's answer.
func (s *Server) envelope(op *operation.Operation, err error) (Envelope, error) {
	if err != nil {
		return Envelope{}, err
	}
	view := Envelope{
		OperationID: op.ID, Kind: op.Kind, Status: op.Status, Revision: op.Revision, UpstreamStatus: op.Upstream,
		Resources: op.Resources, Messages: append([]operation.Message{}, op.Messages...), Checkout: op.Checkout, Order: op.Order,
	}
	if op.Next != nil {
		view.NextAction = new(*op.Next)
		view.NextAction.Params.RedirectURL = s.Site.URL(op.Next.Params.RedirectURL)
	}
	return view, nil
}

// threeIDs continues an Operation at its current action.
type threeIDs struct {
	OperationID      string `json:"operationId" doc:"operation_id"`
	ActionID         string `json:"actionId" doc:"next_action.action_id"`
	ExpectedRevision int    `json:"expectedRevision" doc:"next_action.expected_revision"`
}

func (ids threeIDs) claim() operation.Claim {
	return operation.Claim{ActionID: ids.ActionID, Revision: ids.ExpectedRevision}
}

// joinWaiters returns how long a long-poll may take, which ends before the client hangs up, and what to call once it has.
func (s *Server) joinWaiters(seconds int) (wait time.Duration, leave func(), err error) {
	if seconds == 0 {
		return 0, func() {}, nil
	}
	leave = func() { s.waiters.Add(-1) }
	if s.waiters.Add(1) > int64(s.MaxWaiters) {
		leave()
		return 0, nil, fault.New("too_many_waiters", "%d calls are already waiting, which is the limit. Read again with maxWaitSeconds 0, or wait a little first.", s.MaxWaiters)
	}
	return min(time.Duration(seconds)*time.Second, s.MaxWait), leave, nil
}

// Figure is an amount in a result.
type Figure struct {
	Amount          int64          `json:"amount"`
	Currency        money.Currency `json:"currency"`
	AmountFormatted string         `json:"amountFormatted"`
}

func figure(amount money.Money) Figure { return Figure{amount.Minor, amount.Currency, amount.String()} }
