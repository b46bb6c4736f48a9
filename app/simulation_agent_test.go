package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"testing/synctest"
	"time"

	"purser/app/api/mcp"
	"purser/app/base/fault"
	"purser/app/core/operation"
	"purser/app/drive"
	"purser/app/flow/browserpay"
	"purser/app/flow/checkout"
	"purser/app/provider/sandbox"
	"purser/app/provider/sandbox/issuer"
)

// toolCall is kept, so that it can be sent again at any later time.
type toolCall struct {
	tool string
	args drive.Args
}

// toolAnswer has the fields that the simulation reads from any tool's result.
type toolAnswer struct {
	mcp.Issuance
	Offers  []mcp.Offer
	OrderID string
	Funds   mcp.Funds
}

func (s *simulation) agentStep(a *agentModel) {
	s.choose(
		choice{6, func() { s.prepare(a) }},
		choice{5, func() { s.orderFlight(a) }},
		choice{5, func() { s.getCard(a) }},
		choice{9, func() { s.useCard(a) }},
		choice{5, func() { s.startCheckout(a) }},
		choice{3, func() { s.startRefund(a) }},
		choice{1, func() { s.askInAdvance(a) }},
		choice{14, func() { s.followUp(a) }},
		choice{8, func() {
			if len(a.calls) > 0 {
				again := pick(s, a.calls)
				s.call(a, again.tool, again.args)
			}
		}},
		choice{1, func() { s.pry(a) }},
	)
}

// call plays the sweeper for as long as the tool waits on it.
func (s *simulation) call(a *agentModel, tool string, args drive.Args) (answer toolAnswer, ok bool) {
	revoked, barred := a.revoked, false
	var err error
	var done atomic.Bool
	go func() {
		answer, err = drive.Call[toolAnswer](context.Background(), a.client, tool, args)
		barred = a.revoked || a.wallet.frozen
		done.Store(true)
	}()
	if synctest.Wait(); !done.Load() {
		s.sweepUntil(done.Load)
	}
	for !done.Load() {
		time.Sleep(providerWait)
		synctest.Wait()
	}
	s.note("%s: %s %v: %s%s %s %v %v", a.id, tool, args, answer.OperationID, answer.OrderID, answer.Status, answer.Messages, err)
	s.readLedger()
	refusal, refused := errors.AsType[*drive.Refusal](err)
	switch status, failed := errors.AsType[*drive.StatusError](err); {
	case revoked != (failed && status.Status == http.StatusUnauthorized):
		s.fail("%s is revoked: %t, and got %v", a.id, revoked, err)
	case refused && (refusal.Code == string(fault.Internal) || refusal.Code == string(fault.Invalid)), err != nil && !refused && !revoked:
		s.fail("%s failed: %v\n%s", tool, err, &s.log)
	case barred && answer.Credential != nil:
		s.fail("the card of %s was shown after its authority had gone", answer.OperationID)
	case err == nil:
		s.remember(a, toolCall{tool, args}, answer)
	}
	return answer, err == nil
}

func (s *simulation) remember(a *agentModel, call toolCall, answer toolAnswer) {
	if !slices.Contains([]string{"get_operation", "get_travel_order", "search_flights"}, call.tool) {
		a.calls = append(a.calls, call)
	}
	if id := cmp.Or(answer.OperationID, answer.OrderID); id != "" {
		s.checkAnswer(id, answer)
		if !slices.Contains(a.operations, id) {
			a.operations = append(a.operations, id)
		}
	}
	if answer.Credential != nil {
		a.cards = append(a.cards, answer.Credential.Plain)
	}
}

// follow takes an Operation's next action, for as long as that is the agent's and it feels like it.
func (s *simulation) follow(a *agentModel, op toolAnswer, ok bool) {
	for ok && op.NextAction != nil && s.IntN(8) > 0 {
		ids := drive.ThreeIDs(op.Envelope)
		switch next := op.NextAction.Type; {
		case op.Kind == operation.Checkout && s.IntN(15) == 0:
			op, ok = s.call(a, "cancel_checkout", ids)
		case op.Kind == operation.Checkout && (next == operation.ProvideInput || s.IntN(15) == 0):
			ids["items"], ids["buyer"], ids["shippingOptionId"] = s.basket(), checkout.Buyer{Email: "buyer@example.com"}, "standard"
			ids["shippingAddress"] = checkout.Address{StreetAddress: "1 Main St", Locality: "Springfield", Country: "US"}
			op, ok = s.call(a, "update_checkout", ids)
		case next == operation.Confirm:
			op, ok = s.call(a, cmp.Or(map[operation.Kind]string{operation.Checkout: "complete_checkout", operation.Refund: "execute_refund"}[op.Kind], "execute_payment"), ids)
		default:
			return
		}
	}
}

func (s *simulation) begin(a *agentModel, tool string, args drive.Args) {
	op, ok := s.call(a, tool, args)
	s.follow(a, op, ok)
}

func (s *simulation) followUp(a *agentModel) {
	if len(a.operations) == 0 {
		return
	}
	op, ok := s.call(a, "get_operation", drive.Args{"operationId": pick(s, a.operations)})
	if op.Kind == operation.TravelOrder {
		s.call(a, "get_travel_order", drive.Args{"orderId": op.OperationID})
	}
	s.follow(a, op, ok)
}

