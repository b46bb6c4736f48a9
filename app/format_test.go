package app_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"purser/app"
	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/core/operation"
	"purser/app/drive"
)

// sample is a database as a release wrote it, with what that release said of it.
type sample struct {
	Now                 time.Time
	RefreshToken        string
	Available, Reserved int64
	// Operations are by what they stand for.
	Operations map[string]mcp.Envelope
	Rows       map[string]int
	Database   []byte
}

func TestEveryFormatOpensWhole(t *testing.T) {
	t.Parallel()
	newest := 1 + len(app.Migrations)
	if _, err := os.Stat(samplePath(newest)); err != nil && *update {
		writeSample(t, samplePath(newest))
	}
	for format := 1; format <= newest; format++ {
		file, err := os.Open(samplePath(format))
		Must(t, err)
		defer file.Close()
		content, err := gzip.NewReader(file)
		Must(t, err)
		var kept sample
		Must(t, json.NewDecoder(content).Decode(&kept))
		openSample(t, kept)
	}
}

func samplePath(format int) string { return fmt.Sprintf("testdata/format-%d.json.gz", format) }

// layout is the schema, less its comments, spacing and quotes.
func layout(s *Server) []string {
	schema := Query[string](s, `SELECT group_concat(sql, char(10) || '|' ORDER BY name) FROM sqlite_schema`)
	return strings.Split(regexp.MustCompile(`--.*|[\s"]`).ReplaceAllString(schema, ""), "|")
}

func openSample(t *testing.T, kept sample) {
	s := Start(t)
	fresh := layout(s)
	s.Stop()
	Must(t, os.WriteFile(s.Database, kept.Database, 0o600))
	s.Skip(time.Until(kept.Now))
	s.Restart()

	Equal(t, "the schema, which a change must also reach by a migration", layout(s), fresh)
	Must(t, app.Verify(io.Discard, s.Database, ""))
	for table, count := range kept.Rows {
		Equal(t, "rows of "+table, Query[int](s, `SELECT count(*) FROM `+table), count)
	}
	owner := s.Stranger()
	owner.Do("/app", "Sign in", drive.Fields{"name": "Admin"})
	token, err := owner.Authorize("local").Refresh(t.Context(), kept.RefreshToken)
	Must(t, err)
	agent, ops := owner.Using(token.AccessToken), kept.Operations
	agent.HasMoney(kept.Available, kept.Reserved)
	for name, was := range ops {
		is := agent.Read(was)
		Equal(t, name, []any{State(is), is.Revision, is.Resources, is.Messages}, []any{State(was), was.Revision, was.Resources, was.Messages})
	}

	// What was under way can be finished.
	for _, name := range []string{"a waiting flight", "a held flight"} {
		owner.Do(Link(t, agent.Read(ops[name])), "Approve", nil)
		Eventually(t, name+" is booked", func() bool { return agent.Read(ops[name]).Status == operation.Succeeded })
	}
	Equal(t, "the checkout", State(agent.Op("complete_checkout", drive.ThreeIDs(ops["an open checkout"]))), "SUCCEEDED order_placed")
	Equal(t, "the card", agent.Op("get_credential", sampleCard).OperationID, ops["a card"].OperationID)
	agent.Op("start_refund", drive.Args{"orderId": ops["a payment"].OperationID, "amount": 7_50})
	agent.Refused("refund_exceeds_payment", "start_refund", drive.Args{"orderId": ops["a payment"].OperationID, "amount": 7_51})
	Must(t, app.Verify(io.Discard, s.Database, ""))
}

var sampleCard = drive.Args{"merchantUrl": "https://shop.example/pay", "amount": 30_00, "currency": "USD"}

func writeSample(t *testing.T, path string) {
	s := Start(t, "LIMITS_REVIEW_AFTER=200ms")
	owner := s.SetUp("USD")
	s.Invite(owner, "Other", "JPY").PersonalToken("A script")
	signIn := owner.Authorize("local")
	code, err := signIn.Allow(t.Context(), WithPassword(AutoPay("5000", "500", "4000")))
	Must(t, err)
	token, err := signIn.Redeem(t.Context(), code)
	Must(t, err)
	agent := owner.Using(token.AccessToken)

	rest := func(op mcp.Envelope) mcp.Envelope {
		for op = agent.Read(op); op.Status == operation.Waiting; {
			op = agent.Next(op)
		}
		return op
	}
	flight := func(cabin, scenario string, autoPay bool) mcp.Envelope {
		offers := Call[mcp.Offers](agent, "search_flights", drive.Args{
			"origin": "SFO", "destination": "JFK", "date": s.Now().AddDate(0, 1, 0).Format(time.DateOnly), "cabin": cabin, "sandboxScenario": scenario,
		})
		return rest(mcp.Envelope{OperationID: Call[mcp.TravelOrder](agent, "create_travel_order", drive.Args{"quoteId": offers.Offers[0].QuoteID, "autoPay": autoPay}).OrderID})
	}
	basket := drive.Args{"merchant": "sandbox-shop", "items": drive.Args{"id": "ebook", "quantity": 1}, "buyer": drive.Args{"email": "buyer@example.com"}}
	paid := agent.Pay(12_50)
	kept := sample{RefreshToken: token.RefreshToken, Rows: map[string]int{}, Operations: map[string]mcp.Envelope{
		"a payment":          paid,
		"a refund":           rest(agent.Op("execute_refund", drive.ThreeIDs(agent.Op("start_refund", drive.Args{"orderId": paid.OperationID, "amount": 5_00})))),
		"a booked flight":    flight("economy", "", true),
		"a flight in review": flight("economy", "payment_unknown", true),
		"a held flight":      flight("economy", "", false),
		"a waiting flight":   flight("first", "", true),
		"an order":           agent.Op("complete_checkout", drive.ThreeIDs(agent.Op("create_checkout", basket))),
		"an open checkout":   agent.Op("create_checkout", basket),
		"a card":             rest(agent.Op("get_credential", sampleCard)),
		"an instruction":     agent.Op("create_purchase_instruction", drive.Args{"title": "Later", "totalLimit": 9_00, "currency": "USD", "merchants": "a.example"}),
	}}
	owner.Get(Link(t, kept.Operations["an instruction"]) + "?state=a")
	balance := agent.Balance()
	s.Stop()

	kept.Now, kept.Available, kept.Reserved = s.Now().UTC(), balance.Available, balance.Reserved
	for table := range strings.SplitSeq(Query[string](s, `SELECT group_concat(name) FROM sqlite_schema WHERE type = 'table'`), ",") {
		kept.Rows[table] = Query[int](s, `SELECT count(*) FROM `+table)
	}
	kept.Database, err = os.ReadFile(s.Database)
	Must(t, err)
	var packed bytes.Buffer
	content := gzip.NewWriter(&packed)
	Must(t, cmp.Or(json.NewEncoder(content).Encode(kept), content.Close(), os.WriteFile(path, packed.Bytes(), 0o644)))
}
