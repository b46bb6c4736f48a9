package mandate

import (
	"time"

	"purser/app/base/fault"
	"purser/app/base/id"
	"purser/app/base/store"
)

var errNoMandate = fault.New(fault.NotFound, "There is no such approval or instruction.")

// Create stores m, which has spent nothing, and gives it its id.
func (m *Mandate) Create(tx *store.Tx) error {
	m.ID, m.CreatedAt, m.renewalFrom = id.New("ins"), tx.Now, tx.Now
	return tx.Exec(`
		INSERT INTO mandates (id, wallet_id, connection_id, kind, status, currency, total_limit, per_payment_limit, daily_limit,
			merchants, expires_at, renewal, renewal_from, facts, request, created_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		m.ID, m.WalletID, m.ConnectionID, m.Kind, m.Status, m.Currency, m.Total, m.PerPayment, m.Daily,
		store.JSON(m.Merchants), m.ExpiresAt, m.Renewal, m.renewalFrom, m.Facts, store.JSON(m.Request), m.CreatedAt)
}

// Save writes the mandate's status and terms, and any renewal that has come due under the old ones.
func (m *Mandate) Save(tx *store.Tx) error {
	return tx.Exec(`
		UPDATE mandates SET status = ?, total_limit = ?, per_payment_limit = ?, daily_limit = ?, merchants = ?,
			expires_at = ?, renewal = ?, renewal_from = ?, period_start = ?, spent = ? WHERE id = ?`,
		m.Status, m.Total, m.PerPayment, m.Daily, store.JSON(m.Merchants), m.ExpiresAt, m.Renewal, m.renewalFrom, m.periodStart, m.Spent, m.ID)
}

func find(tx *store.Tx, where string, args ...any) ([]*Mandate, error) {
	return store.All(tx, func(row store.Row) (*Mandate, error) {
		var m Mandate
		err := row.Scan(&m.ID, &m.WalletID, &m.ConnectionID, &m.Kind, &m.Status, &m.Currency, &m.Total, &m.PerPayment, &m.Daily,
			store.JSON(&m.Merchants), &m.ExpiresAt, &m.Renewal, &m.renewalFrom, &m.periodStart, &m.Facts,
			&m.Spent, &m.Reserved, &m.captured, &m.lastMinute, store.JSON(&m.Request), &m.CreatedAt)
		m.renew(tx.Now)
		return &m, err
	}, `SELECT id, wallet_id, connection_id, kind, status, currency, total_limit, per_payment_limit, daily_limit,
			merchants, expires_at, renewal, renewal_from, period_start, facts, spent, reserved, captured, last_minute, request, created_at
		FROM mandates WHERE `+where, args...)
}

func first(found []*Mandate, err error) (*Mandate, error) {
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// Load reads one of the wallet's mandates.
func Load(tx *store.Tx, walletID, mandateID string) (*Mandate, error) {
	m, err := first(find(tx, `id = ? AND wallet_id = ?`, mandateID, walletID))
	if m == nil && err == nil {
		return nil, errNoMandate
	}
	return m, err
}

// StandingFor reads a connection's standing mandate. It is nil if there is none.
func StandingFor(tx *store.Tx, connectionID string) (*Mandate, error) {
	return first(find(tx, `connection_id = ? AND kind = 'standing'`, connectionID))
}

// Waiting lists the wallet's unanswered approvals, oldest first.
func Waiting(tx *store.Tx, walletID string) ([]*Mandate, error) {
	return find(tx, `wallet_id = ? AND status = 'pending' ORDER BY rowid`, walletID)
}

const openSingle = `kind = 'single' AND status IN ('pending', 'active') AND `

// ForFacts finds the connection's pending or active approval of exactly these facts, if it has one.
func ForFacts(tx *store.Tx, connectionID, facts string) (*Mandate, error) {
	return first(find(tx, openSingle+`connection_id = ? AND facts = ? AND expires_at > ?`, connectionID, facts, tx.Now))
}

// InAdvance lists the connection's usable approvals that were asked for ahead of any purchase.
func InAdvance(tx *store.Tx, connectionID string) ([]*Mandate, error) {
	return find(tx, openSingle+`connection_id = ? AND facts = '' AND status = 'active' AND expires_at > ?`, connectionID, tx.Now)
}

// Unused lists all the connection's approvals that are given and still usable.
func Unused(tx *store.Tx, connectionID string) ([]*Mandate, error) {
	return find(tx, openSingle+`connection_id = ? AND status = 'active' AND expires_at > ?`, connectionID, tx.Now)
}

// ExpireUnused marks the approvals that were given but never used. They already cover nothing.
func ExpireUnused(tx *store.Tx) error {
	return tx.Exec(`UPDATE mandates SET status = 'expired' WHERE `+openSingle+`status = 'active' AND expires_at <= ?`, tx.Now)
}

// Prune deletes some approvals that never covered anything and are older than keep, and returns how many.
// One whose Operation has yet to hear of it stays.
func Prune(tx *store.Tx, keep time.Duration) (int64, error) {
	return tx.Count(`DELETE FROM mandates WHERE rowid IN (
		SELECT rowid FROM mandates WHERE status IN ('rejected', 'expired', 'void') AND created_at < ?1 AND expires_at < ?1
			AND NOT EXISTS (SELECT 1 FROM operations o WHERE o.id = mandates.request ->> 'operation_id' AND o.due_at IS NOT NULL) LIMIT ?2)`, tx.Now.Add(-keep), store.PruneBatch)
}
