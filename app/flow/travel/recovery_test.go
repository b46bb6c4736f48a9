package travel_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/base/answer"
)

func TestAStopAroundAnyCallBooksAndChargesOnce(t *testing.T) {
	t.Parallel()
	booked := books{holds: 1, charges: 1, bookings: 1}
	for _, tc := range []struct {
		call, scenario, ends string
		books                books
	}{
		{"Requote", "", confirmed, booked},
		{"Hold", "", confirmed, booked},
		{"Charge", "", confirmed, booked},
		{"FindCharge", "", confirmed, booked},
		{"Book", "", confirmed, booked},
		{"Refund", "booking_fails", refunded, books{holds: 1, charges: 1, refunds: 1}},
		{"Release", "payment_declined", "FAILED NOT_CHARGED false payment_declined", books{holds: 1, released: 1}},
	} {
		for _, point := range []string{"before " + tc.call, "after " + tc.call} {
			t.Run(point, func(t *testing.T) {
				t.Parallel()
				tr := setOff(t, mustAsk)
				if tc.call == "FindCharge" { // it is asked only about a lost answer
					tr.airline.fail("after Charge", errLost)
				}
				stuck := tr.airline.gate(point)
				order := tr.order(tc.scenario, true)
				tr.owner.Do(order.ApprovalURL, "Approve", nil)
				stuck.await(t)
				if kept := tr.books(); kept.charges > kept.refunds {
					Equal(t, "said to be not charged", string(tr.read(order).Funds.Charged.RawMessage) == "false", false)
				}
				// Stopping records nothing about a call that is out, so the file is as a kill would leave it.
				tr.Restart()
				tr.reaches(order, tc.ends)
				tr.booksReach(tc.books)
				tr.hasSpent(order.Amount*int64(tc.books.bookings), 0, 0)
			})
		}
	}
}

func TestASweepReleasesNothingThatIsStillTravelling(t *testing.T) {
	t.Parallel()
	tr := setOff(t, paysAlone)
	witness, charge := tr.order("", false), tr.airline.gate("after Charge")
	tr.reaches(witness, held)
	order := tr.order("", true)
	charge.await(t)
	tr.Skip(48 * time.Hour)
	tr.reaches(witness, "EXPIRED NOT_CHARGED false hold_expired") // so a sweep has run
	Equal(t, "the order", sum(tr.read(order)), paying)
	tr.hasSpent(0, order.Amount, order.Amount)
	charge.open()
	tr.reaches(order, confirmed)
	tr.hasSpent(order.Amount, 0, order.Amount)
}

func TestASilentSupplierIsGivenUpOnBeforeAnyPayment(t *testing.T) {
	t.Parallel()
	tr := setOff(t, paysAlone)
	tr.airline.fail("after Hold", errLost)
	order := tr.order("", true)
	tr.booksReach(books{holds: 1})
	tr.Skip(pastReview)
	tr.reaches(order, "FAILED NOT_CHARGED false supplier_unavailable")
	tr.hasSpent(0, 0, 0)
	tr.booksReach(books{holds: 1, released: 1})
}

// silence has an order go to review because nothing that is asked about its charge is answered.
func (tr *trip) silence(scenario string) mcp.TravelOrder {
	tr.T.Helper()
	tr.airline.fail("after Charge", errLost)
	tr.airline.fail("before FindCharge", errLost)
	order := tr.reaches(tr.order(scenario, true), paying)
	tr.Skip(pastReview)
	return tr.reaches(order, unknown)
}

// speakUp has the airline answer again, and moves on until it is asked.
func (tr *trip) speakUp(point string) {
	asked := tr.airline.gate(point)
	asked.open()
	Eventually(tr.T, "the airline is asked again", func() bool {
		tr.Skip(time.Minute)
		return asked.wasReached()
	})
}

