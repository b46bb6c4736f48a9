package apptest

import (
	"encoding/json"
	"errors"
	"testing"

	"purser/app/api/mcp"
	"purser/app/core/operation"
	"purser/app/drive"
)

// Agent is an MCP client. Its methods end the test on anything unexpected.
type Agent struct {
	*drive.Agent
	t        testing.TB
	currency string
}

// Call calls a tool that must succeed.
func Call[Result any](a *Agent, tool string, args drive.Args) Result {
	a.t.Helper()
	result, err := drive.Call[Result](a.t.Context(), a.Agent, tool, args)
	if err != nil {
		a.t.Fatalf("%s: %v", tool, err)
	}
	return result
}

// Try calls a tool, and returns only its error.
func (a *Agent) Try(tool string, args drive.Args) error {
	_, err := drive.Call[json.RawMessage](a.t.Context(), a.Agent, tool, args)
	return err
}

// Refused calls a tool that must refuse with this code.
func (a *Agent) Refused(code, tool string, args drive.Args) *drive.Refusal {
	a.t.Helper()
	err := a.Try(tool, args)
	refusal, ok := errors.AsType[*drive.Refusal](err)
	if !ok || refusal.Code != code {
		a.t.Fatalf("%s gave %v, want the refusal %s", tool, err, code)
	}
	return refusal
}

// Op calls a tool that returns an Operation.
func (a *Agent) Op(tool string, args drive.Args) mcp.Envelope {
	a.t.Helper()
	return Call[mcp.Envelope](a, tool, args)
}

// Prepare prepares a payment to the sandbox shop.
func (a *Agent) Prepare(amount int64) mcp.Envelope {
	a.t.Helper()
	return a.Op("prepare_payment", drive.Args{"merchantId": "sandbox-shop", "amount": amount, "currency": a.currency})
}

// Pay prepares and executes a payment.
func (a *Agent) Pay(amount int64) mcp.Envelope {
	a.t.Helper()
	return a.Op("execute_payment", drive.ThreeIDs(a.Prepare(amount)))
}

// Read reads an Operation once.
func (a *Agent) Read(op mcp.Envelope) mcp.Envelope {
	a.t.Helper()
	return a.Op("get_operation", drive.Args{"operationId": op.OperationID})
}

// Next waits until an Operation has moved on from op.
func (a *Agent) Next(op mcp.Envelope) (next mcp.Envelope) {
	a.t.Helper()
	Eventually(a.t, "the Operation changes", func() bool {
		next = a.Read(op)
		return next.Revision != op.Revision
	})
	return next
}

// Balance reads the wallet's balance.
func (a *Agent) Balance() mcp.Balance {
	a.t.Helper()
	return Call[mcp.Balance](a, "get_wallet_balance", nil)
}

// Connection reads what the agent may spend. Its LinkURL is the owner's page for it.
func (a *Agent) Connection() mcp.Connection {
	a.t.Helper()
	return Call[mcp.Connection](a, "get_wallet_connection", nil)
}

// HasMoney checks the balance.
func (a *Agent) HasMoney(available, reserved int64) {
	a.t.Helper()
	balance := a.Balance()
	Equal(a.t, "available and reserved", [2]int64{balance.Available, balance.Reserved}, [2]int64{available, reserved})
}

// State sums an Operation up as its next action's type, or its final status, and its first message's code.
func State(op mcp.Envelope) string {
	state := string(op.Status)
	if op.NextAction != nil {
		state = string(op.NextAction.Type)
	}
	if len(op.Messages) > 0 {
		state += " " + op.Messages[0].Code
	}
	return state
}

// Link is the page that an Operation sends the owner to.
func Link(t testing.TB, op mcp.Envelope) string {
	t.Helper()
	if op.Status != operation.ActionRequired || op.NextAction.Params.RedirectURL == "" {
		t.Fatalf("the Operation has no link: %s", State(op))
	}
	return op.NextAction.Params.RedirectURL
}
