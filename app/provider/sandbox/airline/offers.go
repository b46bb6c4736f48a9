package airline

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"purser/app/base/answer"
	"purser/app/flow/travel"
	"purser/app/provider/sandbox"
)

// quote is all that an offer is computed from. Its JSON is the offer's id.
type quote struct {
	Query travel.Query `json:"query"`
	// Slots has one departure for each route.
	Slots     []int     `json:"slots"`
	Family    int       `json:"family"`
	Requoted  bool      `json:"requoted"`
	ExpiresAt time.Time `json:"expiresAt"`
}

// Search implements travel.Supplier.
func (a Airline) Search(_ context.Context, query travel.Query) ([]travel.Offer, error) {
	now := a.DB.Now()
	t, err := readTrip(query)
	if err != nil {
		return nil, err
	}
	schedules, err := t.schedules(now)
	if err != nil {
		return nil, err
	}
	// Every family is offered once, and the cheapest two again if there are other flights.
	offers := make([]travel.Offer, len(families)+min(2, len(schedules)-1))
	for i := range offers {
		family, round := i%len(families), i/len(families)
		q := quote{Query: query, Slots: schedules[(2*family+round)%len(schedules)], Family: family}
		if offers[i], err = q.validFrom(now).offer(); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(offers, func(a, b travel.Offer) int { return cmp.Compare(a.Price.Minor, b.Price.Minor) })
	return offers, nil
}

// Requote implements travel.Supplier.
func (a Airline) Requote(_ context.Context, offerID string) (travel.Offer, error) {
	now := a.DB.Now()
	q, err := readQuote(offerID)
	if err != nil {
		return travel.Offer{}, err
	}
	q.Requoted = true
	offer, err := q.validFrom(now).offer()
	if err != nil {
		return travel.Offer{}, err
	}
	if q.Query.Scenario == soldOut || !journey(offer.Segments).departs().After(now.Add(salesClose)) {
		return travel.Offer{}, &answer.No{Code: travel.SoldOut, Detail: "No seats are left on this flight."}
	}
	return offer, nil
}

func readQuote(offerID string) (quote, error) {
	var q quote
	if json.Unmarshal([]byte(offerID), &q) != nil {
		return quote{}, &answer.No{Code: travel.OfferExpired, Detail: "There is no such offer."}
	}
	return q, nil
}

// validFrom gives the quote a life of 3 to 5 minutes.
func (q quote) validFrom(now time.Time) quote {
	seconds := 181 + vary(120, q.Query.Origin, q.Query.Destination, fmt.Sprint(q.Slots, q.Family))
	q.ExpiresAt = now.Add(time.Duration(seconds) * time.Second).Truncate(time.Second).UTC()
	return q
}

func (q quote) offer() (travel.Offer, error) {
	t, err := readTrip(q.Query)
	if err != nil {
		return travel.Offer{}, err
	}
	family := families[q.Family]
	itinerary := travel.Itinerary{Airline: airlineName, Cabin: t.Cabin, FareTerms: family.terms}
	for i := range t.Adults {
		itinerary.Travellers = append(itinerary.Travellers, fmt.Sprint("Test Traveller ", i+1))
	}
	cents := 0
	for i, r := range t.routes {
		itinerary.Segments = append(itinerary.Segments, r.journey(q.Slots[i])...)
		cents += r.baseFareCents(q.Slots[i])
	}
	cents = cents * family.percent / 100 * cabinPercent[t.Cabin] / 100
	if q.Requoted {
		switch t.Scenario {
		case priceRise:
			cents = cents * 120 / 100
		case priceDrop:
			cents = cents * 85 / 100
		case termsChanged:
			itinerary.FareTerms = worsened(family.terms)
		}
	}
	price := sandbox.Price(int64(cents/10*10*t.Adults), t.Currency)
	id, err := json.Marshal(q)
	return travel.Offer{ID: string(id), Price: price, ExpiresAt: q.ExpiresAt, Itinerary: itinerary}, err
}
