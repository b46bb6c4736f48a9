// Package operation is the durable state of every purchase and setup step: what
// has happened, who must act next, and when its flow is next due.
package operation

import (
	"time"

	"purser/app/base/fault"
	"purser/app/base/id"
	"purser/app/base/money"
	"purser/app/core/identity"
)

// Kind names the flow that an Operation belongs to.
type Kind string

// The kinds of Operation.
const (
	Payment Kind = "PAYMENT"
)

var readScopes = map[Kind]identity.Scopes{
	Payment: identity.PaymentExecute,
}

// Status is who an Operation waits for, or how it ended.
type Status string

// Succeeded and Failed are final.
const (
	ActionRequired Status = "ACTION_REQUIRED"
	Waiting        Status = "WAITING"
	Succeeded      Status = "SUCCEEDED"
	Failed         Status = "FAILED"
)

// Operation is one purchase or setup step. Its methods change it in memory; Save writes it.
type Operation struct {
	ID           string `json:"-"`
	WalletID     string `json:"-"`
	ConnectionID string `json:"-"`
	Kind         Kind   `json:"-"`
	Status       Status `json:"-"`
	Revision     int    `json:"-"`
	// HoldsSlot counts it among its connection's open orders.
	HoldsSlot bool `json:"-"`
	// DueAt is when its flow must next advance it. It is zero once nothing more can happen.
	DueAt     time.Time `json:"-"`
	CreatedAt time.Time `json:"-"`

	// Scopes are those of the credential that last drove it, which may be fewer than its connection's.
	Scopes    identity.Scopes `json:"scopes"`
	Purchase  Purchase        `json:"purchase,omitzero"`
	Upstream  string          `json:"upstream,omitempty"`
	Next      *Action         `json:"next,omitempty"`
	Resources Resources       `json:"resources,omitzero"`
	Messages  []Message       `json:"messages,omitempty"`
	Accepted  []Claim         `json:"accepted,omitempty"`

	stored bool
}

// Purchase is what is being bought.
type Purchase struct {
	// Merchant is a configured payee's id, or a host. Mandates match on it.
	Merchant     string      `json:"merchant"`
	MerchantName string      `json:"merchant_name"`
	Amount       money.Money `json:"amount"`
	// Description is the agent's own words.
	Description string `json:"description,omitempty"`
}

// Resources are the ids of what an Operation has made.
type Resources struct {
	InstructionID  string `json:"instruction_id,omitempty"`
	PaymentOrderID string `json:"payment_order_id,omitempty"`
}

// Message explains an Operation's state.
type Message struct {
	Code string `json:"code"`
	Text string `json:"text"`
}

// New begins an Operation for the caller.
func New(caller identity.Caller, kind Kind, now time.Time) *Operation {
	return &Operation{
		ID: id.New("op"), WalletID: caller.WalletID, ConnectionID: caller.ConnectionID, Scopes: caller.Scopes,
		Kind: kind, Status: Waiting, CreatedAt: now,
	}
}

// Final reports whether the Operation has ended.
func (o *Operation) Final() bool { return o.Status == Succeeded || o.Status == Failed }

// At reports whether the next action is of the given type.
func (o *Operation) At(action ActionType) bool { return o.Next != nil && o.Next.Type == action }

// Settling reports whether the Operation can change without the agent, so that a wait makes sense.
func (o *Operation) Settling() bool {
	return !o.Final() && !o.At(Confirm) && !o.At(ProvideInput)
}

// Ask sets the next action. The Operation is due when that expires.
func (o *Operation) Ask(action Action, messages ...Message) {
	status := ActionRequired
	if action.Type == PollOperation || action.Type == WaitOperation {
		status = Waiting
	}
	o.moveTo(status, messages)
	action.ID, action.ExpectedRevision = id.New("act"), o.Revision
	o.Next, o.DueAt = &action, action.ExpiresAt
}

// Succeed ends the Operation well.
func (o *Operation) Succeed(messages ...Message) { o.moveTo(Succeeded, messages) }

// Fail ends the Operation with the reason.
func (o *Operation) Fail(reason *fault.Error) {
	o.moveTo(Failed, []Message{{string(reason.Code), reason.Message}})
}

func (o *Operation) moveTo(status Status, messages []Message) {
	o.Revision++
	o.Status, o.Messages, o.Next, o.DueAt = status, messages, nil, time.Time{}
	o.HoldsSlot = o.HoldsSlot && !o.Final()
}
