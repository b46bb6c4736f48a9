package money

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/bojanz/currency"
	"golang.org/x/text/width"

	"purser/app/base/fault"
)

var (
	bareFigure = regexp.MustCompile(`^[.,]?\d[\d., ]*$`)
	// Groups of three, or of two before the last as in India, under one separator.
	groupedDigits = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}((,\d\d)*(,\d{3})+|(\.\d{3})+|( \d{3})+))$`)
	oneThousands  = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	separators    = strings.NewReplacer(",", "", ".", "", " ", "")
)

// Parse reads an amount in major units as a person types it: "1250.5",
// "1,250.50", "1 250,50", "12,50" or "$12.50". It refuses what could be read
// two ways, and what has more decimals than the currency.
func Parse(typed string, c Currency) (Money, error) {
	typed = strings.TrimSpace(typed)
	figure := c.trimSymbols(strings.Map(plainRune, width.Fold.String(typed)))
	if !bareFigure.MatchString(figure) {
		return Money{}, notAnAmount(typed, c)
	}
	whole, fraction := splitDecimal(figure)
	if oneThousands.MatchString(figure) {
		comma, threeDecimals := strings.Contains(figure, ","), c.Digits() >= 3
		switch {
		case comma == threeDecimals:
			return Money{}, fault.New(fault.Invalid, "%q could be read two ways. Write %s for the larger amount, or %s for the smaller.",
				typed, whole+fraction, strings.TrimSuffix(whole+"."+(fraction + "0")[:c.Digits()], "."))
		case comma:
			whole, fraction = figure, ""
		}
	}
	if !groupedDigits.MatchString(whole) || strings.Contains(fraction, " ") {
		return Money{}, notAnAmount(typed, c)
	}
	fraction = strings.TrimRight(fraction, "0")
	if len(fraction) > c.Digits() {
		return Money{}, fault.New(fault.Invalid, "%q has too many decimals: %s has %d.", typed, c, c.Digits())
	}
	padding := strings.Repeat("0", c.Digits()-len(fraction))
	minor, err := strconv.ParseInt("0"+separators.Replace(whole)+fraction+padding, 10, 64)
	if err != nil || minor > MaxMinor {
		return Money{}, fault.New(fault.Invalid, "%q is too large. The most is %s.", typed, c.Of(MaxMinor))
	}
	return c.Of(minor), nil
}

// splitDecimal cuts a figure at its decimal mark: the last mark, unless that one repeats.
func splitDecimal(figure string) (whole, fraction string) {
	last := strings.LastIndexAny(figure, ".,")
	if last < 0 || strings.IndexByte(figure, figure[last]) != last {
		return figure, ""
	}
	return figure[:last], figure[last+1:]
}

// plainRune turns other scripts' digits and separators into ASCII.
func plainRune(r rune) rune {
	switch {
	case r >= '٠' && r <= '٩':
		return '0' + r - '٠'
	case r >= '۰' && r <= '۹':
		return '0' + r - '۰'
	case r == '٫':
		return '.'
	case r == '٬', r == '\'', r == '’', unicode.IsSpace(r):
		return ' '
	case unicode.Is(unicode.Cf, r): // direction marks come along with pasted text
		return -1
	}
	return r
}

// trimSymbols drops the currency's code and its symbols, abroad ("CA$") and at
// home ("$"), from both ends. Another currency's symbol stays, and is refused.
func (c Currency) trimSymbols(text string) string {
	abroad, _ := currency.GetSymbol(string(c), currency.NewLocale("en"))
	home, _ := currency.GetSymbol(string(c), currency.Locale{Language: "en", Territory: string(c[:2])})
	sign := strings.TrimFunc(abroad, func(r rune) bool { return !unicode.Is(unicode.Sc, r) })
	text = strings.ToUpper(strings.TrimSpace(text))
	for _, symbol := range []string{string(c), abroad, string(c[:2]) + sign, home, sign} {
		symbol = strings.ToUpper(strings.Map(plainRune, symbol))
		text = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(text, symbol), symbol))
	}
	return text
}

func notAnAmount(typed string, c Currency) error {
	return fault.New(fault.Invalid, "%q is not an amount in %s. Write a figure such as %s.", typed, c, c.Of(12500).Decimal())
}
