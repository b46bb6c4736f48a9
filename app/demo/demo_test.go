package demo_test

import (
	"strings"
	"testing"

	. "purser/app/apptest"
	"purser/app/demo"
)

func TestEverySceneMovesTheMoneyThatItTellsOf(t *testing.T) {
	t.Parallel()
	s := Start(t, "SANDBOX_LATENCY=20ms")
	var told strings.Builder
	Must(t, demo.Run(t.Context(), &told, s.URL, s.SetupLink))
	Contains(t, told.String(), "Priced again at", "good for one charge of up to $9.72", "$24.44 is back in the wallet")
	Equal(t, "the payments", Query[string](s, `SELECT group_concat(kind || ' ' || status || ' ' || refunded, ', ') FROM (SELECT * FROM payments ORDER BY rowid)`),
		"PAYMENT captured 0, PAYMENT captured 0, TRAVEL_ORDER captured 0, BROWSER_PAY captured 0, CHECKOUT captured 2444")
}
