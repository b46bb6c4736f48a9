package browserpay_test

import (
	"testing"
	"time"

	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/drive"
)

// recovers waits until a call that the issuer's silence refused goes through.
func (w *world) recovers(tool string, args drive.Args) {
	w.t.Helper()
	Eventually(w.t, tool+" works again", func() bool { return w.agent.Try(tool, args) == nil })
}

// issuerReturns ends an outage. The server is stopped meanwhile, so that no failing call can put off the next.
func (w *world) issuerReturns(issuer *flaky) {
	w.Stop()
	issuer.down.Store(false)
	w.Skip(5 * time.Minute)
	w.Restart()
}

func TestALostIssuanceIsRecoveredAsOneCard(t *testing.T) {
	w := start(t)
	issuer := w.flakyIssuer()
	issuer.down.Store(true)
	for range 2 {
		w.agent.Refused("issuance_incomplete", "get_credential", example)
	}
	w.Restart()
	issuer.down.Store(false)
	w.recovers("get_credential", example)
	Equal(t, "the issuer's cards", Query[int](w.Server, `SELECT count(*) FROM sandbox_cards`), 1)
	w.agent.HasMoney(opening-12_50, 12_50)
}

func TestAnIssuanceThatStaysUnansweredGoesToReview(t *testing.T) {
	for name, resolve := range map[string]func(*world, *flaky){
		"the issuer answers": (*world).issuerReturns,
		"the owner decides":  func(w *world, _ *flaky) { w.owner.Do("/app/review", "It was not charged", nil) },
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			issuer := w.flakyIssuer()
			issuer.down.Store(true)
			w.agent.Refused("issuance_incomplete", "get_credential", example)
			w.Skip(reviewAfter)
			w.comesToReview("issuer_unavailable")
			op := w.agent.Read(mcp.Envelope{OperationID: Call[mcp.Transactions](w.agent, "list_transactions", nil).Transactions[0].OperationID})
			Equal(t, "the Operation", State(op), "CONTACT_SUPPORT issuer_unavailable")
			w.agent.HasMoney(opening-12_50, 12_50)

			resolve(w, issuer)
			Equal(t, "the Operation", State(w.agent.Next(op)), "FAILED credential_unavailable")
			w.agent.HasMoney(opening, 0)
			Equal(t, "the reviews", w.openReviews(), "")
		})
	}
}

func TestOnlyTheIssuersWordFreesTheMoney(t *testing.T) {
	w := start(t)
	issuer := w.flakyIssuer()
	card := w.card(example)
	issuer.down.Store(true)
	w.agent.Refused("result_reporting_unavailable", "confirm_result", outcome(card, "NOT_SUBMITTED"))
	w.agent.HasMoney(opening-12_50, 12_50)
	issuer.down.Store(false)
	w.recovers("confirm_result", outcome(card, "NOT_SUBMITTED"))
	w.agent.HasMoney(opening, 0)

	card = w.card(w.atShop(mug))
	w.buy("mug", card)
	issuer.down.Store(true)
	w.agent.Refused("result_reporting_unavailable", "confirm_result", outcome(card, "FAILED"))
	w.Skip(reviewAfter)
	w.comesToReview("issuer_unavailable")
	w.reports(card, "FAILED", "PENDING result_unknown")
	w.agent.HasMoney(opening-mug, mug)
	w.issuerReturns(issuer)
	w.comesToReview("late_charge")
	w.agent.HasMoney(opening-mug, 0)
}

func TestTheAgentsWordSpendsWhileTheIssuerIsSilent(t *testing.T) {
	w := start(t)
	issuer := w.flakyIssuer()
	card := w.card(w.atShop(30_00))
	w.buy("mug", card)
	issuer.down.Store(true)
	w.reports(card, "SUCCEEDED", "SUCCEEDED")
	w.agent.HasMoney(opening-30_00, 0)
	issuer.down.Store(false)
	w.Skip(time.Minute)
	w.comesTo(mug)
}

func TestFailedPollsLeaveAnOpenCardAlone(t *testing.T) {
	w := start(t)
	issuer := w.flakyIssuer()
	card := w.card(w.atShop(mug))
	issuer.down.Store(true)
	for range 3 {
		before := issuer.lost.Load()
		w.Skip(reviewAfter)
		Eventually(t, "the card is polled", func() bool { w.Skip(50 * time.Millisecond); return issuer.lost.Load() > before })
	}
	issuer.down.Store(false)
	w.buy("mug", card)
	w.reports(card, "SUCCEEDED", "SUCCEEDED")
	Equal(t, "reviews ever opened", Query[int](w.Server, `SELECT count(*) FROM reviews`), 0)
}

func TestACardIsNotCalledClosedOnTheOwnersWord(t *testing.T) {
	w := start(t)
	issuer := w.flakyIssuer()
	card := w.card(example)
	issuer.down.Store(true)
	w.agent.Refused("result_reporting_unavailable", "confirm_result", outcome(card, "FAILED"))
	w.Skip(reviewAfter)
	w.comesToReview("issuer_unavailable")
	w.owner.Do("/app/review", "It was not charged", nil)
	w.agent.HasMoney(opening, 0)
	w.reports(card, "FAILED", "PENDING result_unknown")

	w.issuerReturns(issuer)
	Eventually(t, "the card is closed", func() bool { return w.report(outcome(card, "FAILED")) == "FAILED card_not_charged" })
}
