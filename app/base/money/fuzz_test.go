package money_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"purser/app/base/fault"
	"purser/app/base/money"
)

// Whatever is accepted keeps the digits that were typed, and reads back from both printed forms.
func FuzzParse(f *testing.F) {
	for _, typed := range []string{"1250.5", "1,250.50", "1 250,50", "12,50", "$12.50", "1,250", "١٢٫٥", "0.001", "999999999999999"} {
		f.Add(typed)
	}
	significant := func(text string) string {
		return strings.Trim(regexp.MustCompile(`\D`).ReplaceAllString(text, ""), "0")
	}
	f.Fuzz(func(t *testing.T, typed string) {
		for _, currency := range []money.Currency{"USD", "JPY", "KWD"} {
			got, err := money.Parse(typed, currency)
			if err != nil {
				if !fault.Is(err, fault.Invalid) {
					t.Errorf("%q gave no message: %v", typed, err)
				}
				continue
			}
			if ascii := utf8.RuneCountInString(typed) == len(typed); got.Minor < 0 || got.Minor > money.MaxMinor || ascii && significant(typed) != significant(got.Decimal()) {
				t.Errorf("%q was read as %s", typed, got)
			}
			if again, err := money.Parse(got.Decimal(), currency); again != got {
				t.Errorf("%s was read back as %s, %v", got.Decimal(), again, err)
			}
			// A grouped figure may be refused as ambiguous, but never misread.
			if again, err := money.Parse(got.String(), currency); err == nil && again != got {
				t.Errorf("%s was read back as %s", got, again)
			}
		}
	})
}
