package operation

import (
	"slices"
	"time"

	"purser/app/base/fault"
	"purser/app/core/identity"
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
	Summary         string `json:"summary,omitempty"`
	ConfirmationRef string `json:"confirmation_ref,omitempty"`

	// RedirectURL is stored as a path when the page is Purser's own.
	RedirectURL  string `json:"redirect_url,omitempty"`
	RedirectKind string `json:"redirect_kind,omitempty"`
	Actor        string `json:"actor,omitempty"`

	SetupKind string `json:"setup_kind,omitempty"`
	Resumable *bool  `json:"resumable,omitempty"`
}

// Redirect is the action of sending the owner to a page.
func Redirect(kind, link, description string, expiresAt time.Time) Action {
	return Action{
		Type: RedirectUser, Description: description, ExpiresAt: expiresAt,
		Params: Params{RedirectURL: link, RedirectKind: kind, Actor: "USER_DEVICE_ONLY"},
	}
}

// NotClaimable refuses ids that are stale, expired or not the caller's to use.
const NotClaimable fault.Code = "action_not_claimable"

// Claim names the action that an agent is answering.
type Claim struct {
	ActionID string `json:"action_id"`
	Revision int    `json:"revision"`
}

// Accept takes a claim on the current action, which must be of one of the given
// types. It reports false for a claim accepted before: the caller then does
// nothing, and answers with the Operation as it stands.
func (o *Operation) Accept(caller identity.Caller, claim Claim, now time.Time, types ...ActionType) (fresh bool, err error) {
	switch {
	case caller.ConnectionID != o.ConnectionID:
		return false, fault.New(NotClaimable, "Only the connection that began this Operation can continue it.")
	case slices.Contains(o.Accepted, claim):
		return false, nil
	case o.Next == nil, claim != Claim{o.Next.ID, o.Revision}, !slices.Contains(types, o.Next.Type), o.Overdue(now):
		return false, ErrStale
	}
	o.Accepted, o.Scopes = append(o.Accepted, claim), caller.Scopes
	return true, nil
}

// ErrStale refuses a claim on anything but the current action.
var ErrStale = fault.New(NotClaimable,
	"actionId and expectedRevision do not name an action that this tool can take now. Read the Operation with get_operation and follow its next_action; do not start the purchase again.")

// Overdue reports whether the current action has expired.
func (o *Operation) Overdue(now time.Time) bool {
	return o.Next != nil && !o.Next.ExpiresAt.IsZero() && !now.Before(o.Next.ExpiresAt)
}
