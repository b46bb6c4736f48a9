// Package mandate keeps the owner's permissions to spend, and measures a
// purchase against one. Only spend acts on the answer.
package mandate

import (
	"time"

	"purser/app/base/fault"
	"purser/app/base/id"
	"purser/app/base/money"
	"purser/app/base/store"
)

// Kind says how many purchases a mandate covers.
type Kind string

// The kinds of mandate.
const (
	// Standing covers many purchases with the owner away.
	Standing Kind = "standing"
	// Single covers one purchase up to a cap. An approval activates it.
	Single Kind = "single"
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
	// Request is what the owner was asked. A standing mandate has none.
	Request   Request
	CreatedAt time.Time

	Spent    int64
	Reserved int64

	captured   int64
	lastMinute int64
}

// Request is what an approval page shows. It never changes: a different
// purchase is a different mandate.
type Request struct {
	// OperationID is the Operation that waits for the answer.
	OperationID string `json:"operation_id,omitempty"`
	// Facts identifies the one purchase that the mandate is for.
	Facts        string `json:"facts,omitempty"`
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
}

var errNoMandate = fault.New(fault.NotFound, "There is no such approval or instruction.")

// Create stores m, which has spent nothing, and gives it its id.
func (m *Mandate) Create(tx *store.Tx) error {
	m.ID, m.CreatedAt = id.New("ins"), tx.Now
	tx.Changed(m.WalletID)
	return tx.Exec(`
		INSERT INTO mandates (id, wallet_id, connection_id, kind, status, currency,
			total_limit, per_payment_limit, daily_limit, expires_at, request, created_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		m.ID, m.WalletID, m.ConnectionID, m.Kind, m.Status, m.Currency,
		m.Total, m.PerPayment, m.Daily, m.ExpiresAt, store.JSON(m.Request), m.CreatedAt)
}

// Save writes the mandate's status and terms. What it has spent is untouched.
func (m *Mandate) Save(tx *store.Tx) error {
	tx.Changed(m.WalletID)
	return tx.Exec(`UPDATE mandates SET status = ?, total_limit = ?, per_payment_limit = ?, daily_limit = ?, expires_at = ? WHERE id = ?`,
		m.Status, m.Total, m.PerPayment, m.Daily, m.ExpiresAt, m.ID)
}

// Open reports whether a single mandate is waiting for an answer or for its use.
func (m *Mandate) Open() bool { return m.Status == Pending || m.Status == Active }

// Lapsed reports whether the mandate's time has run out.
func (m *Mandate) Lapsed(now time.Time) bool {
	return !m.ExpiresAt.IsZero() && !now.Before(m.ExpiresAt)
}

const selectMandate = `
	SELECT id, wallet_id, connection_id, kind, status, currency, total_limit, per_payment_limit, daily_limit,
		expires_at, spent, reserved, captured, last_minute, request, created_at
	FROM mandates `

func scan(row store.Row) (*Mandate, error) {
	var m Mandate
	err := row.Scan(&m.ID, &m.WalletID, &m.ConnectionID, &m.Kind, &m.Status, &m.Currency, &m.Total, &m.PerPayment, &m.Daily,
		&m.ExpiresAt, &m.Spent, &m.Reserved, &m.captured, &m.lastMinute, store.JSON(&m.Request), &m.CreatedAt)
	if err != nil {
		return nil, err
	}
	return &m, nil
}

// Load reads one of the wallet's mandates.
func Load(tx *store.Tx, walletID, mandateID string) (*Mandate, error) {
	m, err := scan(tx.Row(selectMandate+`WHERE id = ? AND wallet_id = ?`, mandateID, walletID))
	return m, store.Missing(err, errNoMandate)
}

// StandingFor reads a connection's standing mandate. It is nil if there is none.
func StandingFor(tx *store.Tx, connectionID string) (*Mandate, error) {
	m, err := scan(tx.Row(selectMandate+`WHERE connection_id = ? AND kind = 'standing'`, connectionID))
	return m, store.Missing(err, nil)
}

// Waiting lists the wallet's unanswered approvals, oldest first.
func Waiting(tx *store.Tx, walletID string) ([]*Mandate, error) {
	return store.All(tx, scan, selectMandate+`WHERE wallet_id = ? AND status = 'pending' ORDER BY rowid`, walletID)
}
