// Package travel is the flight order: approve a cap, requote, hold, pay, book,
// and at every step tell the truth about the money.
package travel
