// Package money holds amounts as whole minor units, and reads and writes them as people do.
package money

import (
	"strings"

	"github.com/bojanz/currency"

	"purser/app/base/fault"
)

// MaxMinor bounds every amount and balance. It stays exact in a JSON number.
const MaxMinor = 999_999_999_999_999

// UnsupportedCurrency refuses a code that is unknown, or is not the wallet's.
const UnsupportedCurrency fault.Code = "unsupported_currency"

// Currency is an upper-case ISO 4217 code.
type Currency string

// ParseCurrency reads a currency code in either letter case.
func ParseCurrency(code string) (Currency, error) {
	code = strings.ToUpper(strings.TrimSpace(code))
	if code == "" || !currency.IsValid(code) {
		return "", fault.New(UnsupportedCurrency, "currency %q is not an ISO 4217 code. Use one such as USD, EUR or JPY.", code)
	}
	return Currency(code), nil
}

// Currencies lists every code that a wallet can be opened in.
func Currencies() []string { return currency.GetCurrencyCodes() }

// Digits is the number of decimals in the currency: 2 for USD, 0 for JPY, 3 for KWD.
func (c Currency) Digits() int {
	digits, _ := currency.GetDigits(string(c))
	return int(digits)
}

// Of returns that many minor units of the currency.
func (c Currency) Of(minor int64) Money { return Money{Minor: minor, Currency: c} }

// Money is an amount in a currency.
type Money struct {
	Minor    int64    `json:"minor"`
	Currency Currency `json:"currency"`
}

var english = currency.NewFormatter(currency.NewLocale("en"))

// String formats the amount for people: "$1,250.50", "¥1,250", "KWD 1.250".
func (m Money) String() string {
	return strings.ReplaceAll(english.Format(m.amount()), "\u00a0", " ")
}

// Decimal is the amount in major units with no symbol or grouping: "1250.50".
func (m Money) Decimal() string { return m.amount().Number() }

// Restate returns the same figure in major units of another currency, rounded
// down. It is no conversion: $10,000 restated in yen is ¥10,000.
func (m Money) Restate(to Currency) Money {
	minor := m.Minor
	for range to.Digits() - m.Currency.Digits() {
		minor = min(minor*10, MaxMinor)
	}
	for range m.Currency.Digits() - to.Digits() {
		minor /= 10
	}
	return to.Of(minor)
}

func (m Money) amount() currency.Amount {
	// The only error is an unknown code, which ParseCurrency has ruled out.
	amount, _ := currency.NewAmountFromInt64(m.Minor, string(m.Currency))
	return amount
}
