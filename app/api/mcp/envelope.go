package mcp

import (
	"time"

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
}

// envelope wraps a flow's answer.
func (s *Server) envelope(op *operation.Operation, err error) (Envelope, error) {
	if err != nil {
		return Envelope{}, err
	}
	view := Envelope{
		OperationID: op.ID, Kind: op.Kind, Status: op.Status, Revision: op.Revision, UpstreamStatus: op.Upstream,
		Resources: op.Resources, Messages: append([]operation.Message{}, op.Messages...),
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

// wait is how long a long-poll may take. It ends before the client hangs up.
func (s *Server) wait(seconds int) time.Duration {
	return min(time.Duration(seconds)*time.Second, s.MaxWait)
}
