package mandate

import (
	"fmt"
	"strings"
	"time"

	"purser/app/base/store"
)

// Gap is why a mandate does not cover a purchase. The zero Gap is full cover.
// Its text suits the owner and the agent alike.
type Gap struct {
	Code string `json:"code"`
	Text string `json:"text"`
}

// None reports whether the purchase is covered.
func (g Gap) None() bool { return g.Code == "" }

// Room is what a mandate can still reserve. Open reservations count against it.
type Room struct {
	Total int64
	// Daily has no meaning when there is no daily limit.
	Daily int64
}

// Room returns what is left of each limit now.
func (m *Mandate) Room(tx *store.Tx) (Room, error) {
	room := Room{Total: max(0, m.Total-m.Spent-m.Reserved)}
	if m.Daily == 0 {
		return room, nil
	}
	// The window opens at the start of a minute, so it frees a payment up to a
	// minute late and never early.
	before := m.captured
	err := tx.Row(`SELECT captured_before FROM mandate_minutes WHERE mandate_id = ? AND minute >= ? ORDER BY minute LIMIT 1`,
		m.ID, minuteOf(tx.Now.Add(-24*time.Hour))).Scan(&before)
	room.Daily = max(0, m.Daily-(m.captured-before)-m.Reserved)
	return room, store.Missing(err, nil)
}

// Lapse returns why the mandate covers nothing at all now, if that is so.
func (m *Mandate) Lapse(now time.Time) Gap {
	switch {
	case m.Status != Active:
		return Gap{"auto_pay_off", "Auto-pay is switched off for this agent."}
	case m.Lapsed(now):
		return Gap{"mandate_expired", "This agent's budget has expired."}
	}
	return Gap{}
}

// Covers measures a purchase against the mandate. Both kinds are measured here.
func (m *Mandate) Covers(tx *store.Tx, merchant string, amount int64) (Gap, error) {
	if gap := m.Lapse(tx.Now); !gap.None() {
		return gap, nil
	}
	room, err := m.Room(tx)
	show := m.Currency.Of
	switch {
	case err != nil:
		return Gap{}, err
	case !m.allows(merchant):
		return Gap{"merchant_not_listed", fmt.Sprintf("%s is not on this agent's list of merchants.", merchant)}, nil
	case amount > m.PerPayment:
		return Gap{"per_payment_limit_exceeded", fmt.Sprintf("It is over the per-payment limit of %s.", show(m.PerPayment))}, nil
	case amount > room.Total:
		return Gap{"total_limit_exceeded", fmt.Sprintf("It is over the total limit: %s of %s is left.", show(room.Total), show(m.Total))}, nil
	case m.Daily > 0 && amount > room.Daily:
		return Gap{"daily_limit_exceeded", fmt.Sprintf("It is over the daily limit: %s of %s is left for the last 24 hours.", show(room.Daily), show(m.Daily))}, nil
	}
	return Gap{}, nil
}

// StillCovers is Covers for an amount that the mandate has already reserved.
func (m *Mandate) StillCovers(tx *store.Tx, merchant string, amount int64) (Gap, error) {
	without := *m
	without.Reserved -= amount
	return without.Covers(tx, merchant, amount)
}

func minuteOf(t time.Time) int64 { return t.Unix() / 60 }

// Describe puts the terms, and the room left in them, into one sentence.
func (m *Mandate) Describe(room Room) string {
	show := m.Currency.Of
	text := fmt.Sprintf("%s of %s left, at most %s a payment", show(room.Total), show(m.Total), show(m.PerPayment))
	if m.Daily > 0 {
		text += fmt.Sprintf(", %s of %s left for the last 24 hours", show(room.Daily), show(m.Daily))
	}
	if len(m.Merchants) > 0 {
		text += ", only at " + strings.Join(m.Merchants, ", ")
	}
	if m.Renewal != Never {
		text += ", renewed " + string(m.Renewal)
	}
	if !m.ExpiresAt.IsZero() {
		text += ", until " + m.ExpiresAt.Format("2 Jan 2006 15:04 UTC")
	}
	return text + "."
}
