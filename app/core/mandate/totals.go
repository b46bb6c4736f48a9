package mandate

import (
	"time"

	"purser/app/base/store"
)

// Reserve counts amount against the mandate. It uses up a single one.
func (m *Mandate) Reserve(tx *store.Tx, amount int64) error {
	m.Reserved += amount
	if err := m.saveTotals(tx); err != nil || m.Kind == Standing {
		return err
	}
	m.Status = Used
	return m.Save(tx)
}

// Settle ends a reservation: what was not spent is room again, and what was is dated now.
func (m *Mandate) Settle(tx *store.Tx, reserved, spent int64) error {
	// If the clock has gone back, the spending joins the newest minute, which frees it later.
	if minute := minuteOf(tx.Now); spent > 0 && m.Kind == Standing && minute > m.lastMinute {
		m.lastMinute = minute
		err := tx.Exec(`INSERT INTO mandate_minutes (mandate_id, minute, captured_before) VALUES (?, ?, ?)`, m.ID, minute, m.captured)
		if err != nil {
			return err
		}
	}
	m.Reserved -= reserved
	m.Spent += spent
	m.captured += spent
	return m.saveTotals(tx)
}

// Adjust counts a provider's later word on a charge that was captured at the given time.
func (m *Mandate) Adjust(tx *store.Tx, by int64, capturedAt time.Time) error {
	if by > 0 {
		return m.Settle(tx, 0, by)
	}
	// Room goes back only to the period that lost it, and never to the daily limit, which must not free early.
	if !capturedAt.Before(m.periodStart) {
		m.Spent = max(0, m.Spent+by)
	}
	return m.saveTotals(tx)
}

func (m *Mandate) saveTotals(tx *store.Tx) error {
	return tx.Exec(`UPDATE mandates SET spent = ?, reserved = ?, captured = ?, last_minute = ?, period_start = ? WHERE id = ?`,
		m.Spent, m.Reserved, m.captured, m.lastMinute, m.periodStart, m.ID)
}
