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
