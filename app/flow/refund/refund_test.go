package refund_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"purser/app"
	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/base/answer"
	"purser/app/base/money"
	"purser/app/core/operation"
	"purser/app/core/spend"
	"purser/app/drive"
	"purser/app/flow/refund"
)

const (
	opening  = 10_000_00
	budget   = 1_000_00
	refunded = "SUCCEEDED refund_succeeded"
)

func connect(s *Server) (*Owner, *Agent) {
	owner := s.SetUp("USD")
	return owner, owner.Connect(AutoPay("1000", "", ""))
}

// purchases each buy something, and return the id that an agent would refund it by.
var purchases = map[string]func(*Server, *Agent) string{
	"a payment": func(_ *Server, agent *Agent) string { return agent.Pay(20_00).Resources.PaymentOrderID },
	"a tip": func(_ *Server, agent *Agent) string {
		prepared := agent.Op("prepare_tip", drive.Args{"recipientId": "sandbox-tip-jar", "amount": 20_00, "currency": "USD"})
		return agent.Op("execute_payment", drive.ThreeIDs(prepared)).Resources.PaymentOrderID
	},
	"a checkout": func(_ *Server, agent *Agent) string {
		prepared := agent.Op("create_checkout", drive.Args{
			"merchant": "sandbox-shop", "items": []drive.Args{{"id": "ebook", "quantity": 2}}, "buyer": drive.Args{"email": "buyer@example.com"},
		})
		return agent.Op("complete_checkout", drive.ThreeIDs(prepared)).Resources.UCPOrderID
	},
	"a flight": func(s *Server, agent *Agent) string {
		found := Call[mcp.Offers](agent, "search_flights", drive.Args{"origin": "SFO", "destination": "JFK", "date": s.Now().AddDate(0, 1, 0).Format(time.DateOnly)})
		order := Call[mcp.TravelOrder](agent, "create_travel_order", drive.Args{"quoteId": found.Offers[0].QuoteID})
		for !order.Final {
			order = Call[mcp.TravelOrder](agent, "wait_travel_order", drive.Args{"orderId": order.OrderID, "lastStatus": order.Status})
		}
		return order.OrderID
	},
}

func TestConcurrentRefundsNeverPassThePaymentOrRestoreALimit(t *testing.T) {
	t.Parallel()
	for name, buy := range purchases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := Start(t)
			_, agent := connect(s)
			orderID := buy(s, agent)
			paid := opening - agent.Balance().Available
			part := paid * 3 / 10
			prepared := make([]mcp.Envelope, 10)
			for i := range prepared {
				prepared[i] = agent.Op("start_refund", drive.Args{"orderId": orderID, "amount": part})
			}
			agent.HasMoney(opening-paid, 0)
			// Each is sent twice, as after a timeout.
			failures := make([]error, 2*len(prepared))
			AtOnce(len(failures), func(i int) { failures[i] = agent.Try("execute_refund", drive.ThreeIDs(prepared[i/2])) })
			succeeded := 0
			for i, op := range prepared {
				if failure := failures[2*i]; failure != nil {
					Contains(t, failure.Error(), "refund_exceeds_payment")
					continue
				}
				Eventually(t, "it is refunded", func() bool { return State(agent.Read(op)) == refunded })
				succeeded++
			}
			Equal(t, "refunds", succeeded, 3)
			agent.HasMoney(opening-paid+3*part, 0)

			rest := agent.Op("start_refund", drive.Args{"orderId": orderID})
			Equal(t, "the rest", State(agent.Next(agent.Op("execute_refund", drive.ThreeIDs(rest)))), refunded)
			read := Call[mcp.Refund](agent, "get_refund", drive.Args{"refundId": rest.Resources.RefundID})
			Equal(t, "the rest's amount", read.Amount, paid-3*part)
			Contains(t, agent.Refused("refund_exceeds_payment", "start_refund", drive.Args{"orderId": orderID}).Message, "all of it has been refunded")
			agent.HasMoney(opening, 0)
			Equal(t, "the budget left", agent.Connection().Mandate.TotalRemaining, budget-paid)
		})
	}
}

// bent starts a server whose refund providers' answers pass through bend.
func bent(t *testing.T, bend func(send func() error) error) *Server {
	s := Start(t)
	s.Options.Intercept = func(p *app.Providers) {
		providerFor := p.RefunderFor
		p.RefunderFor = func(kind operation.Kind, merchant string) refund.Provider {
			return func(ctx context.Context, key string, purchase refund.Purchase, amount money.Money) error {
				return bend(func() error { return providerFor(kind, merchant)(ctx, key, purchase, amount) })
			}
		}
	}
	s.Restart()
	return s
}

