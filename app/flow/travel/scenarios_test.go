package travel_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/base/answer"
	"purser/app/drive"
	"purser/app/flow/travel"
)

const (
	pending   = "PENDING_APPROVAL NOT_CHARGED false"
	held      = "HELD NOT_CHARGED false"
	paying    = "PAYING PROCESSING null"
	booking   = "BOOKING CHARGED true"
	confirmed = "CONFIRMED CHARGED true"
	refunded  = `FAILED REFUNDED "refunded" booking_failed`
	unknown   = "MANUAL_REVIEW UNKNOWN null payment_unknown"
	unissued  = "MANUAL_REVIEW CHARGED true ticketing_timeout"
)

// flyToPayment walks an order inside the mandate up to its charge, checking the money at each call.
func (tr *trip) flyToPayment(scenario string) mcp.TravelOrder {
	tr.T.Helper()
	hold, sent, answered := tr.airline.gate("after Hold"), tr.airline.gate("before Charge"), tr.airline.gate("after Charge")
	order := tr.order(scenario, true)
	for _, stop := range []struct {
		gate
		want string
	}{{hold, "HOLDING PROCESSING null"}, {sent, paying}, {answered, paying}} {
		stop.await(tr.T)
		Equal(tr.T, "the order", sum(tr.read(order)), stop.want)
		Contains(tr.T, tr.read(order).Funds.Message, order.AmountFormatted, "not known yet")
		tr.hasSpent(0, order.Amount, order.Amount)
		stop.open()
	}
	return order
}

func TestInsideTheMandateAnOrderIsPaidAtOnce(t *testing.T) {
	t.Parallel()
	tr := setOff(t, paysAlone)
	book := tr.airline.gate("after Book")
	order := tr.flyToPayment("")
	book.await(t)
	Equal(t, "the order", sum(tr.read(order)), booking)
	tr.hasSpent(order.Amount, 0, order.Amount)
	book.open()

	order = tr.reaches(order, confirmed)
	Equal(t, "the message", order.Funds.Message, order.AmountFormatted+" was charged.")
	Equal(t, "the reference", order.BookingReference, Query[string](tr.Server, `SELECT record ->> 'reference' FROM sandbox_holds`))
	tr.hasSpent(order.Amount, 0, order.Amount)
	Equal(t, "the airline's books", tr.books(), books{holds: 1, charges: 1, bookings: 1})
}

func TestAnApprovalPaysTheFreshPriceWithinItsCap(t *testing.T) {
	t.Parallel()
	for scenario, sign := range map[string]int{"": 0, "price_rise": 1, "price_drop": -1} {
		tr := setOff(t, mustAsk)
		quoted := tr.order(scenario, true)
		Equal(t, "the order", sum(quoted), pending)
		Contains(t, quoted.Next, "per-payment limit")
		Equal(t, "the airline's books", tr.books(), books{})
		tr.hasSpent(0, 0, 0)
		Contains(t, tr.owner.Get(quoted.ApprovalURL).Text(), quoted.AmountFormatted, "SFO to", quoted.Itinerary.FareTerms.Baggage)

		tr.Skip(5 * time.Hour) // long past the quote's own expiry
		requote := tr.airline.gate("after Requote")
		tr.owner.Do(quoted.ApprovalURL, "Approve", drive.Fields{"cap": "900"})
		requote.await(t)
		Equal(t, "the order", sum(tr.read(quoted)), "HOLDING NOT_CHARGED false")
		tr.hasSpent(0, 0, 0)
		charge, book := tr.airline.gate("after Charge"), tr.airline.gate("after Book")
		requote.open()
		charge.await(t)
		price := tr.reaches(quoted, paying).Amount
		tr.hasSpent(0, price, 0)
		charge.open()
		book.await(t)
		tr.reaches(quoted, booking)
		tr.hasSpent(price, 0, 0)
		book.open()

		order := tr.reaches(quoted, confirmed)
		pricing := order.ApprovalPricing
		Equal(t, "the four figures", [4]int64{pricing.QuotedAmount, *pricing.RequotedAmount, *pricing.Difference, pricing.ApprovedCap},
			[4]int64{quoted.Amount, order.Amount, order.Amount - quoted.Amount, 900_00})
		Equal(t, scenario+": the price's move", cmp.Compare(order.Amount, quoted.Amount), sign)
		tr.hasSpent(order.Amount, 0, 0)
	}
}

func TestTheThreeRequoteFailuresAreToldApart(t *testing.T) {
	t.Parallel()
	tr := setOff(t, mustAsk)
	for _, tc := range []struct{ scenario, cap, code, reason string }{
		{"price_rise", "", "approval_cap_exceeded", "a higher cap can work"},
		{"sold_out", "900", "sold_out", "choose another flight"},
		{"terms_changed", "900", "fare_terms_changed", "Now: Light: 1 small personal item only"},
	} {
		order := tr.order(tc.scenario, true)
		tr.owner.Do(order.ApprovalURL, "Approve", drive.Fields{"cap": tc.cap})
		order = tr.reaches(order, "FAILED NOT_CHARGED false "+tc.code)
		Contains(t, order.FailureReason, tc.reason)
		Equal(t, tc.scenario+": has a fresh price", order.ApprovalPricing.RequotedAmount != nil, tc.scenario != "sold_out")
		tr.hasSpent(0, 0, 0)
	}
	Equal(t, "the airline's books", tr.books(), books{})
	Equal(t, "approvals left usable", Query[int](tr.Server, `SELECT count(*) FROM mandates WHERE kind = 'single' AND status = 'active'`), 0)
}

