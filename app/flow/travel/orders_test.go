package travel_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"testing"
	"time"

	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/drive"
)

func TestAQuoteIsOrderedOnce(t *testing.T) {
	t.Parallel()
	tr := setOff(t, paysAlone)
	offers := tr.search("")
	orders := make([]mcp.TravelOrder, 20)
	AtOnce(len(orders), func(i int) {
		orders[i] = Call[mcp.TravelOrder](tr.agent, "create_travel_order", drive.Args{"quoteId": offers[0].QuoteID})
	})
	for _, order := range orders {
		Equal(t, "the order", order.OrderID, orders[0].OrderID)
	}
	order := tr.reaches(orders[0], confirmed)
	tr.Skip(6 * time.Minute)
	Equal(t, "once the quote has expired", Call[mcp.TravelOrder](tr.agent, "create_travel_order", drive.Args{"quoteId": offers[0].QuoteID}), order)
	tr.agent.Refused("quote_expired", "create_travel_order", drive.Args{"quoteId": offers[1].QuoteID})
	tr.agent.Refused("not_found", "create_travel_order", drive.Args{"quoteId": "quote_made_up"})
	tr.hasSpent(offers[0].Amount, 0, offers[0].Amount)
	Equal(t, "the airline's books", tr.books(), books{holds: 1, charges: 1, bookings: 1})
}

func TestConcurrentOrdersStayWithinTheBudget(t *testing.T) {
	t.Parallel()
	tr := setOff(t, paysAlone, "LIMITS_OPEN_ORDERS=50")
	orders := make([]mcp.TravelOrder, 20)
	AtOnce(len(orders), func(i int) { orders[i] = tr.order("", true) })
	var spent int64
	for _, order := range orders {
		if order.ApprovalURL == "" {
			spent += tr.reaches(order, confirmed).Amount
		}
	}
	Equal(t, "spent", spent, budget-budget%orders[0].Amount)
	tr.hasSpent(spent, 0, spent)
}

func TestACredentialThatCannotPayHoldsNothing(t *testing.T) {
	t.Parallel()
	tr := setOff(t, paysAlone)
	for _, tr.agent = range []*Agent{tr.owner.Using(tr.owner.PersonalToken("script")), tr.owner.Connect(nil, "travel:search", "travel:order")} {
		for _, autoPay := range []bool{true, false} {
			Equal(t, "the order", sum(tr.order("", autoPay)), pending)
		}
	}
	Equal(t, "the airline's books", tr.books(), books{})
}

func TestWaitingEndsAtAChangeOrAFinalStatus(t *testing.T) {
	t.Parallel()
	tr := setOff(t, mustAsk)
	order := tr.order("", true)
	wait := func(last string, seconds int) mcp.AwaitedOrder {
		return Call[mcp.AwaitedOrder](tr.agent, "wait_travel_order", drive.Args{"orderId": order.OrderID, "lastStatus": last, "maxWaitSeconds": seconds})
	}
	Equal(t, "changed from a stale status", wait("HOLDING", 60).Changed, true)
	idle := wait("PENDING_APPROVAL", 1)
	Equal(t, "changed and final", [2]bool{idle.Changed, idle.Final}, [2]bool{})
	Contains(t, idle.Next, "Nothing changed", "not a result")

	var woken mcp.AwaitedOrder
	AtOnce(2, func(i int) {
		if i == 0 {
			woken = wait("PENDING_APPROVAL", 60)
		} else {
			tr.owner.Click(order.ApprovalURL, "Reject")
		}
	})
	Equal(t, "changed and final", [2]bool{woken.Changed, woken.Final}, [2]bool{true, true})
	Equal(t, "changed once final", wait("REJECTED", 60).Changed, false)
}

func TestAnOrderIsReadAndSubscribedToOnlyFromItsWallet(t *testing.T) {
	t.Parallel()
	tr := setOff(t, mustAsk)
	order, quote := tr.order("", true), tr.search("")[0].QuoteID
	uri := drive.Args{"uri": "travel-order://orders/" + order.OrderID}
	var read struct{ Contents []struct{ Text string } }
	Must(t, tr.owner.Connect(nil, "wallet:read").Request(t.Context(), "resources/read", uri, &read))
	var viewed mcp.TravelOrder
	Must(t, json.Unmarshal([]byte(read.Contents[0].Text), &viewed))
	Equal(t, "the resource", viewed, tr.read(order))
	Must(t, tr.agent.Request(t.Context(), "resources/subscribe", uri, &struct{}{}))

	other, searcher := tr.Invite(tr.owner, "Other", "USD").Connect(nil), tr.owner.Connect(nil, "travel:search")
	missing := other.Refused("not_found", "get_travel_order", drive.Args{"orderId": "op_made_up"})
	Equal(t, "another wallet's order", other.Refused("not_found", "get_travel_order", drive.Args{"orderId": order.OrderID}), missing)
	other.Refused("not_found", "wait_travel_order", drive.Args{"orderId": order.OrderID})
	other.Refused("not_found", "create_travel_order", drive.Args{"quoteId": quote})
	tr.agent.Refused("not_found", "get_travel_order", drive.Args{"orderId": tr.agent.Prepare(1_00).OperationID})
	for _, method := range []string{"resources/read", "resources/subscribe"} {
		Equal[error](t, method, other.Request(t.Context(), method, uri, &read), missing)
		Contains(t, Status(t, searcher.Request(t.Context(), method, uri, &read)).Challenge, "insufficient_scope", "wallet:read")
	}
}

func TestSearchesAreInTheWalletsCurrencyAndNameBadInput(t *testing.T) {
	t.Parallel()
	s := Start(t)
	agent := s.SetUp("JPY").Connect(AutoPay("10000", "", ""))
	Equal(t, "the best match", Call[mcp.Airports](agent, "search_airports", drive.Args{"query": " singapore "}).Airports[0].Code, "SIN")
	day := func(days int) string { return s.Now().AddDate(0, 0, days).Format(time.DateOnly) }
	query := drive.Args{"origin": " lhr", "destination": "sin", "date": day(30), "returnDate": day(37), "adults": 2, "cabin": "business"}
	offer := Call[mcp.Offers](agent, "search_flights", query).Offers[0]
	Equal(t, "currency, cabin and party", fmt.Sprint(offer.Currency, " ", offer.Cabin, " ", len(offer.Travellers)), "JPY business 2")
	Equal(t, "the last flight", offer.Segments[len(offer.Segments)-1].Destination, "LHR")
	for field, wrong := range map[string]any{"origin": "ZZZ", "date": day(-3), "returnDate": day(20), "adults": 10, "cabin": "deck", "sandboxScenario": "storm"} {
		args := maps.Clone(query)
		args[field] = wrong
		Contains(t, agent.Refused("invalid_argument", "search_flights", args).Message, field)
	}
}
