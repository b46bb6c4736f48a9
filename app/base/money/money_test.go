package money_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"purser/app/base/money"
)

func TestParseReadsWhatPeopleType(t *testing.T) {
	for _, tc := range []struct {
		typed    string
		currency money.Currency
		minor    int64
	}{
		{"1250.5", "USD", 125050}, {"1,250.50", "USD", 125050}, {"1 250,50", "USD", 125050},
		{"1.250,50", "EUR", 125050}, {"1\u202f250,50\u00a0€", "EUR", 125050}, {"1'250.50", "CHF", 125050},
		{"12,50", "USD", 1250}, {"$12.50", "USD", 1250}, {" 12.50 usd ", "USD", 1250}, {"US$ 12.50", "USD", 1250},
		{"$12.50", "CAD", 1250}, {"CA$12.50", "CAD", 1250}, {".5", "USD", 50}, {"12.", "USD", 1200},
		{"1,250", "USD", 125000}, {"1,250,000", "USD", 125000000}, {"1.250.000", "EUR", 125000000},
		{"₹1,25,000", "INR", 12500000}, {"0100", "USD", 10000}, {"0", "USD", 0},
		{"1,250", "JPY", 1250}, {"￥１，２５０", "JPY", 1250}, {"1250.00", "JPY", 1250},
		{"1.250", "KWD", 1250}, {"0,250", "KWD", 250}, {"1,250.005", "KWD", 1250005}, {"١٢٫٥", "KWD", 12500},
	} {
		got, err := money.Parse(tc.typed, tc.currency)
		if err != nil || got != tc.currency.Of(tc.minor) {
			t.Errorf("Parse(%q, %s) = %d, %v; want %d", tc.typed, tc.currency, got.Minor, err, tc.minor)
		}
	}
}

func TestParseNamesTheCause(t *testing.T) {
	for _, tc := range []struct {
		typed    string
		currency money.Currency
		cause    string
	}{
		{"1,250", "KWD", "two ways"}, {"1.250", "USD", "two ways"}, {"1.250", "JPY", "two ways"},
		{"0.125", "USD", "too many decimals"}, {"12.5", "JPY", "too many decimals"}, {"1.2345", "KWD", "too many decimals"},
		{"", "USD", "not an amount"}, {".", "USD", "not an amount"}, {"-5", "USD", "not an amount"},
		{"(5)", "USD", "not an amount"}, {"5k", "USD", "not an amount"}, {"1e3", "USD", "not an amount"},
		{"€5", "USD", "not an amount in USD"}, {"12 50", "USD", "not an amount"}, {"1,2,3", "USD", "not an amount"},
		{"12.5 0", "USD", "not an amount"}, {"10000000000000", "USD", "too large"}, {strings.Repeat("9", 40), "USD", "too large"},
	} {
		got, err := money.Parse(tc.typed, tc.currency)
		if err == nil || !strings.Contains(err.Error(), tc.cause) {
			t.Errorf("Parse(%q, %s) = %d, %v; want an error with %q", tc.typed, tc.currency, got.Minor, err, tc.cause)
		}
	}
}

func TestFormatting(t *testing.T) {
	for want, amount := range map[string]money.Money{
		"$1,250.50": {Minor: 125050, Currency: "USD"},
		"-$0.05":    {Minor: -5, Currency: "USD"},
		"¥1,250":    {Minor: 1250, Currency: "JPY"},
		"KWD 1.250": {Minor: 1250, Currency: "KWD"},
	} {
		if got := amount.String(); got != want {
			t.Errorf("%d %s is shown as %q, want %q", amount.Minor, amount.Currency, got, want)
		}
	}
}

func TestWhatIsShownReadsBackInEveryCurrency(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, code := range money.Currencies() {
		for range 40 {
			amount := money.Currency(code).Of(random.Int64N(money.MaxMinor>>random.IntN(49) + 1))
			for _, shown := range []string{amount.String(), amount.Decimal()} {
				if got, err := money.Parse(shown, amount.Currency); err != nil || got != amount {
					t.Fatalf("%d %s is shown as %q, which reads as %d, %v", amount.Minor, code, shown, got.Minor, err)
				}
			}
		}
	}
}
