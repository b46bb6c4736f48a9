package sample

import (
	"encoding/json"
	"strings"
	"time"

	"purser/app/api/mcp"
	"purser/app/apptest"
	"purser/app/drive"
	"purser/app/flow/travel"
)

// Register registers a client that names itself, and returns its id.
func Register(s *apptest.Server, name string) string {
	s.T.Helper()
	request, err := json.Marshal(drive.Args{"client_name": name, "redirect_uris": []string{drive.Callback}})
	apptest.Must(s.T, err)
	response, err := s.Stranger().HTTP.Post(s.URL+"/oauth/register", "application/json", strings.NewReader(string(request)))
	apptest.Must(s.T, err)
	defer response.Body.Close()
	var client struct {
		ID string `json:"client_id"`
	}
	apptest.Must(s.T, json.NewDecoder(response.Body).Decode(&client))
	return client.ID
}

// Fly orders a flight, and waits until the order is final or needs the owner.
func Fly(s *apptest.Server, agent *apptest.Agent, scenario string, autoPay bool) mcp.TravelOrder {
	s.T.Helper()
	search := drive.Args{"origin": "LHR", "destination": "LIS", "date": s.Now().AddDate(0, 0, 40).Format(time.DateOnly)}
	if scenario != "" {
		search["sandboxScenario"] = scenario
	}
	quote := apptest.Call[mcp.Offers](agent, "search_flights", search).Offers[0]
	order := apptest.Call[mcp.TravelOrder](agent, "create_travel_order", drive.Args{"quoteId": quote.QuoteID, "autoPay": autoPay})
	stuckAt := map[string]travel.Status{"payment_unknown": "PAYING", "ticketing_timeout": "BOOKING"}[scenario]
	apptest.Eventually(s.T, "the order comes to rest", func() bool {
		order = apptest.Call[mcp.TravelOrder](agent, "get_travel_order", drive.Args{"orderId": order.OrderID})
		if order.Status == stuckAt {
			stuckAt = ""
			s.Skip(5 * time.Minute) // past limits.review_after
		}
		return order.Final || order.ApprovalURL != "" || order.ConfirmURL != ""
	})
	return order
}

// CheckOut buys one product from the sandbox shop over UCP, and waits until that ends or needs the owner.
func CheckOut(agent *apptest.Agent, product string) mcp.Envelope {
	checkout := settle(agent, agent.Op("create_checkout", drive.Args{
		"merchant": "sandbox-shop", "items": []drive.Args{{"id": product, "quantity": 1}},
		"buyer": drive.Args{"email": "buyer@example.com", "first_name": "Test", "last_name": "Buyer"},
		"shippingAddress": drive.Args{
			"street_address": "1 Test Street", "address_locality": "Portland", "address_region": "OR", "address_country": "US", "postal_code": "97201",
		},
	}))
	if checkout.NextAction.Type == "PROVIDE_INPUT" {
		choice := drive.ThreeIDs(checkout)
		choice["shippingOptionId"] = "standard"
		checkout = settle(agent, agent.Op("update_checkout", choice))
	}
	return settle(agent, agent.Op("complete_checkout", drive.ThreeIDs(checkout)))
}

// Refund has all or part of a payment refunded.
func Refund(agent *apptest.Agent, paid mcp.Envelope, amount int64) mcp.Envelope {
	refund := agent.Op("start_refund", drive.Args{"orderId": paid.Resources.PaymentOrderID, "amount": amount})
	return settle(agent, agent.Op("execute_refund", drive.ThreeIDs(refund)))
}

// Tip pays the sandbox tip jar.
func Tip(agent *apptest.Agent, amount int64, description string) mcp.Envelope {
	tip := agent.Op("prepare_tip", drive.Args{"recipientId": "sandbox-tip-jar", "amount": amount, "currency": "USD", "description": description})
	return agent.Op("execute_payment", drive.ThreeIDs(tip))
}

// Card asks for a single-use card.
func Card(agent *apptest.Agent, merchantURL string, amount int64, product string) mcp.Issuance {
	return apptest.Call[mcp.Issuance](agent, "get_credential", drive.Args{
		"merchantUrl": merchantURL, "amount": amount, "currency": "USD",
		"products": []drive.Args{{"productId": "1", "productName": product, "quantity": 1, "unitPrice": "1.00", "currencyCode": "USD"}},
	})
}

// PayByCard gets a card, and reports that it paid.
func PayByCard(agent *apptest.Agent, merchantURL string, amount int64, product string) mcp.Envelope {
	card := Card(agent, merchantURL, amount, product).Envelope
	apptest.Call[json.RawMessage](agent, "confirm_result", drive.Args{
		"orderId": card.Resources.PaymentOrderID, "paymentExecutionDetailId": card.Resources.PaymentDetailID,
		"operationId": card.OperationID, "outcome": "SUCCEEDED",
	})
	return card
}

func settle(agent *apptest.Agent, op mcp.Envelope) mcp.Envelope {
	for op.Status == "WAITING" {
		op = agent.Next(op)
	}
	return op
}
