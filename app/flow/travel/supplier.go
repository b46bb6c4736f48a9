package travel

import (
	"context"
	"time"

	"purser/app/base/money"
)

// Supplier sells flights. A definite no is an *answer.No; after any other error
// the result is unknown. A call with a key can be repeated: it does nothing
// twice, and answers with how things stand.
type Supplier interface {
	// Airports finds airports by code, name, city or country, best match first.
	Airports(ctx context.Context, query string) ([]Airport, error)
	// Search returns offers, cheapest first. A query that cannot be flown gets a
	// fault.Invalid that names the field.
	Search(ctx context.Context, query Query) ([]Offer, error)
	// Requote prices an offer's itinerary afresh, however old the offer is.
	Requote(ctx context.Context, offerID string) (Offer, error)
	// Hold keeps the seats at the offer's price.
	Hold(ctx context.Context, key, offerID string) (Hold, error)
	// Release gives up the hold with this key, and refuses one that is still on its way.
	Release(ctx context.Context, key string) error
	// Book has the paid hold with this key ticketed.
	Book(ctx context.Context, key string) (Booking, error)
}

// Rail moves the money for a hold. Its errors mean what a Supplier's do.
type Rail interface {
	// Charge pays for the hold with holdKey. Repeating key never charges twice.
	Charge(ctx context.Context, key, holdKey string, amount money.Money) error
	// FindCharge asks about a charge without sending it. It reports false if the
	// charge never arrived, and an *answer.No if it was declined.
	FindCharge(ctx context.Context, key string) (charged bool, err error)
	// Refund returns part or all of the charge with chargeKey. Repeating key never refunds twice.
	Refund(ctx context.Context, key, chargeKey string, amount money.Money) error
}

// Airport is a place to fly from or to.
type Airport struct {
	Code     string `json:"code"`
	Name     string `json:"name"`
	City     string `json:"city"`
	Country  string `json:"country"`
	TimeZone string `json:"timeZone"`
}

// Query is a trip to price.
type Query struct {
	Origin, Destination string
	// Date and ReturnDate are local dates as YYYY-MM-DD. ReturnDate is empty for one way.
	Date, ReturnDate string
	Adults           int
	// Cabin is economy, premium_economy, business or first.
	Cabin    string
	Currency money.Currency
	// Scenario makes a sandbox supplier's offers misbehave in a named way.
	Scenario string
}

// Offer is a priced itinerary. Its price holds until it expires.
type Offer struct {
	// ID is the supplier's own.
	ID        string      `json:"id"`
	Price     money.Money `json:"price"`
	ExpiresAt time.Time   `json:"expiresAt"`
	Itinerary
}

// Itinerary is what is being bought, price aside.
type Itinerary struct {
	Airline    string    `json:"airline"`
	Cabin      string    `json:"cabin"`
	Travellers []string  `json:"travellers"`
	Segments   []Segment `json:"segments"`
	FareTerms  FareTerms `json:"fareTerms"`
}

// Segment is one flight.
type Segment struct {
	// Direction is outbound or return.
	Direction    string `json:"direction"`
	FlightNumber string `json:"flightNumber"`
	Origin       string `json:"origin"`
	Destination  string `json:"destination"`
	// DepartsAt and ArrivesAt carry each airport's own UTC offset.
	DepartsAt       time.Time `json:"departsAt"`
	ArrivesAt       time.Time `json:"arrivesAt"`
	DurationMinutes int       `json:"durationMinutes"`
}

// FareTerms are what comes with the ticket, each as a short phrase.
type FareTerms struct {
	Name    string `json:"name"`
	Baggage string `json:"baggage"`
	Changes string `json:"changes"`
	Seat    string `json:"seat"`
}

// Hold is seats kept at a price.
type Hold struct {
	ExpiresAt time.Time
}

// Booking is a request for tickets.
type Booking struct {
	// Reference is empty until the tickets are issued.
	Reference string
}

// The codes with which a supplier or a rail says no. Others are reported as unlisted.
const (
	SoldOut         = "sold_out"
	OfferExpired    = "quote_expired"
	HoldExpired     = "hold_expired"
	PaymentDeclined = "payment_declined"
	BookingFailed   = "booking_failed"
)