func TestMoneyReturnsOnlyOnTheProvidersWord(t *testing.T) {
	t.Parallel()
	var speaks atomic.Bool
	s := bent(t, func(send func() error) error {
		if err := send(); speaks.Load() {
			return err
		}
		return errors.New("no answer came")
	})
	owner, agent := connect(s)
	orderID := purchases["a flight"](s, agent)
	paid := opening - agent.Balance().Available
	op := agent.Op("execute_refund", drive.ThreeIDs(agent.Op("start_refund", drive.Args{"orderId": orderID, "amount": 5_00})))
	Equal(t, "the state", State(op), "WAIT_OPERATION refund_requested")
	s.Restart()
	s.Skip(3 * time.Minute)
	Equal(t, "the state", State(agent.Next(op)), "CONTACT_SUPPORT refund_unknown")
	owner.Do("/app/review", "Mark as reviewed", nil)
	agent.HasMoney(opening-paid, 0)
	funds := func() spend.Funds {
		return Call[mcp.TravelOrder](agent, "get_travel_order", drive.Args{"orderId": orderID}).Funds.Status
	}
	Equal(t, "the funds", funds(), spend.RefundPending)

	speaks.Store(true)
	Eventually(t, "the provider is heard", func() bool {
		s.Skip(10 * time.Second)
		return State(agent.Read(op)) == refunded
	})
	agent.HasMoney(opening-paid+5_00, 0)
	Equal(t, "the funds", funds(), spend.PartiallyRefunded)
	Equal(t, "the airline's refunds", Query[int](s, `SELECT count(*) FROM sandbox_charges, json_each(record, '$.refunds')`), 1)
}

func TestADeclinedRefundCanBeAskedForAgain(t *testing.T) {
	t.Parallel()
	_, agent := connect(bent(t, func(func() error) error { return &answer.No{Code: "too_late"} }))
	order := drive.Args{"orderId": agent.Pay(20_00).Resources.PaymentOrderID}
	for range 2 {
		op := agent.Op("start_refund", order)
		Contains(t, op.NextAction.Params.Summary, "Refund $20.00")
		Equal(t, "the state", State(agent.Next(agent.Op("execute_refund", drive.ThreeIDs(op)))), "FAILED refund_declined")
	}
	agent.HasMoney(opening-20_00, 0)
}

func TestTheShopsOwnRefundIsCreditedBesideTheWallets(t *testing.T) {
	t.Parallel()
	s := Start(t)
	owner, agent := connect(s)
	orderID := purchases["a checkout"](s, agent)
	Equal(t, "the wallet's", State(agent.Next(agent.Op("execute_refund", drive.ThreeIDs(agent.Op("start_refund", drive.Args{"orderId": orderID, "amount": 1_00}))))), refunded)
	Must(t, owner.Try("/shop/orders/"+orderID, "Refund", drive.Fields{"amount": "4.50"}).Err())
	Eventually(t, "the shop's is credited", func() bool { return agent.Balance().Available != opening-19_44+1_00 })
	agent.HasMoney(opening-19_44+5_50, 0)
}

func TestWhatCannotBeRefundedSaysWhy(t *testing.T) {
	t.Parallel()
	s := Start(t)
	owner, agent := connect(s)
	paid := agent.Pay(20_00)
	order := drive.Args{"orderId": paid.Resources.PaymentOrderID}
	agent.Refused("nothing_to_refund", "start_refund", drive.Args{"orderId": agent.Prepare(1_00).OperationID})
	Contains(t, agent.Refused("refund_exceeds_payment", "start_refund", drive.Args{"orderId": paid.OperationID, "amount": 20_01}).Message, "$20.00")
	agent.Refused("invalid_argument", "start_refund", drive.Args{"orderId": paid.OperationID, "amount": 0})
	agent.Refused("not_found", "prepare_tip", drive.Args{"recipientId": "sandbox-shop", "amount": 1, "currency": "USD"})

	card := agent.Op("get_credential", drive.Args{"merchantUrl": s.URL + "/shop", "amount": 5_00, "currency": "USD"})
	Must(t, agent.Try("confirm_result", drive.Args{
		"operationId": card.OperationID, "orderId": card.Resources.PaymentOrderID, "paymentExecutionDetailId": card.Resources.PaymentDetailID, "outcome": "SUCCEEDED",
	}))
	agent.Refused("refund_by_merchant_only", "start_refund", drive.Args{"orderId": card.Resources.PaymentOrderID})

	prepared, other := agent.Op("start_refund", order), s.Invite(owner, "Other", "USD").Connect(nil)
	other.Refused("not_found", "start_refund", order)
	other.Refused("not_found", "get_refund", drive.Args{"refundId": prepared.Resources.RefundID})
	agent.Refused("action_not_claimable", "execute_payment", drive.ThreeIDs(prepared))
	s.Skip(16 * time.Minute)
	Equal(t, "left unconfirmed", State(agent.Next(prepared)), "FAILED action_expired")
	agent.HasMoney(opening-25_00, 0)
}
