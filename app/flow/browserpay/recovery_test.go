package browserpay_test

import (
	"testing"

	. "purser/app/apptest"
	"purser/app/drive"
)

// Each of these refuses a new purchase, most with the words "Nothing was charged".
func TestARepeatAfterPayingHearsOfThePaymentFirst(t *testing.T) {
	for name, change := range map[string]func(*world){
		"freeze":       func(w *world) { w.owner.Click("/app", "Freeze all spending") },
		"remove card":  func(w *world) { w.owner.Do("/app/cards", "Remove", nil) },
		"full backlog": fillBacklog,
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, "LIMITS_OPEN_OPERATIONS=10")
			card := w.card(w.atShop(mug))
			w.buy("mug", card)
			change(w)
			Contains(t, w.agent.Refused("credential_unavailable", "get_credential", w.atShop(mug)).Message, "Do not pay again", card.OperationID)
			w.reports(card, "SUCCEEDED", "SUCCEEDED")
			w.agent.HasMoney(opening-mug, 0)
		})
	}
}

func TestARepeatOnAFrozenWalletGetsNoCard(t *testing.T) {
	w := start(t)
	w.card(example)
	w.owner.Click("/app", "Freeze all spending")
	w.agent.Refused("wallet_frozen", "get_credential", example)
	w.agent.HasMoney(opening, 0)
}

func fillBacklog(w *world) {
	for range 9 {
		w.askOwnerTo("add", "")
	}
	w.agent.Refused("too_many_open_operations", "start_payment_method_action", drive.Args{"action": "add"})
}

func TestAFullBacklogStillAnswersARepeat(t *testing.T) {
	for name, test := range map[string]struct {
		opening string
		amount  int64
	}{"an approval": {"10000", 300_00}, "a top-up": {"1", mug}} {
		t.Run(name, func(t *testing.T) {
			w := start(t, "LIMITS_OPEN_OPERATIONS=10", "SANDBOX_OPENING_BALANCE="+test.opening)
			waiting := w.ask(w.atShop(test.amount))
			fillBacklog(w)
			Equal(t, "the repeat's Operation", w.ask(w.atShop(test.amount)).OperationID, waiting.OperationID)
			for _, other := range []int64{50, test.amount + 1} {
				w.agent.Refused("too_many_open_operations", "get_credential", w.atShop(other))
			}
			Equal(t, "reserved", w.agent.Balance().Reserved, 0)
		})
	}
}
