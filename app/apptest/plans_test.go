package apptest

import "testing"

func TestAScanOfAGrowingTableIsNoticed(t *testing.T) {
	db := Start(t).SQL()
	for query, want := range map[string]string{
		`SELECT count(*) FROM payments WHERE merchant = ?`:                    "SCAN payments",
		`SELECT count(action) FROM audit a`:                                   "SCAN a USING COVERING INDEX audit_by_action",
		`SELECT id FROM audit WHERE outcome = ? AND id < ?`:                   "SEARCH audit USING INTEGER PRIMARY KEY (rowid<?)",
		`SELECT id FROM payments WHERE connection_id = ? ORDER BY amount`:     "USE TEMP B-TREE FOR ORDER BY",
		`SELECT id FROM payments WHERE connection_id = ? ORDER BY id LIMIT 5`: "",
	} {
		Equal(t, query, slowStep(t, db, query), want)
	}
}
