package operation

import (
	"fmt"
	"time"
)

// ActionType is what must happen next.
type ActionType string

// The types of action.
const (
	ProvideInput   ActionType = "PROVIDE_INPUT"
	Confirm        ActionType = "CONFIRM"
	RedirectUser   ActionType = "REDIRECT_USER"
	SetupRequired  ActionType = "SETUP_REQUIRED"
	PollOperation  ActionType = "POLL_OPERATION"
	WaitOperation  ActionType = "WAIT_OPERATION"
	ContactSupport ActionType = "CONTACT_SUPPORT"
)

// Action is an Operation's next step, as agents see it.
type Action struct {
	ID               string     `json:"action_id"`
	Type             ActionType `json:"type"`
	Description      string     `json:"description"`
	Params           Params     `json:"params"`
	ExpectedRevision int        `json:"expected_revision"`
	ExpiresAt        time.Time  `json:"expires_at,omitzero"`
}

// Params holds the fields of every type of action; each type sets its own.
type Params struct {
	RequiredFields []string `json:"required_fields,omitempty"`

	Summary         string `json:"summary,omitempty"`
	ConfirmationRef string `json:"confirmation_ref,omitempty"`

	// RedirectURL is stored as a path when the page is Purser's own.
	RedirectURL  string `json:"redirect_url,omitempty"`
	RedirectKind string `json:"redirect_kind,omitempty"`
	Actor        string `json:"actor,omitempty"`

	SetupKind string `json:"setup_kind,omitempty"`
	Resumable *bool  `json:"resumable,omitempty"`

	PollAfterMS int `json:"poll_after_ms,omitempty"`
	MaxAttempts int `json:"max_attempts,omitempty"`

	ResourceURI string `json:"resource_uri,omitempty"`
	TimeoutMS   int    `json:"timeout_ms,omitempty"`

	SupportReference string `json:"support_reference,omitempty"`
	ReasonCode       string `json:"reason_code,omitempty"`
}

// ToConfirm is the action of showing a summary, which the named tool then carries out.
func ToConfirm(op *Operation, tool, summary string, expiresAt time.Time) Action {
	return Action{
		Type: Confirm, ExpiresAt: expiresAt, Params: Params{Summary: summary, ConfirmationRef: fmt.Sprintf("%s.%d", op.ID, op.Revision+1)},
		Description: "No money has moved yet. Show the user the summary; if it is what they asked for, call " + tool + " with this Operation's three ids.",
	}
}

// Setup is the action of waiting for the owner to supply something, after which the purchase can go on.
func Setup(kind, link, need string, expiresAt time.Time) Action {
	return Action{
		Type: SetupRequired, ExpiresAt: expiresAt,
		Description: "Give the owner redirect_url to " + need + ". Then wait on this Operation with get_operation, and follow what it says.",
		Params:      Params{SetupKind: kind, Resumable: new(true), RedirectURL: link},
	}
}

// Redirect is the action of sending the owner to a page.
func Redirect(kind, link string, expiresAt time.Time) Action {
	return Action{
		Type: RedirectUser, ExpiresAt: expiresAt,
		Description: "Give the owner redirect_url to open on their own device; do not open it yourself. " +
			"Then wait on this Operation with get_operation and maxWaitSeconds 60, in the same turn.",
		Params: Params{RedirectURL: link, RedirectKind: kind, Actor: "USER_DEVICE_ONLY"},
	}
}

// Overdue reports whether the current action has expired.
func (o *Operation) Overdue(now time.Time) bool {
	return o.Next != nil && !o.Next.ExpiresAt.IsZero() && !now.Before(o.Next.ExpiresAt)
}
