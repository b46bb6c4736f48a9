package travel_test

import (
	"strings"
	"testing"
	"time"

	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/drive"
)

func TestAHeldOrderIsPaidOnlyOnceTheOwnerConfirms(t *testing.T) {
	t.Parallel()
	tr := setOff(t, paysAlone)
	order := tr.reaches(tr.order("", false), held)
	Contains(t, order.Next, "not paid for or booked", "confirmUrl")
	Equal(t, "expiresAt", order.ExpiresAt.Format(time.RFC3339), Query[string](tr.Server, `SELECT record ->> 'expiresAt' FROM sandbox_holds`))
	tr.hasSpent(0, 0, 0)
	tr.Restart()
	tr.owner.Do(order.ConfirmURL, "Approve", nil)
	tr.reaches(order, confirmed)
	tr.hasSpent(order.Amount, 0, 0)
}

func TestAHeldOrderThatEndsGivesItsSeatsBack(t *testing.T) {
	t.Parallel()
	tr := setOff(t, paysAlone)
	rejected, ignored := tr.reaches(tr.order("", false), held), tr.reaches(tr.order("", false), held)
	tr.owner.Click(rejected.ConfirmURL, "Reject")
	tr.reaches(rejected, "REJECTED NOT_CHARGED false approval_rejected")
	tr.Skip(16 * time.Minute)
	tr.reaches(ignored, "EXPIRED NOT_CHARGED false hold_expired")
	Contains(t, tr.owner.Get(ignored.ConfirmURL).Text(), "Expired")
	tr.booksReach(books{holds: 2, released: 2})
	tr.hasSpent(0, 0, 0)
}

func TestAuthorityIsCheckedAgainAfterTheHold(t *testing.T) {
	t.Parallel()
	tr := setOff(t, paysAlone)
	hold := tr.airline.gate("after Hold")
	order := tr.order("", true)
	hold.await(t)
	tr.owner.Click(tr.agent.Connection().LinkURL, "Switch auto-pay off")
	hold.open()
	order = tr.reaches(order, held)
	tr.agent.HasMoney(opening, 0)
	tr.owner.Do(order.ConfirmURL, "Approve", nil)
	tr.reaches(order, confirmed)
	tr.agent.HasMoney(opening-order.Amount, 0)
}

func TestAFreezeEndsOrdersThatAreNotPaid(t *testing.T) {
	t.Parallel()
	tr := setOff(t, paysAlone)
	resting := tr.reaches(tr.order("", false), held)
	hold := tr.airline.gate("after Hold")
	holding := tr.order("", true)
	hold.await(t)
	tr.owner.Click("/app", "Freeze all spending")
	hold.open()
	for _, order := range []mcp.TravelOrder{resting, holding} {
		tr.reaches(order, "FAILED NOT_CHARGED false wallet_frozen")
	}
	tr.agent.Refused("wallet_frozen", "create_travel_order", drive.Args{"quoteId": tr.search("")[0].QuoteID})
	tr.booksReach(books{holds: 2, released: 2})
	tr.agent.HasMoney(opening, 0)
}

func TestAHeldOrderWaitsForABalanceThatWentAway(t *testing.T) {
	t.Parallel()
	tr := setOff(t, paysAlone, "SANDBOX_OPENING_BALANCE=1000")
	order := tr.reaches(tr.order("", false), held)
	payment := tr.agent.Pay(990_00)
	tr.agent.Refused("insufficient_funds", "create_travel_order", drive.Args{"quoteId": tr.search("")[0].QuoteID})
	tr.owner.Do(order.ConfirmURL, "Approve", nil)
	Eventually(t, "the order asks for funds", func() bool { return strings.Contains(tr.read(order).Next, "must add funds") })
	Equal(t, "the order", sum(tr.read(order)), held)

	tr.agent.Op("execute_refund", drive.ThreeIDs(tr.agent.Op("start_refund", drive.Args{"orderId": payment.Resources.PaymentOrderID})))
	tr.reaches(order, confirmed)
	tr.agent.HasMoney(1000_00-order.Amount, 0)
}

