package mandate

import "time"

// Renewal is how often a standing mandate's total is given afresh, counted from when it was chosen.
type Renewal string

// The renewals.
const (
	Never   Renewal = ""
	Weekly  Renewal = "weekly"
	Monthly Renewal = "monthly"
	Yearly  Renewal = "yearly"
)

// after returns the end of the nth period. A month that is too short for the day ends on its last.
func (r Renewal) after(from time.Time, n int) time.Time {
	switch r {
	case Weekly:
		return from.AddDate(0, 0, 7*n)
	case Yearly:
		n *= 12
	}
	end := from.AddDate(0, n, 0)
	if end.Day() != from.Day() {
		return end.AddDate(0, 0, -end.Day())
	}
	return end
}

// period returns the latest renewal that has come, if any has, and the next.
func (m *Mandate) period(now time.Time) (latest, next time.Time) {
	for n := 1; m.Renewal != Never; n++ {
		if next = m.Renewal.after(m.renewalFrom, n); next.After(now) {
			break
		}
		latest = next
	}
	return latest, next
}

// renew brings a mandate that was just read up to now. Open reservations carry over.
func (m *Mandate) renew(now time.Time) {
	var latest time.Time
	if latest, m.RenewsAt = m.period(now); latest.After(m.periodStart) {
		m.Spent, m.periodStart = 0, latest
	}
}
