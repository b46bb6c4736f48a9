package mandate

import (
	"time"

	"purser/app/base/fault"
)

// Terms are a mandate's limits, in minor units.
type Terms struct {
	Total      int64
	PerPayment int64
	// Daily is the limit over any 24 hours. Zero is none.
	Daily int64
	// ExpiresAt is zero for never.
	ExpiresAt time.Time
}

// Check refuses terms that could cover nothing.
func (t Terms) Check() error {
	if t.Total <= 0 || t.PerPayment <= 0 || t.Daily < 0 {
		return fault.New(fault.Invalid, "Each limit must be more than zero.")
	}
	return nil
}

// Within reports whether t allows nothing that earlier did not.
func (t Terms) Within(earlier Terms) bool {
	return t.Total <= earlier.Total && t.PerPayment <= earlier.PerPayment &&
		(earlier.Daily == 0 || t.Daily != 0 && t.Daily <= earlier.Daily) &&
		(earlier.ExpiresAt.IsZero() || !t.ExpiresAt.IsZero() && !t.ExpiresAt.After(earlier.ExpiresAt))
}
