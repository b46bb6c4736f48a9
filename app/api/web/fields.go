package web

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	"purser/app/base/fault"
	"purser/app/base/money"
	"purser/app/core/control"
	"purser/app/core/identity"
	"purser/app/core/mandate"
)

// decision reads which of a form's two buttons was pressed.
func (v *visit) decision(yes, no string) (bool, error) {
	pressed := v.field("decision")
	if pressed != yes && pressed != no {
		return false, fault.New(fault.Invalid, "Nothing was changed. Press one of the two buttons: the decision must be %s or %s.", yes, no)
	}
	return pressed == yes, nil
}

func (v *visit) checked(name string) bool {
	switch strings.ToLower(v.field(name)) {
	case "", "off", "false", "0", "no":
		return false
	}
	return true
}

func (v *visit) revision() int {
	revision, _ := strconv.Atoi(v.field("revision"))
	return revision
}

// shown is the connection in the path, at the revision that its form carried.
func (v *visit) shown() control.Shown {
	return control.Shown{ConnectionID: v.r.PathValue("id"), Revision: v.revision()}
}

func (v *visit) scopes() identity.Scopes {
	return identity.ParseScopes(strings.Join(v.r.PostForm["scope"], " "))
}

// amount reads a positive amount in the wallet's currency. A message names the field by its label.
func (v *visit) amount(name, label string) (int64, error) {
	return v.amountIn(v.Wallet.Currency, name, label)
}

func (v *visit) amountIn(currency money.Currency, name, label string) (int64, error) {
	if strings.TrimSpace(v.field(name)) == "" {
		return 0, fault.New(fault.Invalid, "%s: enter an amount.", label)
	}
	amount, err := money.Parse(v.field(name), currency)
	if err != nil {
		return 0, fault.New(fault.Invalid, "%s: %s", label, err)
	}
	if amount.Minor == 0 {
		return 0, fault.New(fault.Invalid, "%s: the amount must be more than zero.", label)
	}
	return amount.Minor, nil
}

// amountOr is amount for a field that may be left empty.
func (v *visit) amountOr(name, label string, fallback int64) (int64, error) {
	if strings.TrimSpace(v.field(name)) == "" {
		return fallback, nil
	}
	return v.amount(name, label)
}

func (v *visit) terms() (terms mandate.Terms, err error) {
	if terms.Total, err = v.amount("total_limit", "Total limit"); err != nil {
		return terms, err
	}
	if terms.PerPayment, err = v.amountOr("per_payment_limit", "Per-payment limit", terms.Total); err != nil {
		return terms, err
	}
	if terms.Daily, err = v.amountOr("daily_limit", "Daily limit", 0); err != nil {
		return terms, err
	}
	if terms.ExpiresAt, err = v.expiry(); err != nil {
		return terms, err
	}
	terms.Renewal = mandate.Renewal(v.field("renewal"))
	terms.Merchants, err = v.server.Merchants.List(strings.FieldsFunc(v.field("merchants"), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(",;，、", r)
	}))
	return terms, err
}

// expiry reads the last day of a mandate, in UTC. A day left as it was shown keeps its exact time.
func (v *visit) expiry() (time.Time, error) {
	typed := strings.TrimSpace(v.field("last_day"))
	if typed == "" {
		return time.Time{}, nil
	}
	day, err := time.Parse(time.DateOnly, typed)
	end := day.AddDate(0, 0, 1)
	if shown, err := time.Parse(time.RFC3339Nano, v.field("expires_at")); err == nil && lastDay(shown) == typed {
		end = shown
	}
	if err != nil || !end.After(v.server.DB.Now()) {
		return end, fault.New(fault.Invalid, "Last day: enter a date that has not passed, such as 2030-01-31, or leave it empty.")
	}
	return end, nil
}

func lastDay(expiresAt time.Time) string {
	return expiresAt.Add(-time.Millisecond).UTC().Format(time.DateOnly)
}

// autoPay reads the terms if the auto-pay box is ticked, and is nil if not.
func (v *visit) autoPay() (*mandate.Terms, error) {
	if !v.checked("autopay") {
		return nil, nil
	}
	terms, err := v.terms()
	return &terms, err
}

// limitsView fills the fields that terms reads.
type limitsView struct {
	On                                     bool
	Total, PerPayment, Daily               string
	Merchants, Renewal, LastDay, ExpiresAt string
}

func limitsOf(agent control.Agent) limitsView {
	m := agent.Mandate
	if m == nil {
		return limitsView{}
	}
	view := limitsView{On: agent.AutoPay, Total: m.Currency.Of(m.Total).Decimal(), PerPayment: m.Currency.Of(m.PerPayment).Decimal()}
	if m.Daily > 0 {
		view.Daily = m.Currency.Of(m.Daily).Decimal()
	}
	if !m.ExpiresAt.IsZero() {
		view.LastDay, view.ExpiresAt = lastDay(m.ExpiresAt), m.ExpiresAt.Format(time.RFC3339Nano)
	}
	view.Merchants, view.Renewal = strings.Join(m.Merchants, ", "), string(m.Renewal)
	return view
}

// Money formats minor units of the wallet's currency.
func (v *visit) Money(minor int64) money.Money { return v.Wallet.Currency.Of(minor) }
