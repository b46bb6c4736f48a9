package mcp

import (
	"cmp"
	"context"
	"time"

	"purser/app/api/mcp/widget"
	"purser/app/core/identity"
	"purser/app/flow/travel"
)

const (
	orderURIPrefix = "travel-order://orders/"
	offersWidget   = "flight-offers"
	orderWidget    = "order-status"
)

func (s *Server) travelTools() []Tool {
	if s.Travel == nil {
		return nil
	}
	searches, reads := Access{Scopes: identity.TravelSearch, Walletless: true}, Access{Scopes: identity.WalletRead}
	return []Tool{
		define(Tool{
			Name: "search_airports", Title: "Find airports", Access: searches,
			Description: "Find airport codes by city, name or country.",
		}, s.searchAirports),
		define(Tool{
			Name: "search_flights", Title: "Search flights", Access: searches, Widget: s.widgetURI(offersWidget),
			Description: "Search flights. Each offer's quoteId can be ordered until its expiresAt. Searching holds and pays nothing.",
		}, s.searchFlights),
		define(Tool{
			Name: "create_travel_order", Title: "Order a flight", Access: Access{Scopes: identity.TravelOrder},
			Effect: MovesMoney, Idempotent: true, Widget: s.widgetURI(orderWidget),
			Description: "Order a quote. Within your limits it is paid at once. If the result has approvalUrl or confirmUrl, give that to the user. " +
				"Then call wait_travel_order until final is true. After a timeout, send the same quoteId: it returns the same order. Never order another quote to be safe.",
		}, s.createTravelOrder),
		define(Tool{
			Name: "get_travel_order", Title: "Read a travel order", Access: reads, Widget: s.widgetURI(orderWidget),
			Description: "Read an order. While final is false it is a snapshot, not a result. On money, repeat funds.message: " +
				"funds.charged is true, false, \"refunded\", or null for not known (PROCESSING or UNKNOWN), and null never means no. Tell the user failure_reason, not failure_code.",
		}, s.getTravelOrder),
		define(Tool{
			Name: "wait_travel_order", Title: "Wait on a travel order", Access: reads,
			Description: "Wait until an order's status differs from lastStatus, and return it as get_travel_order does. Call again until final is true, then stop.",
		}, s.waitTravelOrder),
	}
}

func (s *Server) widgetURI(name string) string { return "ui://" + s.Name + "/" + name }

func (s *Server) travelResources() []Resource {
	if s.Travel == nil {
		return nil
	}
	markup := func(name, description, html string) Resource {
		return Resource{
			URI: s.widgetURI(name), Name: name, Description: description, MIMEType: "text/html;profile=mcp-app", Access: Access{Walletless: true},
			read: func(context.Context, identity.Caller, string) (string, error) { return html, nil },
		}
	}
	return []Resource{
		markup(offersWidget, "Shows flight offers in the conversation.", widget.FlightOffers),
		markup(orderWidget, "Shows a travel order, live.", widget.OrderStatus),
		{
			URI: orderURIPrefix + "{orderId}", Name: "Travel order", MIMEType: "application/json", Access: Access{Scopes: identity.WalletRead},
			Description: "A travel order as it stands, as get_travel_order returns it.",
			read: func(ctx context.Context, caller identity.Caller, orderID string) (string, error) {
				view, err := s.getTravelOrder(ctx, caller, orderInput{orderID})
				return string(encode(view)), err
			},
		},
	}
}

type airportsInput struct {
	Query string `json:"query"`
}

// Airports is the result of search_airports.
type Airports struct {
	Airports []travel.Airport `json:"airports"`
}

func (s *Server) searchAirports(ctx context.Context, _ identity.Caller, in airportsInput) (Airports, error) {
	found, err := s.Travel.Supplier.Airports(ctx, in.Query)
	return Airports{append([]travel.Airport{}, found...)}, err
}

type flightsInput struct {
	Origin      string `json:"origin" doc:"IATA code."`
	Destination string `json:"destination" doc:"IATA code."`
	Date        string `json:"date" doc:"YYYY-MM-DD."`
	ReturnDate  string `json:"returnDate,omitempty"`
	Adults      int    `json:"adults,omitempty" min:"1" max:"9"`
	Cabin       string `json:"cabin,omitempty" enum:"economy premium_economy business first"`
	Scenario    string `json:"sandboxScenario,omitempty" doc:"Only to demonstrate a fault." enum:"price_rise price_drop sold_out terms_changed payment_declined payment_unknown booking_fails ticketing_timeout"`
}

// Offers is the result of search_flights.
type Offers struct {
	Offers []Offer `json:"offers"`
}

// Offer is one quote.
type Offer struct {
	QuoteID string `json:"quoteId"`
	Figure
	ExpiresAt time.Time `json:"expiresAt"`
	travel.Itinerary
}

func (s *Server) searchFlights(ctx context.Context, caller identity.Caller, in flightsInput) (Offers, error) {
	quotes, err := s.Travel.Search(ctx, caller, travel.Query{
		Origin: in.Origin, Destination: in.Destination, Date: in.Date, ReturnDate: in.ReturnDate,
		Adults: cmp.Or(in.Adults, 1), Cabin: cmp.Or(in.Cabin, "economy"), Scenario: in.Scenario,
	})
	offers := make([]Offer, len(quotes))
	for i, quote := range quotes {
		offers[i] = Offer{quote.ID, figure(quote.Offer.Price), quote.Offer.ExpiresAt, quote.Offer.Itinerary}
	}
	return Offers{offers}, err
}

type createOrderInput struct {
	QuoteID string `json:"quoteId"`
	AutoPay *bool  `json:"autoPay,omitempty" doc:"Default true. False only holds the seats, for the owner to confirm."`
}

func (s *Server) createTravelOrder(ctx context.Context, caller identity.Caller, in createOrderInput) (TravelOrder, error) {
	order, err := s.Travel.Create(ctx, caller, in.QuoteID, in.AutoPay == nil || *in.AutoPay)
	return s.travelOrder(order), err
}

type orderInput struct {
	OrderID string `json:"orderId"`
}

func (s *Server) getTravelOrder(ctx context.Context, caller identity.Caller, in orderInput) (TravelOrder, error) {
	order, _, err := s.Travel.Await(ctx, caller, in.OrderID, "", 0)
	return s.travelOrder(order), err
}

type waitOrderInput struct {
	orderInput
	LastStatus     string `json:"lastStatus,omitempty" enum:"PENDING_APPROVAL HOLDING HELD PAYING BOOKING CONFIRMED FAILED REJECTED EXPIRED MANUAL_REVIEW"`
	MaxWaitSeconds *int   `json:"maxWaitSeconds,omitempty" max:"60" doc:"Default 60."`
}

// AwaitedOrder is the result of wait_travel_order.
type AwaitedOrder struct {
	TravelOrder
	Changed bool `json:"changed"`
}

func (s *Server) waitTravelOrder(ctx context.Context, caller identity.Caller, in waitOrderInput) (AwaitedOrder, error) {
	wait, leave, err := s.joinWaiters(*cmp.Or(in.MaxWaitSeconds, new(60)))
	if err != nil {
		return AwaitedOrder{}, err
	}
	defer leave()
	order, changed, err := s.Travel.Await(ctx, caller, in.OrderID, travel.Status(in.LastStatus), wait)
	view := AwaitedOrder{s.travelOrder(order), changed}
	if !changed && !view.Final {
		view.Next = "Nothing changed during the wait. " + view.Next
	}
	return view, err
}
