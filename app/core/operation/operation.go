// Package operation is the durable state of every purchase and setup step: what
// has happened, who must act next, and when its flow is next due.
package operation

import (
	"encoding/json"
	"slices"
	"time"

	"purser/app/base/fault"
	"purser/app/base/id"
	"purser/app/base/money"
	"purser/app/core/identity"
)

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
	DueAt time.Time `json:"-"`
	// Watching is set when it is over, and is due only to hear a provider's later word.
	Watching bool `json:"-"`
	// HeldMoney makes it a money record, which is kept for good.
	HeldMoney bool `json:"-"`
	// Key, if set, is something that no other Operation may stand for at the same time.
	Key       string    `json:"-"`
	CreatedAt time.Time `json:"-"`

	// Scopes are those of the credential that last drove it, which may be fewer than its connection's.
	Scopes   identity.Scopes `json:"scopes"`
	Purchase Purchase        `json:"purchase,omitzero"`
	// Details are Purser's own words on what was paid for.
	Details   []string  `json:"details,omitempty"`
	Upstream  string    `json:"upstream,omitempty"`
	Next      *Action   `json:"next,omitempty"`
	Resources Resources `json:"resources,omitzero"`
	Messages  []Message `json:"messages,omitempty"`
	Accepted  []Claim   `json:"accepted,omitempty"`
	// Checkout and Order are a UCP merchant's own words.
	Checkout json.RawMessage `json:"checkout,omitempty"`
	Order    json.RawMessage `json:"order,omitempty"`
	// State is the flow's own.
	State    json.RawMessage `json:"state,omitempty"`
	Timeline []Event         `json:"timeline,omitempty"`

	stored bool
	// savedRevision tells Save whether there is a step to add to the timeline.
	savedRevision int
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
	InstructionID   string `json:"instruction_id,omitempty"`
	PaymentOrderID  string `json:"payment_order_id,omitempty"`
	PaymentDetailID string `json:"payment_execution_detail_id,omitempty"`
	CheckoutID      string `json:"checkout_id,omitempty"`
	UCPOrderID      string `json:"ucp_order_id,omitempty"`
	RefundID        string `json:"refund_id,omitempty"`
	CardID          string `json:"payment_instrument_id,omitempty"`
}

// Message explains an Operation's state. The owner reads the first one too, on
// the receipt, so what is meant for the agent alone goes in a later one.
type Message struct {
	Code     string `json:"code"`
	Text     string `json:"text"`
	Severity string `json:"severity,omitempty"`
	Path     string `json:"path,omitempty"`
}

// Event is one step of an Operation's past, for the owner's receipt.
type Event struct {
	At   time.Time `json:"at"`
	Text string    `json:"text"`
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

// Wait says that the Operation is with a provider, and makes it due at once.
func (o *Operation) Wait(now time.Time, messages ...Message) {
	o.Ask(Action{
		Type: WaitOperation, Description: "This is under way, and is not a result. Wait with get_operation; do not start it again.",
		Params: Params{ResourceURI: URIPrefix + o.ID, TimeoutMS: 60_000},
	}, messages...)
	o.DueAt = now
}

// Succeed ends the Operation well.
func (o *Operation) Succeed(messages ...Message) { o.moveTo(Succeeded, messages) }

// Fail ends the Operation with the reason.
func (o *Operation) Fail(reason *fault.Error) {
	o.moveTo(Failed, []Message{{Code: string(reason.Code), Text: reason.Message}})
}

func (o *Operation) moveTo(status Status, messages []Message) {
	o.Revision++
	o.Status, o.Messages, o.Next, o.DueAt = status, messages, nil, time.Time{}
	o.HoldsSlot = o.HoldsSlot && !o.Final()
}

const maxEvents = 40

// Note adds a line to the timeline. The oldest lines but the first give way.
func (o *Operation) Note(now time.Time, text string) {
	if o.Timeline = append(o.Timeline, Event{now, text}); len(o.Timeline) > maxEvents {
		o.Timeline = slices.Delete(o.Timeline, 1, 2)
	}
}

func (o *Operation) noteRevision(now time.Time) {
	switch {
	case o.Revision == o.savedRevision:
	case o.At(Confirm):
		o.Note(now, "Prepared: "+o.Next.Params.Summary)
	case len(o.Messages) > 0:
		o.Note(now, o.Messages[0].Text)
	}
	o.savedRevision = o.Revision
}
