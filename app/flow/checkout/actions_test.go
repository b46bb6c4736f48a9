package checkout_test

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/core/operation"
	"purser/app/drive"
	"purser/app/flow/checkout"
)

func TestRealFlowsProduceEveryActionWithItsParams(t *testing.T) {
	t.Parallel()
	s, m := visit(t)
	var produced []mcp.Envelope
	keep := func(op mcp.Envelope) mcp.Envelope {
		produced = append(produced, op)
		return op
	}
	m.edit(func(s *stall) { s.Status, s.ContinueURL = checkout.Incomplete, "" })
	op := keep(s.open("tea"))
	m.edit(func(s *stall) { s.Status, s.on["complete"] = checkout.ReadyForComplete, always(dropped) })
	op = keep(s.approve(keep(s.update(op, drive.Args{"items": one("tea")}))))
	keep(s.reaches(op, "POLL_OPERATION completing"))
	keep(s.inReview(op))
	tip := func(amount int64) mcp.Envelope {
		prepared := s.agent.Op("prepare_tip", drive.Args{"recipientId": "sandbox-tip-jar", "amount": amount, "currency": "USD"})
		return s.agent.Op("execute_payment", drive.ThreeIDs(prepared))
	}
	keep(tip(2 * opening))
	keep(s.agent.Op("execute_refund", drive.ThreeIDs(s.agent.Op("start_refund", drive.Args{"orderId": tip(1_00).Resources.PaymentOrderID}))))

	params := map[operation.ActionType][]string{}
	for _, op := range produced {
		action := op.NextAction
		Equal(t, "has an id and a description", action.ID != "" && action.Description != "", true)
		Equal(t, "expected_revision", action.ExpectedRevision, op.Revision)
		text, err := json.Marshal(action.Params)
		Must(t, err)
		var fields map[string]json.RawMessage
		Must(t, json.Unmarshal(text, &fields))
		params[action.Type] = slices.Sorted(maps.Keys(fields))
	}
	Equal(t, "the params", params, map[operation.ActionType][]string{
		"PROVIDE_INPUT":   {"required_fields"},
		"CONFIRM":         {"confirmation_ref", "summary"},
		"REDIRECT_USER":   {"actor", "redirect_kind", "redirect_url"},
		"SETUP_REQUIRED":  {"redirect_url", "resumable", "setup_kind"},
		"POLL_OPERATION":  {"max_attempts", "poll_after_ms"},
		"WAIT_OPERATION":  {"resource_uri", "timeout_ms"},
		"CONTACT_SUPPORT": {"reason_code", "redirect_url", "support_reference"},
	})
}

func TestEachKindOfOperationAsksForExactlyItsReadScopes(t *testing.T) {
	t.Parallel()
	s := goShopping(t, shop)
	const events = " events:read events:consume"
	payment := s.agent.Pay(1_00)
	flights := Call[mcp.Offers](s.agent, "search_flights", drive.Args{"origin": "SFO", "destination": "JFK", "date": s.Now().AddDate(0, 1, 0).Format(time.DateOnly)})
	flight := Call[mcp.TravelOrder](s.agent, "create_travel_order", drive.Args{"quoteId": flights.Offers[0].QuoteID})
	stranger, kinds := s.owner.Connect(nil, "catalog:read"), map[operation.Kind]bool{}
	for scopes, ops := range map[string][]mcp.Envelope{
		"payment:execute": {
			payment, s.open("mug"),
			s.agent.Op("prepare_tip", drive.Args{"recipientId": "sandbox-tip-jar", "amount": 1, "currency": "USD"}),
			s.agent.Op("get_credential", drive.Args{"merchantUrl": s.URL + "/shop", "amount": 1_00, "currency": "USD"}),
		},
		"refund:read":               {s.agent.Op("start_refund", drive.Args{"orderId": payment.Resources.PaymentOrderID})},
		"wallet:read":               {{OperationID: flight.OrderID}},
		"wallet:read" + events:      {s.agent.Op("start_payment_method_action", drive.Args{"action": "add"})},
		"instruction:read" + events: {s.agent.Op("create_purchase_instruction", drive.Args{"title": "Tea", "totalLimit": 5_00, "currency": "USD", "merchants": []string{shop}})},
	} {
		want := strings.Fields(scopes)
		reader := s.owner.Connect(nil, want...)
		for _, op := range ops {
			kind := reader.Read(op).Kind
			kinds[kind] = true
			challenge := Status(t, stranger.Try("get_operation", drive.Args{"operationId": op.OperationID})).Challenge
			asked := strings.Fields(regexp.MustCompile(`scope="([^"]*)"`).FindStringSubmatch(challenge)[1])
			Equal(t, string(kind), slices.Sorted(slices.Values(asked)), slices.Sorted(slices.Values(want)))
		}
	}
	Equal(t, "kinds", len(kinds), len(operation.ReadScopes))
}