func (s *simulation) prepare(a *agentModel) {
	args := drive.Args{"amount": s.amount(a.wallet, 300), "currency": a.wallet.currency}
	if s.IntN(4) == 0 {
		args["recipientId"] = "sandbox-tip-jar"
		s.begin(a, "prepare_tip", args)
		return
	}
	args["merchantId"] = "sandbox-shop"
	s.begin(a, "prepare_payment", args)
}

func (s *simulation) orderFlight(a *agentModel) {
	scenarios := []string{"", "", "", "", "price_rise", "price_drop", "sold_out", "terms_changed", "payment_declined", "payment_unknown", "booking_fails", "ticketing_timeout"}
	found, ok := s.call(a, "search_flights", drive.Args{
		"origin": "SFO", "destination": "LAX", "date": s.clock().AddDate(0, 2, 0).Format(time.DateOnly), "sandboxScenario": scenarios[s.IntN(len(scenarios))],
	})
	if ok {
		s.call(a, "create_travel_order", drive.Args{"quoteId": pick(s, found.Offers).QuoteID, "autoPay": s.IntN(5) > 0})
	}
}

func (s *simulation) basket() []checkout.Item {
	products := []string{"mug", "mug", "ebook", "headphones", "cactus", "record", "bottle", "pen", "hourglass"}
	return []checkout.Item{{ID: products[s.IntN(len(products))], Quantity: 1 + s.IntN(2)}}
}

func (s *simulation) startCheckout(a *agentModel) {
	s.begin(a, "create_checkout", drive.Args{"merchant": "sandbox-shop", "items": s.basket()})
}

func (s *simulation) startRefund(a *agentModel) {
	if len(a.operations) > 0 {
		s.begin(a, "start_refund", drive.Args{"orderId": pick(s, a.operations), "amount": pick(s, []any{nil, s.amount(a.wallet, 20)})})
	}
}

func (s *simulation) askInAdvance(a *agentModel) {
	s.call(a, "create_purchase_instruction", drive.Args{
		"title": "Later", "totalLimit": s.amount(a.wallet, 900), "currency": a.wallet.currency,
		"merchants": pick(s, []string{"sandbox-shop", "sandbox-air"}), "standing": a.terms != nil && s.IntN(3) == 0,
	})
}

// getCard has few amounts to choose from, so that the same facts recur.
func (s *simulation) getCard(a *agentModel) {
	s.call(a, "get_credential", drive.Args{
		"merchantUrl": s.site.URL("/shop/cart"), "amount": sandbox.Price(pick(s, []int64{20_00, 150_00, 400_00}), a.wallet.currency).Minor, "currency": a.wallet.currency,
	})
}

// useCard pays, is refunded and reports, in any order and with no regard for the truth.
func (s *simulation) useCard(a *agentModel) {
	if len(a.cards) == 0 {
		return
	}
	card := a.cards[len(a.cards)-1-s.IntN(min(2, len(a.cards)))]
	if s.IntN(2) == 0 {
		outcome := pick(s, []string{"SUCCEEDED", "SUCCEEDED", "FAILED", "NOT_SUBMITTED", "UNKNOWN"})
		bought := s.purchase(card.ClientReferenceID)
		bought.agentSaidPaid = bought.agentSaidPaid || outcome == "SUCCEEDED"
		s.call(a, "confirm_result", drive.Args{"orderId": card.OrderID, "paymentExecutionDetailId": card.PaymentDetailID, "operationId": card.ClientReferenceID, "outcome": outcome})
		return
	}
	amount := s.payments[card.OrderID].amount * pick(s, []int64{8, 10, 10, 11}) / 10
	month, _ := strconv.Atoi(card.Card.ExpiryMonth)
	year, _ := strconv.Atoi(card.Card.ExpiryYear)
	cardID, err := s.till().Charge(context.Background(), issuer.Charge{
		Key: fmt.Sprint(len(s.trace)), Merchant: "sandbox-shop", Amount: a.wallet.currency.Of(amount),
		Card: browserpay.Card{Number: card.Card.Number, SecurityCode: card.Card.SecurityCode, ExpiryMonth: month, ExpiryYear: year},
	})
	s.note("the card of %s is charged %d: %v", card.ClientReferenceID, amount, err)
	if err == nil && s.IntN(4) == 0 {
		s.late = append(s.late, func() { s.must(s.till().Refund(context.Background(), "back", cardID, amount/2)) })
	}
	s.checkPurchase(card.ClientReferenceID)
}

func (s *simulation) till() *issuer.Issuer { return s.real.Issuer.(*issuer.Issuer) }

// pry asks for another wallet's Operation.
func (s *simulation) pry(a *agentModel) {
	if other := pick(s, s.agents); other.wallet != a.wallet && len(other.operations) > 0 {
		if op, ok := s.call(a, "get_operation", drive.Args{"operationId": pick(s, other.operations)}); ok {
			s.fail("%s read %s, which is another wallet's", a.id, op.OperationID)
		}
	}
}
