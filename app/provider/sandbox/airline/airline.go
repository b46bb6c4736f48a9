// Package airline is a fictional airline that flies between real airports, and
// the rail that pays it. Its timetable and fares are computed, so only holds
// and charges are stored.
package airline

import (
	"hash/crc32"
	"strings"

	"purser/app/flow/travel"
	"purser/app/provider/sandbox"
)

// Airline sells flights for play money.
type Airline struct {
	sandbox.World
}

var (
	_ travel.Supplier = Airline{}
	_ travel.Rail     = Airline{}
)

const (
	airlineName = "Sandbox Air"
	// flightPrefix has three letters, so that it is no real airline's IATA code.
	flightPrefix = "SBX"
)

// The ways in which an offer can be asked to misbehave.
const (
	priceRise        = "price_rise"
	priceDrop        = "price_drop"
	soldOut          = "sold_out"
	termsChanged     = "terms_changed"
	paymentDeclined  = "payment_declined"
	paymentUnknown   = "payment_unknown"
	bookingFails     = "booking_fails"
	ticketingTimeout = "ticketing_timeout"
)

var scenarios = []string{
	priceRise, priceDrop, soldOut, termsChanged, paymentDeclined, paymentUnknown, bookingFails, ticketingTimeout,
}

// vary returns a number below n that looks arbitrary, and is always the same for the same facts.
func vary(n int, facts ...string) int {
	return int(crc32.ChecksumIEEE([]byte(strings.Join(facts, " ")))>>1) % n
}