func TestALateChargeIsPostedAndRefundedWhateverTheOwnerFound(t *testing.T) {
	t.Parallel()
	for _, button := range []string{"", "It was charged", "It was not charged"} {
		tr := setOff(t, paysAlone)
		order := tr.silence("")
		if button != "" {
			tr.owner.Do("/app/review", button, nil)
		}
		tr.speakUp("before FindCharge")
		Contains(t, tr.reaches(order, `MANUAL_REVIEW REFUNDED "refunded" payment_unknown`).FailureReason, "has since said")
		tr.hasSpent(0, 0, order.Amount)
		Equal(t, "the airline's books", tr.books(), books{holds: 1, charges: 1, refunds: 1})
		Contains(t, tr.owner.Get("/app/review").Text(), "Nothing needs review")
	}
}

func TestALateDeclineUndoesTheOwnersFinding(t *testing.T) {
	t.Parallel()
	tr := setOff(t, paysAlone)
	order := tr.silence("payment_declined")
	tr.owner.Do("/app/review", "It was charged", nil)
	tr.hasSpent(order.Amount, 0, order.Amount)
	tr.speakUp("before FindCharge")
	tr.reaches(order, "MANUAL_REVIEW NOT_CHARGED false payment_unknown")
	tr.agent.HasMoney(opening, 0)
}

func TestLateWordOfTheTicketsEndsTheReviewButNotTheStatus(t *testing.T) {
	t.Parallel()
	for scenario, want := range map[string]string{"": "have since been issued", "booking_fails": "a refund was asked for"} {
		receiver := Receive(t, 0)
		tr := setOff(t, paysAlone, receiver.Setting())
		tr.airline.fail("after Book", errLost)
		order := tr.reaches(tr.order(scenario, true), booking)
		tr.Skip(pastReview)
		tr.reaches(order, unissued)
		tr.speakUp("after Book")
		Eventually(t, "the order tells of it", func() bool { return strings.Contains(tr.read(order).FailureReason, want) })
		if scenario == "" {
			Equal(t, "the reference's length", len(tr.reaches(order, unissued).BookingReference), 6)
		} else {
			tr.reaches(order, `MANUAL_REVIEW REFUNDED "refunded" ticketing_timeout`)
		}
		Contains(t, tr.owner.Get("/app/review").Text(), "Nothing needs review")
		Eventually(t, "the outbox is empty", func() bool { return Query[int](tr.Server, `SELECT count(*) FROM outbox`) == 0 })
		Equal(t, "final messages", len(receiver.Deliveries()), 1)
	}
}

func TestTicketsThatComeAfterTheReviewAreNotDenied(t *testing.T) {
	t.Parallel()
	tr := setOff(t, paysAlone)
	tr.airline.fail("after Book", errLost)
	order := tr.reaches(tr.order("", true), booking)
	tr.Skip(pastReview)
	tr.reaches(order, unissued)
	receipt := tr.owner.Get("/app/review").Link("Receipt and timeline")
	inReview := tr.agent.Read(mcp.Envelope{OperationID: order.OrderID})
	tr.owner.Do("/app/review", "Mark as reviewed", nil)
	Contains(t, fmt.Sprint(tr.agent.Next(inReview).Messages), "no word of a ticket", "a ticket may have come since")

	tr.speakUp("after Book")
	Eventually(t, "the order has its reference", func() bool { return tr.read(order).BookingReference != "" })
	order = tr.read(order)
	Contains(t, tr.owner.Get(receipt).Text(), "The tickets came late. The reference is "+order.BookingReference)
	Equal(t, "it offers a refund", strings.Contains(order.Next, "start_refund"), false)
}

func TestARefundThatIsNotGivenIsNotCredited(t *testing.T) {
	t.Parallel()
	for failure, want := range map[error]struct{ funds, evidence string }{
		errLost:                  {"REFUND_PENDING", "has not answered about the refund"},
		&answer.No{Code: "nope"}: {"CHARGED", "has refused to refund it"},
	} {
		tr := setOff(t, paysAlone)
		tr.airline.fail("before Refund", failure)
		order := tr.reaches(tr.order("booking_fails", true), "FAILED "+want.funds+" true booking_failed")
		tr.Skip(pastReview)
		Eventually(t, "the owner is asked", func() bool { return strings.Contains(tr.owner.Get("/app/review").Text(), want.evidence) })
		tr.hasSpent(order.Amount, 0, order.Amount)
	}
}
