package app_test

import (
	"maps"
	"testing"
	"time"

	"purser/app"
	. "purser/app/apptest"
	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/drive"
)

func TestRetentionDeletesAllButMoneyRecordsAndKeepsTheChain(t *testing.T) {
	t.Parallel()
	s := Start(t, "RETENTION_AUDIT=100d")
	owner := s.SetUp("USD")
	agent := owner.Connect(AutoPay("100", "", ""))
	agent.Pay(10_00)
	agent.Prepare(1_00)
	owner.Click(Link(t, agent.Pay(200_00))+"?state=a", "Reject")
	Must(t, agent.Try("search_flights", drive.Args{"origin": "SFO", "destination": "LAX", "date": s.Now().AddDate(0, 1, 0).Format(time.DateOnly)}))
	AtOnce(store.PruneBatch/10+1, func(int) {
		for range 10 {
			agent.Balance()
		}
	})
	rows := func() map[string]int {
		counts := map[string]int{}
		for _, table := range []string{"audit", "codes", "grants", "ledger", "links", "mandates", "operations", "payments", "quotes", "refresh_tokens", "sessions"} {
			if count := Query[int](s, `SELECT count(*) FROM `+table); count > 0 {
				counts[table] = count
			}
		}
		return counts
	}
	Equal(t, "tables with rows", len(rows()), 11)
	logged := rows()["audit"]

	s.Skip(101 * 24 * time.Hour)
	Eventually(t, "all that was open has expired", func() bool { return Query[int](s, `SELECT count(due_at) FROM operations`) == 0 })
	s.Restart()
	Eventually(t, "only money records are left", func() bool {
		return maps.Equal(rows(), map[string]int{"ledger": 3, "mandates": 1, "operations": 1, "payments": 1})
	})

	owner.Do("/app", "Sign in", drive.Fields{"name": "Admin"})
	owner.Connect(nil).HasMoney(9_990_00, 0)
	Must(t, store.Inspect(s.Database, app.Migrations, func(tx *store.Tx) error {
		head, err := audit.Verify(tx, "")
		Equal(t, "rows that the chain has had", head.ID, int64(logged+rows()["audit"]))
		return err
	}))
}
