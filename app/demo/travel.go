package demo

import (
	"time"

	"purser/app/api/mcp"
	"purser/app/drive"
	"purser/app/flow/travel"
)

func (s *stage) travel() {
	s.title("For a flight, the owner approves a cap, and the price is fetched again")
	s.say("Agent", "calls search_flights for London to Lisbon, in a sandbox where the fare is about to rise.")
	offers := call[mcp.Offers](s, "search_flights", drive.Args{
		"origin": "LHR", "destination": "LIS", "date": time.Now().AddDate(0, 1, 0).Format(time.DateOnly), "sandboxScenario": "price_rise",
	}).Offers
	if s.expect(len(offers) > 0, "some flights"); s.err != nil {
		return
	}
	cheapest := offers[0]
	s.say("Wallet", "%d offers. The cheapest is %s: %s.", len(offers), cheapest.AmountFormatted, cheapest.Lines()[0])

	s.say("Agent", "calls create_travel_order.")
	order := call[mcp.TravelOrder](s, "create_travel_order", drive.Args{"quoteId": cheapest.QuoteID})
	s.expect(order.Status == travel.PendingApproval, "the order to need an approval")
	s.say("Wallet", "%s. No seat is held. %s", order.Status, order.Funds.Message)
	s.say("Owner", "opens %s and approves up to $150.", order.ApprovalURL)
	s.press(order.ApprovalURL, "Approve", drive.Fields{"cap": "150"})

	s.say("Agent", "calls wait_travel_order until final is true.")
	for s.err == nil && !order.Final {
		waited := call[mcp.AwaitedOrder](s, "wait_travel_order", drive.Args{"orderId": order.OrderID, "lastStatus": order.Status})
		s.expect(waited.Changed, "the order to move on")
		order = waited.TravelOrder
		s.say("Wallet", "%s. %s", order.Status, order.Funds.Message)
	}
	if s.expect(order.Status == travel.Confirmed, "the flight to be booked"); s.err == nil {
		s.say("Wallet", "The booking reference is %s. %s", order.BookingReference, order.ApprovalPricing.Formatted)
	}
}
