package e2e

import (
	"context"
	"errors"
	"flag"
	"maps"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"purser/app/api/mcp"
	"purser/app/apptest"
	"purser/app/core/operation"
	"purser/app/drive"
)

var kills = flag.Int("kills", 5, "how often the crash test kills the server")

// payer pays in a loop, and keeps what it was told.
type payer struct {
	agent *drive.Agent
	// paid maps each Operation that was answered as paid to its payment.
	paid map[string]string
	// unanswered is the call that the last kill cut off.
	unanswered drive.Args
}

// pay goes on until a call fails. It first repeats the call that was cut off, as the rules tell an agent to.
func (p *payer) pay(ctx context.Context, paid *atomic.Int64, enough func() bool) error {
	for p.unanswered != nil || !enough() {
		if p.unanswered == nil {
			prepared, err := drive.Call[mcp.Envelope](ctx, p.agent, "prepare_payment", drive.Args{"merchantId": "sandbox-shop", "amount": 1, "currency": "USD"})
			if err != nil {
				return err
			}
			p.unanswered = drive.ThreeIDs(prepared)
		}
		op, err := drive.Call[mcp.Envelope](ctx, p.agent, "execute_payment", p.unanswered)
		if err != nil {
			return err
		}
		if op.Status != operation.Succeeded {
			return &drive.Refusal{Code: apptest.State(op)}
		}
		p.paid[op.OperationID], p.unanswered = op.Resources.PaymentOrderID, nil
		paid.Add(1)
	}
	return nil
}

func TestEveryAnsweredPaymentSurvivesAKillExactlyOnce(t *testing.T) {
	t.Parallel()
	p := serve(t, "LIMITS_OPEN_OPERATIONS=100000")
	agent := p.SetUp("USD").Connect(apptest.AutoPay("10000", "1", "10000"))
	payers := make([]payer, 16)
	for i := range payers {
		payers[i] = payer{agent: agent.Agent, paid: map[string]string{}}
	}
	var paid atomic.Int64
	random := rand.New(rand.NewPCG(1, 2))
	for range *kills {
		var killer sync.WaitGroup
		var killed atomic.Bool
		at := paid.Load() + 1 + random.Int64N(100)
		killer.Go(func() {
			for deadline := time.Now().Add(30 * time.Second); paid.Load() < at && time.Now().Before(deadline); {
				time.Sleep(100 * time.Microsecond)
			}
			killed.Store(true)
			p.kill()
		})
		apptest.AtOnce(len(payers), func(i int) {
			err := payers[i].pay(t.Context(), &paid, func() bool { return false })
			if _, refused := errors.AsType[*drive.Refusal](err); refused || !killed.Load() {
				t.Errorf("a payment failed, and not for the kill: %v", err)
			}
		})
		killer.Wait()
		p.start()
	}

	answered := map[string]string{}
	for i := range payers {
		apptest.Must(t, payers[i].pay(t.Context(), &paid, func() bool { return true }))
		maps.Copy(answered, payers[i].paid)
	}
	recorded := map[string]string{}
	for page := (mcp.Transactions{}); page.Transactions == nil || page.NextCursor != ""; {
		page = apptest.Call[mcp.Transactions](agent, "list_transactions", drive.Args{"limit": 100, "cursor": page.NextCursor})
		for _, payment := range page.Transactions {
			recorded[payment.OperationID] += payment.OrderID
		}
	}
	apptest.Equal(t, "the payments are those that were answered", maps.Equal(recorded, answered), true)
	agent.HasMoney(10_000_00-paid.Load(), 0)
	output, err := p.run("verify")
	apptest.Must(t, err)
	t.Logf("%d payments across %d kills\n%s", paid.Load(), *kills, output)
}

// The sandbox airline takes a while on the way there and on the way back, so each kill finds a call still out.
func TestAFlightSurvivesAKillAroundEachCall(t *testing.T) {
	t.Parallel()
	p := serve(t, "SANDBOX_LATENCY=200ms")
	agent := p.SetUp("USD").Connect(apptest.AutoPay("9000", "", ""))
	count := func(rows string) int { return apptest.QueryFile[int](t, p.database, `SELECT count(*) FROM `+rows) }
	// Each gains one row for each order, before or after a call.
	steps := []string{
		`payments`, `sandbox_holds`,
		`payments WHERE status <> 'reserved'`, `sandbox_charges`,
		`payments WHERE status = 'captured'`, `sandbox_holds WHERE record ->> 'reference' IS NOT NULL`,
	}
	var spent int64
	for earlier, step := range steps {
		search := drive.Args{"origin": "LHR", "destination": "LIS", "date": time.Now().AddDate(0, 1, 0).Format(time.DateOnly)}
		quote := drive.Args{"quoteId": apptest.Call[mcp.Offers](agent, "search_flights", search).Offers[0].QuoteID}
		order := apptest.Call[mcp.TravelOrder](agent, "create_travel_order", quote)
		apptest.Eventually(t, "a row in "+step, func() bool { return count(step) > earlier })
		p.kill()
		p.start()

		apptest.Eventually(t, "the order ends", func() bool {
			order = apptest.Call[mcp.TravelOrder](agent, "create_travel_order", quote)
			return order.Final
		})
		apptest.Equal(t, "killed at "+step, string(order.Status), "CONFIRMED")
		for _, rows := range steps {
			apptest.Equal(t, rows, count(rows), earlier+1)
		}
		spent += order.Amount
		agent.HasMoney(10_000_00-spent, 0)
		apptest.Equal(t, "the budget left", agent.Connection().Mandate.TotalRemaining, 9_000_00-spent)
	}
	_, err := p.run("verify")
	apptest.Must(t, err)
}
