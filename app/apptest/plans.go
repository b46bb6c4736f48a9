package apptest

import (
	"context"
	"database/sql"
	"regexp"
	"strings"
	"sync"
	"testing"
)

var (
	// smallTables do not grow with use, or hold only what has not expired.
	smallTables = regexp.MustCompile(`^SCAN (installation|audit_anchor|owners|sessions|tickets|answered_challenges|grants|refresh_tokens|outbox|sandbox_replies|CONSTANT ROW|used|json_each)\b`)
	scanByIndex = regexp.MustCompile(`^SCAN \w+ USING (?:COVERING )?INDEX (\w+)`)
	// fromOneEnd reads a few rows in the table's own order.
	fromOneEnd = regexp.MustCompile(`FROM \w+ (ORDER BY id( DESC)? LIMIT|WHERE id <= \?$)`)
	// A search that only a cursor bounds is a scan too.
	scan = regexp.MustCompile(`^SCAN|\((row)?id[<>]`)
	// planned holds the statements that some test has already checked.
	planned sync.Map
)

// checkPlans fails a test whose server ran a statement that costs more as history
// grows. Every test that starts a server gets this check, so every statement does.
func (s *Server) checkPlans() {
	db := s.SQL()
	defer db.Close()
	for query := range s.statements.Range {
		if _, done := planned.LoadOrStore(query, true); !done {
			if step := slowStep(s.T, db, query.(string)); step != "" {
				s.T.Errorf("this would slow down as history grows (%s): %s", step, query)
			}
		}
	}
}

// slowStep returns the step of a query's plan that reads or sorts a growing table whole, if one does.
func slowStep(t testing.TB, db *sql.DB, query string) string {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	rows, err := db.QueryContext(ctx, "EXPLAIN QUERY PLAN "+query, make([]any, strings.Count(query, "?"))...)
	Must(t, err)
	defer rows.Close()
	for rows.Next() {
		var step string
		Must(t, rows.Scan(new(int), new(int), new(int), &step))
		// A partial index holds only the rows that are still open.
		var partial bool
		if index := scanByIndex.FindStringSubmatch(step); index != nil {
			Must(t, db.QueryRowContext(ctx, `SELECT sql LIKE '% WHERE %' FROM sqlite_schema WHERE name = ? AND sql IS NOT NULL UNION ALL SELECT 0`, index[1]).Scan(&partial))
		}
		scans := scan.MatchString(step) && !partial && !smallTables.MatchString(step) && !fromOneEnd.MatchString(query)
		if scans || strings.Contains(step, "AUTOMATIC") || strings.Contains(step, "TEMP B-TREE") {
			return step
		}
	}
	Must(t, rows.Err())
	return ""
}
