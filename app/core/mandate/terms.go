package mandate

import (
	"slices"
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
	// Merchants are the hosts and payee ids that it may pay. Empty is any.
	Merchants []string
	// Renewal is how often the total is given afresh.
	Renewal Renewal
}

// Check refuses terms that could cover nothing.
func (t Terms) Check() error {
	if t.Total <= 0 || t.PerPayment <= 0 || t.Daily < 0 {
		return fault.New(fault.Invalid, "Each limit must be more than zero.")
	}
	if !slices.Contains([]Renewal{Never, Weekly, Monthly, Yearly}, t.Renewal) {
		return fault.New(fault.Invalid, "The renewal must be weekly, monthly or yearly.")
	}
	return nil
}

func (t Terms) allows(merchant string) bool {
	return len(t.Merchants) == 0 || slices.Contains(t.Merchants, merchant)
}

// Within reports whether t allows nothing that earlier did not.
func (t Terms) Within(earlier Terms) bool {
	newMerchant := slices.ContainsFunc(t.Merchants, func(merchant string) bool { return !earlier.allows(merchant) })
	return t.Total <= earlier.Total && t.PerPayment <= earlier.PerPayment &&
		(earlier.Daily == 0 || t.Daily != 0 && t.Daily <= earlier.Daily) &&
		(earlier.ExpiresAt.IsZero() || !t.ExpiresAt.IsZero() && !t.ExpiresAt.After(earlier.ExpiresAt)) &&
		(len(earlier.Merchants) == 0 || len(t.Merchants) > 0 && !newMerchant) &&
		(t.Renewal == Never || t.Renewal == earlier.Renewal)
}
