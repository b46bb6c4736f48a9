package web_test

import (
	"bufio"
	"fmt"
	"os"
	"path"
	"testing"

	. "purser/app/apptest"
	"purser/app/base/money"
	"purser/app/core/page"
)

const usd = money.Currency("USD")

// repeatPayment adds copies of a wallet's only payment, each for one cent, with their ledger entries and
// audit rows, all in one millisecond. Making a long history through MCP would take minutes. The audit chain is not kept whole.
func repeatPayment(t *testing.T, s *Server, count int) {
	t.Helper()
	_, err := s.SQL().ExecContext(t.Context(), fmt.Sprintf(`
		BEGIN IMMEDIATE;
		CREATE TEMP TABLE copies AS
			WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
			SELECT i, printf('%%s_%%08d', p.id, i) AS id, wallet_id, connection_id, mandate_id, available, posted_at FROM n, payments p JOIN wallets w ON w.id = wallet_id;
		INSERT INTO payments (id, operation_id, wallet_id, connection_id, mandate_id, kind, merchant, merchant_name, description, currency, amount, charged, status, created_at)
			SELECT id, id, wallet_id, connection_id, mandate_id, 'PAYMENT', 'sandbox-shop', 'Sandbox Shop', '', 'USD', 1, 1, 'captured', posted_at FROM copies;
		INSERT INTO ledger (wallet_id, kind, source, target, amount, payment_id, connection_id, available_after, reserved_after, posted_at)
			SELECT wallet_id, column1, column2, column3, 1, id, connection_id, available - i, column4, posted_at
			FROM copies CROSS JOIN (VALUES ('reserve', 'available', 'reserved', 1), ('capture', 'reserved', 'payee', 0));
		INSERT INTO audit (at, wallet_id, connection_id, action, subject, outcome, hash)
			SELECT posted_at, wallet_id, connection_id, 'execute_payment', id, 'ok', zeroblob(32) FROM copies;
		COMMIT`, count))
	Must(t, err)
}

// longHistory returns a wallet with that many payments, and the pages that could grow with them.
func longHistory(t *testing.T, payments int) (*Server, *Owner, map[string]string) {
	t.Helper()
	s := Start(t, "SANDBOX_OPENING_BALANCE=100000", "SWEEP_INTERVAL=1h")
	owner := s.SetUp("USD")
	agent := owner.Connect(AutoPay("100", "", ""))
	paid, connection := agent.Pay(1), agent.Connection().LinkURL
	approval := Link(t, agent.Pay(500_00))
	s.Stop()
	repeatPayment(t, s, payments-1)
	s.Restart()
	return s, owner, map[string]string{
		"home": "/app", "approval": approval, "connection": connection, "receipt": page.Receipt(paid.Resources.PaymentOrderID), "review": page.Reviews,
		"statement": "/app/statement", "statement of refunds": "/app/statement?type=refunds",
		"ledger of an agent": "/app/statement?type=ledger&agent=" + path.Base(connection), "statement of long ago": "/app/statement?to=2001-01-01",
		"last statement": fmt.Sprintf("/app/statement?before=%d-9", Query[int64](s, `SELECT posted_at FROM wallets`)),
		"audit":          "/app/audit", "audit of a rare tool": "/app/audit?tool=prepare_payment", "audit of long ago": "/app/audit?before=9",
	}
}

// bytesRead is all that this process has read so far, from files and sockets.
func bytesRead(t *testing.T) (count int64) {
	t.Helper()
	counters, err := os.ReadFile("/proc/self/io")
	if err != nil {
		t.Skip("this test needs Linux's I/O counters")
	}
	_, err = fmt.Sscanf(string(counters), "rchar: %d", &count)
	Must(t, err)
	return count
}

// It is not parallel, since the count is the whole process's. A scan of the smallest index would read over a megabyte.
func TestNoPageReadsTheHistory(t *testing.T) {
	s, owner, pages := longHistory(t, 30_000)
	for name, link := range pages {
		s.Restart() // empties SQLite's cache
		before := bytesRead(t)
		Must(t, owner.Get(link).Err())
		if read := bytesRead(t) - before; read > 700<<10 {
			t.Errorf("the %s page read %d KB", name, read>>10)
		}
	}

	t.Run("and a stalled export holds no transaction", func(t *testing.T) {
		response, err := owner.HTTP.Get(s.URL + "/app/statement.csv?type=ledger")
		Must(t, err)
		defer response.Body.Close()
		rows := bufio.NewScanner(response.Body)
		Equal(t, "the header arrives", rows.Scan(), true)
		owner.Click("/app", "Freeze all spending")
		// The log can be emptied only when no reader holds an older snapshot.
		var busy bool
		Must(t, s.SQL().QueryRowContext(t.Context(), `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, new(int), new(int)))
		Equal(t, "a reader is in the way", busy, false)
		count := 0
		for rows.Scan() {
			count++
		}
		Must(t, rows.Err())
		Equal(t, "rows", count, 2*30_000+1)
	})
}
