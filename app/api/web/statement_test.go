package web_test

import (
	"encoding/csv"
	"net/http"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	. "purser/app/apptest"
	"purser/app/apptest/sample"
	"purser/app/drive"
)

var amountAndBalance = regexp.MustCompile(`[+-]\$[\d,.]+ (?:Balance|Available) \$[\d,.]+`)

// figures are the amount and the running balance of each line on a page.
func figures(page *drive.Page) []string { return amountAndBalance.FindAllString(page.Text(), -1) }

// exported reads a CSV file as rows of cells by column.
func exported(t *testing.T, file *drive.Page) []map[string]string {
	t.Helper()
	Must(t, file.Err())
	text, marked := strings.CutPrefix(file.Body, "\ufeff")
	Equal(t, "the byte order mark", marked, true)
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	Must(t, err)
	rows := make([]map[string]string, len(records)-1)
	for i, record := range records[1:] {
		rows[i] = map[string]string{}
		for column, name := range records[0] {
			rows[i][name] = record[column]
		}
	}
	return rows
}

func TestTheStatementFiltersAndReconciles(t *testing.T) {
	t.Parallel()
	s := Start(t, "OAUTH_ACCESS_TOKEN_TTL=10d")
	owner := s.SetUp("USD")
	first, second := owner.Connect(AutoPay("100", "", "")), owner.ConnectClient("cursor", AutoPay("100", "", ""))
	paid := first.Pay(10_00)
	s.Skip(s.Now().Truncate(24 * time.Hour).Add(60 * time.Hour).Sub(s.Now())) // noon, two days on
	today, yesterday := s.Now().UTC().Format(time.DateOnly), s.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly)
	second.Pay(25_50)
	sample.Refund(first, paid, 4_00)
	sample.Card(second, "https://shop.example.com", 30_00, "Socks")

	const funding, early, late, refund = "+$10,000.00 Balance $10,000.00", "-$10.00 Balance $9,990.00", "-$25.50 Balance $9,964.50", "+$4.00 Balance $9,968.50"
	secondID := path.Base(second.Connection().LinkURL)
	for query, want := range map[string][]string{
		"":                                   {refund, late, early, funding},
		"type=payments":                      {late, early},
		"type=refunds":                       {refund},
		"type=funding":                       {funding},
		"type=adjustments":                   nil,
		"agent=" + secondID:                  {late},
		"type=ledger&agent=" + secondID:      {"-$30.00 Available $9,938.50", late, "-$25.50 Available $9,964.50"},
		"from=" + today + "&to=" + today:     {refund, late},
		"type=payments&to=+" + yesterday:     {early},
		"from=" + yesterday + "&type=&agent": {refund, late},
	} {
		page := owner.Get("/app/statement?" + query)
		Equal(t, "the lines for "+query, figures(page), want)
		Equal(t, "the exported rows for "+query, len(exported(t, owner.Get("/app/statement.csv?"+query))), len(want))
		Contains(t, page.Text(), "Funds added $10,000.00 Paid out $35.50 Came back $4.00 Reserved $30.00 Available $9,938.50 The books agree")
	}
	Equal(t, "the export's link", owner.Get("/app/statement?type=refunds").Link("Export"), "/app/statement.csv?type=refunds")

	for query, reason := range map[string]string{"from=soon": "must be dates", "from=" + today + "&to=" + yesterday: "From is later than To"} {
		page := owner.Get("/app/statement?" + query)
		Equal(t, query, page.Status, http.StatusBadRequest)
		Contains(t, page.Text(), reason, "Filter")
		Equal(t, "its export", owner.Get("/app/statement.csv?"+query).Status, http.StatusBadRequest)
	}

	_, err := s.SQL().ExecContext(t.Context(), `UPDATE wallets SET available = available + 7`)
	Must(t, err)
	Contains(t, owner.Get("/app/statement").Text(), "The books are out by $0.07")
}

func TestPagingSkipsAndRepeatsNothingWhilePaymentsArrive(t *testing.T) {
	t.Parallel()
	s := Start(t)
	owner := s.SetUp("USD")
	agent := owner.Connect(AutoPay("100", "", ""))
	agent.Pay(1)
	repeatPayment(t, s, 119)

	var seen []string
	for link := "/app/statement?type=payments"; link != ""; agent.Pay(5_00) {
		page := owner.Get(link)
		Equal(t, "a way back", page.Link("Newest") != "", seen != nil)
		seen, link = append(seen, figures(page)...), page.Link("Older")
	}
	Equal(t, "lines", len(seen), 120)
	for i, line := range seen {
		Equal(t, "a line", line, "-$0.01 Balance "+usd.Of(int64(10_000_00-120+i)).String())
	}
}

func TestTheExportHasEveryColumnAndAddsUp(t *testing.T) {
	t.Parallel()
	s := Start(t)
	owner := s.SetUp("USD")
	agent := owner.Connect(AutoPay("100", "", ""))
	tip := sample.Tip(agent, 1_50, `Thanks, "chef"`)
	repeatPayment(t, s, 2500) // more than two batches, all in one millisecond
	sample.Refund(agent, tip, 50)

	file := owner.Get("/app/statement.csv")
	Contains(t, file.Header.Get("Content-Disposition"), "attachment")
	rows := exported(t, file)
	Equal(t, "rows", len(rows), 2503)
	paid := rows[len(rows)-2]
	_, err := time.Parse(time.RFC3339, paid["time"])
	Must(t, err)
	Equal(t, "the tip", paid, map[string]string{
		"time": paid["time"], "type": "capture", "amount": "-1.50", "currency": "USD", "balance": "9998.50", "available": "9998.50", "reserved": "0.00",
		"purchase": "TIP", "merchant": "sandbox-tip-jar", "agent": "Local agent", "agent_description": `Thanks, "chef"`, "payment_id": tip.Resources.PaymentOrderID,
	})
	cents := func(cell string) int64 {
		minor, err := strconv.ParseInt(strings.Replace(cell, ".", "", 1), 10, 64)
		Must(t, err)
		return minor
	}
	balance := agent.Balance().Available
	for _, row := range rows {
		Equal(t, "the running balance", cents(row["balance"]), balance)
		balance -= cents(row["amount"])
	}
	Equal(t, "the balance before the first row", balance, 0)
}