func TestADeclinedPaymentGivesEverythingBack(t *testing.T) {
	t.Parallel()
	tr := setOff(t, paysAlone)
	tr.reaches(tr.flyToPayment("payment_declined"), "FAILED NOT_CHARGED false payment_declined")
	tr.hasSpent(0, 0, 0)
	tr.booksReach(books{holds: 1, released: 1})
}

func TestABookingThatFailsIsRefundedAndRestoresNoLimit(t *testing.T) {
	t.Parallel()
	tr := setOff(t, paysAlone)
	refund := tr.airline.gate("after Refund")
	order := tr.flyToPayment("booking_fails")
	refund.await(t)
	Equal(t, "the order", sum(tr.read(order)), "FAILED REFUND_PENDING true booking_failed")
	tr.hasSpent(order.Amount, 0, order.Amount)
	refund.open()
	tr.reaches(order, refunded)
	tr.hasSpent(0, 0, order.Amount)
	Equal(t, "the airline's books", tr.books(), books{holds: 1, charges: 1, refunds: 1})
}

func TestAnUnknownPaymentIsForTheOwnerToResolve(t *testing.T) {
	t.Parallel()
	for button, want := range map[string]string{"It was charged": "CHARGED true", "It was not charged": "NOT_CHARGED false"} {
		tr := setOff(t, paysAlone)
		order := tr.flyToPayment("payment_unknown")
		tr.Skip(pastReview)
		order = tr.reaches(order, unknown)
		Contains(t, order.Funds.Message, "Nobody knows")
		Contains(t, order.Next, "Do not order again", "reviewUrl")
		Equal(t, "the review link", order.ReviewURL, tr.URL+"/app/review")
		// The owner answers while the airline is being asked, two days on.
		asking := tr.airline.gate("after FindCharge")
		tr.Skip(48 * time.Hour)
		asking.await(t)
		tr.hasSpent(0, order.Amount, order.Amount)
		Contains(t, tr.owner.Get("/app/review").Text(), order.AmountFormatted, "never said whether it went through")
		tr.owner.Do("/app/review", button, nil)
		asking.open()
		tr.reaches(order, "MANUAL_REVIEW "+want+" payment_unknown")
		if spent := order.Amount; button == "It was charged" {
			tr.hasSpent(spent, 0, spent)
		} else {
			tr.hasSpent(0, 0, 0)
		}
		Eventually(t, "the Operation ends", func() bool {
			return State(tr.agent.Read(mcp.Envelope{OperationID: order.OrderID})) == "FAILED review_ended"
		})
		Equal(t, "the link once the review is over", tr.read(order).ReviewURL, "")
		Contains(t, tr.read(order).Next, "The review has ended")
		Equal(t, "it offers a refund", strings.Contains(tr.read(order).Next, "start_refund"), button == "It was charged")
	}
}

func TestTicketsThatNeverComeGoToReviewAsCharged(t *testing.T) {
	t.Parallel()
	tr := setOff(t, paysAlone)
	order := tr.reaches(tr.flyToPayment("ticketing_timeout"), booking)
	tr.Skip(pastReview)
	tr.reaches(order, unissued)
	tr.hasSpent(order.Amount, 0, order.Amount)
	tr.owner.Do("/app/review", "Mark as reviewed", nil)

	tr.agent.Op("execute_refund", drive.ThreeIDs(tr.agent.Op("start_refund", drive.Args{"orderId": order.OrderID})))
	tr.reaches(order, `MANUAL_REVIEW REFUNDED "refunded" ticketing_timeout`)
	tr.hasSpent(0, 0, order.Amount)
}

func TestAnUnlistedCodeIsReportedAsUnlisted(t *testing.T) {
	t.Parallel()
	tr := setOff(t, paysAlone)
	tr.airline.fail("before Hold", &answer.No{Code: "E4711"})
	Contains(t, tr.reaches(tr.order("", true), "FAILED NOT_CHARGED false E4711").FailureReason, `"E4711"`, "not listed")
	tr.hasSpent(0, 0, 0)
}

func TestTheFinalMessageIsSentUntilItIsAccepted(t *testing.T) {
	t.Parallel()
	receiver := Receive(t, 2)
	tr := setOff(t, paysAlone, receiver.Setting())
	order := tr.reaches(tr.order("payment_declined", true), "FAILED NOT_CHARGED false payment_declined")
	for attempts := 1; attempts <= 2; attempts++ {
		Eventually(t, "the failure is recorded", func() bool { return Query[int](tr.Server, `SELECT coalesce(max(attempts), 9) FROM outbox`) >= attempts })
		tr.Restart()
		tr.Skip(time.Minute)
	}
	Eventually(t, "it is accepted", func() bool { return Query[int](tr.Server, `SELECT count(*) FROM outbox`) == 0 })

	got := receiver.Deliveries()
	Equal(t, "deliveries", len(got), 3)
	for _, delivery := range got {
		Equal(t, "the body", string(delivery.Body), string(got[0].Body))
		message := Verified[map[string]any](t, delivery)
		_, err := time.Parse(time.RFC3339, message["occurred_at"].(string))
		Must(t, err)
		delete(message, "occurred_at")
		Equal(t, "the message", message, map[string]any{
			"type": "travel_order.final", "order_id": order.OrderID, "status": "FAILED", "amount": float64(order.Amount), "currency": "USD",
			"charged": false, "funds_status": "NOT_CHARGED", "funds_message": order.Funds.Message,
			"failure_code": travel.PaymentDeclined, "failure_reason": order.FailureReason,
		})
	}
}
