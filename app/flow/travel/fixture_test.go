package travel_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"purser/app"
	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/base/money"
	"purser/app/drive"
	"purser/app/flow/travel"
)

const (
	opening = 10_000_00
	budget  = 2_000_00
	// pastReview is longer than limits.review_after, and shorter than any hold.
	pastReview = 3 * time.Minute
)

// trip is a wallet, an agent with auto-pay, and an airline whose calls the test can get between.
type trip struct {
	*Server
	owner   *Owner
	agent   *Agent
	airline *airline
}

// setOff takes the agent's per-payment limit: paysAlone or mustAsk.
func setOff(t *testing.T, perPayment string, settings ...string) *trip {
	t.Helper()
	tr := &trip{Server: Start(t, append(settings, "OAUTH_ACCESS_TOKEN_TTL=10d")...), airline: &airline{}}
	tr.Options.Intercept = func(p *app.Providers) {
		tr.airline.Supplier, tr.airline.Rail = p.Supplier, p.Rail
		p.Supplier, p.Rail = tr.airline, tr.airline
	}
	tr.Restart()
	tr.owner = tr.SetUp("USD")
	tr.agent = tr.owner.Connect(AutoPay("2000", perPayment, ""))
	return tr
}

const (
	paysAlone = "2000"
	mustAsk   = "1"
)

func (tr *trip) search(scenario string) []mcp.Offer {
	tr.T.Helper()
	args := drive.Args{"origin": "SFO", "destination": "JFK", "date": tr.Now().AddDate(0, 1, 0).Format(time.DateOnly)}
	if scenario != "" {
		args["sandboxScenario"] = scenario
	}
	return Call[mcp.Offers](tr.agent, "search_flights", args).Offers
}

func (tr *trip) order(scenario string, autoPay bool) mcp.TravelOrder {
	tr.T.Helper()
	return Call[mcp.TravelOrder](tr.agent, "create_travel_order", drive.Args{"quoteId": tr.search(scenario)[0].QuoteID, "autoPay": autoPay})
}

func (tr *trip) read(order mcp.TravelOrder) mcp.TravelOrder {
	tr.T.Helper()
	return Call[mcp.TravelOrder](tr.agent, "get_travel_order", drive.Args{"orderId": order.OrderID})
}

// sum is an order's status, funds and failure on one line.
func sum(order mcp.TravelOrder) string {
	text := fmt.Sprintf("%s %s %s", order.Status, order.Funds.Status, order.Funds.Charged.RawMessage)
	if order.FailureCode != "" {
		text += " " + order.FailureCode
	}
	return text
}

// reaches waits until the order sums up as want.
func (tr *trip) reaches(order mcp.TravelOrder, want string) mcp.TravelOrder {
	tr.T.Helper()
	defer func() {
		if tr.T.Failed() {
			tr.T.Log("the order is", sum(order))
		}
	}()
	Eventually(tr.T, "the order is "+want, func() bool {
		order = tr.read(order)
		return sum(order) == want
	})
	Equal(tr.T, "final", order.Final, order.Status.Final())
	return order
}

// hasSpent checks the balance and the mandate's room.
func (tr *trip) hasSpent(charged, reserved, ofBudget int64) {
	tr.T.Helper()
	tr.agent.HasMoney(opening-charged-reserved, reserved)
	Equal(tr.T, "the budget left", tr.agent.Connection().Mandate.TotalRemaining, budget-ofBudget)
}

// books is what the airline's own tables hold.
type books struct{ holds, released, charges, refunds, bookings int }

func (tr *trip) books() books {
	return books{
		holds:    Query[int](tr.Server, `SELECT count(*) FROM sandbox_holds`),
		released: Query[int](tr.Server, `SELECT count(*) FROM sandbox_holds WHERE record ->> 'released'`),
		charges:  Query[int](tr.Server, `SELECT count(*) FROM sandbox_charges WHERE record ->> 'refusal' IS NULL`),
		refunds:  Query[int](tr.Server, `SELECT count(*) FROM sandbox_charges, json_each(record, '$.refunds')`),
		bookings: Query[int](tr.Server, `SELECT count(*) FROM sandbox_holds WHERE record ->> 'reference' IS NOT NULL`),
	}
}

func (tr *trip) booksReach(want books) {
	tr.T.Helper()
	Eventually(tr.T, fmt.Sprintf("the airline has %+v", want), func() bool { return tr.books() == want })
}

// airline runs a test's hook before or after a call, at points such as "before Charge".
type airline struct {
	travel.Supplier
	travel.Rail
	hooks sync.Map
}

// A hook's error takes the place of the call's answer.
type hook func(context.Context) error

var errLost = errors.New("no answer came")

func (a *airline) fail(point string, err error) {
	a.hooks.Store(point, hook(func(context.Context) error { return err }))
}

func (a *airline) mend(point string) { a.hooks.Delete(point) }

// gate stops the first call that reaches a point, until it is opened or the server stops.
type gate struct{ reached, opened chan struct{} }

func (a *airline) gate(point string) gate {
	g := gate{make(chan struct{}), make(chan struct{})}
	a.hooks.Store(point, hook(func(ctx context.Context) error {
		a.mend(point)
		close(g.reached)
		select {
		case <-g.opened:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}))
	return g
}

func (g gate) wasReached() bool {
	select {
	case <-g.reached:
		return true
	default:
		return false
	}
}

func (g gate) await(t testing.TB) {
	t.Helper()
	Eventually(t, "the call is made", g.wasReached)
}

func (g gate) open() { close(g.opened) }

func (a *airline) at(ctx context.Context, point string) error {
	if run, ok := a.hooks.Load(point); ok {
		return run.(hook)(ctx)
	}
	return nil
}

func around[T any](ctx context.Context, a *airline, name string, call func() (T, error)) (none T, err error) {
	if err := a.at(ctx, "before "+name); err != nil {
		return none, err
	}
	result, answer := call()
	if err := a.at(ctx, "after "+name); err != nil {
		return none, err
	}
	return result, answer
}

func (a *airline) do(ctx context.Context, name string, call func() error) error {
	_, err := around(ctx, a, name, func() (struct{}, error) { return struct{}{}, call() })
	return err
}

func (a *airline) Requote(ctx context.Context, offerID string) (travel.Offer, error) {
	return around(ctx, a, "Requote", func() (travel.Offer, error) { return a.Supplier.Requote(ctx, offerID) })
}

func (a *airline) Hold(ctx context.Context, key, offerID string) (travel.Hold, error) {
	return around(ctx, a, "Hold", func() (travel.Hold, error) { return a.Supplier.Hold(ctx, key, offerID) })
}

func (a *airline) Book(ctx context.Context, key string) (travel.Booking, error) {
	return around(ctx, a, "Book", func() (travel.Booking, error) { return a.Supplier.Book(ctx, key) })
}

func (a *airline) FindCharge(ctx context.Context, key string) (bool, error) {
	return around(ctx, a, "FindCharge", func() (bool, error) { return a.Rail.FindCharge(ctx, key) })
}

func (a *airline) Release(ctx context.Context, key string) error {
	return a.do(ctx, "Release", func() error { return a.Supplier.Release(ctx, key) })
}

func (a *airline) Charge(ctx context.Context, key, holdKey string, amount money.Money) error {
	return a.do(ctx, "Charge", func() error { return a.Rail.Charge(ctx, key, holdKey, amount) })
}

func (a *airline) Refund(ctx context.Context, key, chargeKey string, amount money.Money) error {
	return a.do(ctx, "Refund", func() error { return a.Rail.Refund(ctx, key, chargeKey, amount) })
}
