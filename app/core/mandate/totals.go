package mandate

import "purser/app/base/store"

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

func (m *Mandate) saveTotals(tx *store.Tx) error {
	return tx.Exec(`UPDATE mandates SET spent = ?, reserved = ?, captured = ?, last_minute = ? WHERE id = ?`,
		m.Spent, m.Reserved, m.captured, m.lastMinute, m.ID)
}
