package airline

import (
	"fmt"

	"purser/app/flow/travel"
)

// family is a set of terms, and what they cost against the plainest.
type family struct {
	percent int
	terms   travel.FareTerms
}

var families = []family{
	{100, travel.FareTerms{Name: "Light", Baggage: "1 cabin bag", Changes: "Changes for a fee; no refund", Seat: "Seat assigned at check-in"}},
	{115, travel.FareTerms{Name: "Standard", Baggage: "1 cabin bag and 1 checked bag (23 kg)", Changes: "Changes for a fee; no refund", Seat: "Standard seat of your choice"}},
	{130, travel.FareTerms{Name: "Plus", Baggage: "1 cabin bag and 1 checked bag (23 kg)", Changes: "Free changes; no refund", Seat: "Any seat of your choice"}},
	{150, travel.FareTerms{Name: "Flex", Baggage: "1 cabin bag and 2 checked bags (23 kg each)", Changes: "Free changes; refundable", Seat: "Any seat of your choice"}},
}

// worsened is what is left of a fare's terms in the terms_changed scenario.
func worsened(terms travel.FareTerms) travel.FareTerms {
	terms.Baggage, terms.Changes = "1 small personal item only", "No changes; no refund"
	return terms
}

// cabinPercent is each cabin's fare against economy.
var cabinPercent = map[string]int{"economy": 100, "premium_economy": 170, "business": 340, "first": 560}

// baseFareCents is one adult's plainest economy fare in US cents. It grows
// with distance, and differs a little from one departure to the next.
func (r route) baseFareCents(slot int) int {
	demandPercent := 100 + vary(9, r.from.Code, r.to.Code, r.date.String(), fmt.Sprint(slot))
	return (60_00 + r.from.kmTo(r.to)*5/2) * demandPercent / 100
}
