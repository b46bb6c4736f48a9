package browserpay_test

import (
	"net/http"
	"testing"
	"time"

	. "purser/app/apptest"
	"purser/app/drive"
	"purser/app/flow/browserpay"
)

func TestSuccessCapturesTheIssuersAmount(t *testing.T) {
	w := start(t)
	card := w.card(w.atShop(30_00))
	w.buy("mug", card)
	for paid, want := range map[int64]string{mug: "SUCCEEDED", 1: "SUCCEEDED paid_amount_mismatch"} {
		Equal(t, "the report", w.report(with(outcome(card, "SUCCEEDED"), drive.Args{"paidAmount": paid, "currency": "usd"})), want)
	}
	for _, other := range []string{"FAILED", "NOT_SUBMITTED", "UNKNOWN"} {
		w.agent.Refused("result_already_reported", "confirm_result", outcome(card, other))
	}
	w.agent.HasMoney(opening-mug, 0)
	w.hasBudget(budget - mug)
	w.Skip(cardLife + reportWindow)
	w.reports(card, "SUCCEEDED", "SUCCEEDED")
}

func TestAChargeAfterTheReportCorrectsTheAmount(t *testing.T) {
	w := start(t)
	card := w.card(w.atShop(30_00))
	w.reports(card, "SUCCEEDED", "SUCCEEDED")
	w.agent.HasMoney(opening-30_00, 0)
	w.buy("mug", card)
	w.Skip(time.Minute)
	w.comesTo(mug)
}

func TestAShopsRefundRestoresTheBalanceAndNoLimit(t *testing.T) {
	w := start(t)
	card := w.card(w.atShop(mug))
	order := w.submit(w.checkout("mug"), card)
	w.reports(card, "SUCCEEDED", "SUCCEEDED")
	_, err := order.Press(t.Context(), "Refund", drive.Fields{"amount": "10"})
	Must(t, err)
	w.comesTo(mug - 10_00)
	w.hasBudget(budget - mug)
}

func TestAnUnchargedCardIsClosedAndReleased(t *testing.T) {
	w := start(t)
	for product, said := range map[string]string{"cactus": "FAILED", "record": "NOT_SUBMITTED"} {
		card := w.card(w.atShop(100_00))
		Equal(t, product, w.submit(w.checkout(product), card).Status, http.StatusPaymentRequired)
		for range 2 {
			w.reports(card, said, "FAILED card_not_charged")
		}
		w.agent.Refused("result_already_reported", "confirm_result", outcome(card, "SUCCEEDED"))
		w.declines(card, "closed")
		w.agent.HasMoney(opening, 0)
		w.hasBudget(budget)
	}
}

func TestDenyingAPaymentGivesNothingBack(t *testing.T) {
	w := start(t)
	card := w.card(w.atShop(mug))
	w.buy("mug", card)
	w.reports(card, "NOT_SUBMITTED", "PENDING card_was_charged")
	w.agent.HasMoney(opening-mug, 0)
	w.hasBudget(budget - mug)
	Equal(t, "the review", w.openReviews(), "report_disputed")

	again := w.ask(w.atShop(mug)).Envelope
	Equal(t, "the same facts", State(again), "REDIRECT_USER payment_in_review")
	w.owner.Do(Link(t, again), "Approve", nil)
	w.card(w.atShop(mug))

	w.owner.Do("/app/review", "Mark as reviewed", nil)
	w.agent.HasMoney(opening-2*mug, mug)
}

func TestAChargeRacingTheReportIsDeclinedOrCounted(t *testing.T) {
	w := start(t)
	var spent int64
	for round := range int64(20) {
		card, form := w.card(w.atShop(ebook+round)), w.checkout("ebook")
		var status int
		var receipt string
		AtOnce(2, func(i int) {
			if i == int(round%2) {
				status = w.submit(form, card).Status
			} else {
				receipt = w.report(outcome(card, "NOT_SUBMITTED"))
			}
		})
		if status == http.StatusOK {
			spent += ebook
		}
		Equal(t, "the receipt", receipt, map[int]string{http.StatusOK: "PENDING card_was_charged", http.StatusPaymentRequired: "FAILED card_not_charged"}[status])
		w.agent.HasMoney(opening-spent, 0)
		w.hasBudget(budget - spent)
	}
	t.Logf("%d of 20 charges won the race", spent/ebook)
}

