// Package pan recognises card numbers.
package pan

import (
	"regexp"
	"strings"
)

// The ways people write 13 to 19 digits: unbroken, in fours, or as on an Amex card.
var written = regexp.MustCompile(`\d{13,19}|\d{4}([ -]\d{4}){3}|\d{4}[ -]\d{6}[ -]\d{4,5}`)

// Digits drops the spaces and dashes from a number as it was typed.
func Digits(typed string) string { return strings.NewReplacer(" ", "", "-", "").Replace(typed) }

// CheckDigit returns the Luhn digit that completes a string of digits.
func CheckDigit(digits string) byte {
	sum := 0
	for i := range len(digits) {
		digit := int(digits[len(digits)-1-i] - '0')
		if i%2 == 0 {
			digit = digit*2/10 + digit*2%10
		}
		sum += digit
	}
	return byte('0' + (10-sum%10)%10)
}

// Mask hides whatever in text has the form and the check digit of a card number.
func Mask(text string) string {
	return written.ReplaceAllStringFunc(text, func(number string) string {
		digits := Digits(number)
		if last := len(digits) - 1; CheckDigit(digits[:last]) == digits[last] {
			return "•••• " + digits[last-3:]
		}
		return number
	})
}