func TestSilenceNeverApproves(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]string{"reject": "REJECTED NOT_CHARGED false approval_timed_out", "expire": "EXPIRED NOT_CHARGED false approval_expired"} {
		tr := setOff(t, mustAsk, "APPROVAL_WINDOW=2h", "APPROVAL_ON_TIMEOUT="+setting)
		order := tr.order("", true)
		tr.Skip(order.ExpiresAt.Sub(tr.Now()) - 10*time.Minute)
		Contains(t, tr.owner.Get(order.ApprovalURL).Text(), "Time left")
		tr.Skip(10 * time.Minute)
		tr.reaches(order, want)
		Equal(t, "the airline's books", tr.books(), books{})
	}
}

func TestApprovalRacingWithExpiryHasOneWinner(t *testing.T) {
	t.Parallel()
	tr := setOff(t, mustAsk, "APPROVAL_WINDOW=1h")
	var won books
	for _, lead := range []time.Duration{time.Minute, 200 * time.Millisecond, 100 * time.Millisecond, 50 * time.Millisecond, 20 * time.Millisecond, 0} {
		order := tr.order("", true)
		page := tr.owner.Get(order.ApprovalURL)
		tr.Skip(order.ExpiresAt.Sub(tr.Now()) - lead)
		answered, err := page.Press(t.Context(), "Approve", WithPassword(nil))
		Must(t, err)
		if answered.Err() != nil {
			tr.reaches(order, "REJECTED NOT_CHARGED false approval_timed_out")
			continue
		}
		Equal(t, "approved too late", lead == 0, false)
		tr.reaches(order, confirmed)
		won = books{holds: won.holds + 1, charges: won.charges + 1, bookings: won.bookings + 1}
	}
	Equal(t, "some approval won", won.bookings > 0, true)
	Equal(t, "the airline's books", tr.books(), won)
}

func TestApprovingFreesNoSlot(t *testing.T) {
	t.Parallel()
	tr := setOff(t, mustAsk, "LIMITS_OPEN_ORDERS=2")
	var holds []gate
	for range 2 {
		hold := tr.airline.gate("before Hold")
		tr.owner.Do(tr.order("", true).ApprovalURL, "Approve", nil)
		hold.await(t)
		holds = append(holds, hold)
	}
	third := drive.Args{"quoteId": tr.search("")[0].QuoteID}
	Contains(t, tr.agent.Refused("too_many_open_orders", "create_travel_order", third).LinkURL, tr.URL+"/app")
	holds[0].open()
	Eventually(t, "paying frees a slot", func() bool { return tr.agent.Try("create_travel_order", third) == nil })
}

func TestApprovalsAndHoldsShareOneCountUntilTheyAreSwept(t *testing.T) {
	t.Parallel()
	tr := setOff(t, paysAlone, "LIMITS_OPEN_ORDERS=2", "SWEEP_INTERVAL=1h")
	quote := drive.Args{"quoteId": tr.search("")[0].QuoteID, "autoPay": false}
	order := tr.reaches(Call[mcp.TravelOrder](tr.agent, "create_travel_order", quote), held)
	Equal(t, "a payment over the budget", State(tr.agent.Pay(3000_00)), "REDIRECT_USER per_payment_limit_exceeded")
	tr.agent.Refused("too_many_open_orders", "create_travel_order", drive.Args{"quoteId": tr.search("")[0].QuoteID})

	tr.Skip(25 * time.Hour)
	Equal(t, "the same quote", Call[mcp.TravelOrder](tr.agent, "create_travel_order", quote).OrderID, order.OrderID)
	next := drive.Args{"quoteId": tr.search("")[0].QuoteID}
	tr.agent.Refused("too_many_open_orders", "create_travel_order", next)
	tr.Restart("SWEEP_INTERVAL=20ms")
	Eventually(t, "the sweep frees a slot", func() bool { return tr.agent.Try("create_travel_order", next) == nil })
}