func TestUnknownStaysPendingUntilAFinalReport(t *testing.T) {
	w := start(t)
	card := w.card(w.atShop(100_00))
	Equal(t, "the shop's status", w.submit(w.checkout("bottle"), card).Status, http.StatusGatewayTimeout)
	receipt := Call[browserpay.Receipt](w.agent, "confirm_result", outcome(card, "UNKNOWN"))
	Equal(t, "the receipt", []any{receipt.Status, receipt.ReportDeadline}, []any{"PENDING", card.Credential.ExpiresAt.Add(reportWindow)})
	w.agent.Refused("credential_unavailable", "get_credential", w.atShop(100_00))
	w.agent.Refused("credential_outstanding", "get_credential", example)
	w.Skip(cardLife + reportWindow - time.Minute)
	w.reports(card, "SUCCEEDED", "SUCCEEDED")
	Equal(t, "the reviews", w.openReviews(), "")
}

func TestUnknownIsNeverReplacedOrReleasedByATimer(t *testing.T) {
	w := start(t)
	card := w.card(example)
	w.reports(card, "UNKNOWN", "PENDING result_unknown")
	w.Skip(cardLife)
	w.agent.Refused("credential_unavailable", "get_credential", example)
	w.Skip(reportWindow)
	w.comesToReview("result_unknown")
	w.agent.Refused("report_window_expired", "confirm_result", outcome(card, "FAILED"))
	w.agent.HasMoney(opening-12_50, 12_50)
	Equal(t, "the same facts", State(w.ask(example).Envelope), "REDIRECT_USER payment_in_review")
	w.owner.Do("/app/review", "It was not charged", nil)
	w.agent.HasMoney(opening, 0)
}

func TestAnHonestUnknownHearsOfTheChargeAndOfWhenItCanGoOn(t *testing.T) {
	w := start(t)
	card := w.card(w.atShop(mug))
	unknown := func() browserpay.Receipt {
		return Call[browserpay.Receipt](w.agent, "confirm_result", outcome(card, "UNKNOWN"))
	}
	Contains(t, w.agent.Refused("credential_outstanding", "get_credential", w.atShop(ebook)).Message, "cannot tell, report UNKNOWN")
	Contains(t, unknown().Messages[1].Text, "No charge is known so far")
	w.buy("mug", card)
	receipt := unknown()
	Equal(t, "the status", receipt.Status, "PENDING")
	Contains(t, receipt.Messages[1].Text, "the card was charged $24.44", "do not guess")

	refusal := w.agent.Refused("credential_outstanding", "get_credential", w.atShop(ebook)).Message
	Contains(t, refusal, "do not guess", receipt.ReportDeadline.UTC().Format(time.RFC3339))
	w.Skip(cardLife + reportWindow)
	w.comesToReview("report_missing")
	w.card(w.atShop(ebook))
}

func TestAnUnreportedUnusedCardIsReleasedWithoutReview(t *testing.T) {
	w := start(t)
	card := w.card(example)
	w.Skip(cardLife + reportWindow - time.Minute)
	w.agent.Refused("credential_outstanding", "get_credential", w.atShop(mug))
	w.Skip(time.Minute)
	w.comesTo(0)
	Equal(t, "the reviews", w.openReviews(), "")
	w.agent.Refused("report_window_expired", "confirm_result", outcome(card, "SUCCEEDED"))
	w.card(example)
}

func TestReportsAreChecked(t *testing.T) {
	w := start(t)
	card := w.card(example)
	report := outcome(card, "SUCCEEDED")
	for _, change := range []drive.Args{
		{"paidAmount": 1250}, {"currency": "USD"}, {"paidAmount": -1, "currency": "USD"}, {"outcome": "PAID"}, {"orderId": nil},
		{"failureReason": "OTHER"}, {"outcome": "UNKNOWN", "failureReason": "OTHER"}, {"outcome": "FAILED", "failureReason": "BORED"},
	} {
		w.agent.Refused("invalid_argument", "confirm_result", with(report, change))
	}
	for _, id := range []string{"orderId", "paymentExecutionDetailId", "operationId"} {
		w.agent.Refused("order_not_found", "confirm_result", with(report, drive.Args{id: "wrong"}))
	}
	w.Invite(w.owner, "Other", "USD").Connect(nil).Refused("order_not_found", "confirm_result", report)
	direct := w.agent.Pay(1_00)
	w.agent.Refused("not_browser_pay_payment", "confirm_result", with(report, drive.Args{"operationId": direct.OperationID, "orderId": direct.Resources.PaymentOrderID}))
	w.agent.HasMoney(opening-13_50, 12_50)

	w.agent = w.owner.Connect(nil, "payment:execute")
	Contains(t, Status(t, w.agent.Try("get_credential", example)).Challenge, "insufficient_scope", "wallet:read", "instruction:read", "instruction:write")
	Equal(t, "another connection's report", w.report(report), "SUCCEEDED")
}
