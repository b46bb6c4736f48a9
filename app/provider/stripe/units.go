package stripe

import (
	"strings"

	"purser/app/base/money"
)

// digits is how many decimals Stripe's API gives a currency. It does not always
// follow ISO 4217: the Icelandic króna has two, and the Malagasy ariary none.
func digits(currency money.Currency) int {
	switch currency {
	case "BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA", "PYG", "RWF", "VND", "VUV", "XAF", "XOF", "XPF":
		return 0
	case "BHD", "JOD", "KWD", "OMR", "TND":
		return 3
	}
	return 2
}

// toStripe converts a limit to Stripe's units, rounding down.
func toStripe(limit money.Money) int64 {
	amount := limit.Minor
	for range digits(limit.Currency) - limit.Currency.Digits() {
		amount *= 10
	}
	for range limit.Currency.Digits() - digits(limit.Currency) {
		amount /= 10
	}
	return amount
}

// fromStripe converts money taken from a card to minor units. It rounds up, so
// that a charge is never too small and a refund, which is negative, never too large.
func fromStripe(taken int64, code string) int64 {
	currency := money.Currency(strings.ToUpper(code))
	for range currency.Digits() - digits(currency) {
		taken *= 10
	}
	for range digits(currency) - currency.Digits() {
		if taken > 0 {
			taken += 9
		}
		taken /= 10
	}
	return taken
}
