// Package mandate keeps the owner's permissions to spend, and measures a
// purchase against one. Only spend acts on the answer.
package mandate

import (
	"time"

	"purser/app/base/money"
)

// Kind says how many purchases a mandate covers.
type Kind string

// The kinds of mandate.
const (
	// Standing covers many purchases with the owner away.
	Standing Kind = "standing"
	// Single covers one purchase up to a cap. An approval activates it.
	Single Kind = "single"
	// Proposal is new terms for the standing mandate. It covers nothing itself.
	Proposal Kind = "proposal"
)

// Status is where a mandate stands. Only an active one covers anything.
type Status string

// A standing mandate is Active or Off. A single one starts Pending.
const (
	Pending  Status = "pending"
	Active   Status = "active"
	Off      Status = "off"
	Used     Status = "used"
	Rejected Status = "rejected"
	Expired  Status = "expired"
	Void     Status = "void"
)

// Mandate is the owner's permission for one connection to spend.
type Mandate struct {
	ID           string
	WalletID     string
	ConnectionID string
	Kind         Kind
	Status       Status
	Currency     money.Currency
	Terms
	// Facts identifies the one purchase that it is for. It is empty for one asked for in advance.
	Facts string
	// Request is what the owner was asked. A standing mandate has none.
	Request   Request
	CreatedAt time.Time

	// RenewsAt is when Spent next goes back to zero, or the zero time.
	RenewsAt time.Time
	Spent    int64
	Reserved int64

	captured    int64
	lastMinute  int64
	renewalFrom time.Time
	periodStart time.Time
}

// Request is what an approval page shows. It never changes: a different
// purchase is a different mandate.
type Request struct {
	// OperationID is the Operation that waits for the answer.
	OperationID  string `json:"operation_id,omitempty"`
	Amount       int64  `json:"amount,omitempty"`
	Merchant     string `json:"merchant,omitempty"`
	MerchantName string `json:"merchant_name,omitempty"`
	// Details are Purser's own words about the purchase.
	Details []string `json:"details,omitempty"`
	// Description is the agent's words.
	Description string `json:"description,omitempty"`
	// Gap is why the owner is asked.
	Gap Gap `json:"gap,omitzero"`
	// Repriced is set when the price is fetched again after approval, so that
	// a cap below Amount may still be enough.
	Repriced bool `json:"repriced,omitempty"`
	// Confirmation is set when the price is already held, so there is no cap to choose.
	Confirmation bool `json:"confirmation,omitempty"`
	// ValidUntil is the expiry that the agent asked for, to take effect on approval.
	ValidUntil time.Time `json:"valid_until,omitzero"`
	// Replaces is the instruction that this one voids once it is approved.
	Replaces string `json:"replaces,omitempty"`
}

// Open reports whether a single mandate is waiting for an answer or for its use.
func (m *Mandate) Open() bool { return m.Status == Pending || m.Status == Active }

// Lapsed reports whether the mandate's time has run out.
func (m *Mandate) Lapsed(now time.Time) bool {
	return !m.ExpiresAt.IsZero() && !now.Before(m.ExpiresAt)
}
