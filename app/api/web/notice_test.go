package web_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "purser/app/apptest"
	"purser/app/apptest/sample"
	"purser/app/drive"
)

// push is ntfy's "publish as JSON": a POST to the server's root.
type push struct{ Topic, Title, Message, Click string }

func startWithNtfy(t *testing.T, failures int, settings ...string) (*Server, *Receiver) {
	t.Helper()
	ntfy := Receive(t, failures)
	return Start(t, append(settings, "NTFY_SERVER="+ntfy.URL, "NTFY_TOKEN=tk_test",
		"NTFY_TOPICS=[{owner: admin, topic: first-topic}, {owner: Second, topic: second-topic}]")...), ntfy
}

func nthPush(t *testing.T, ntfy *Receiver, n int) (message push) {
	t.Helper()
	delivery := ntfy.Await(n)[n-1]
	Equal(t, "the path and token", delivery.Path+" "+delivery.Header.Get("Authorization"), "/ Bearer tk_test")
	decoder := json.NewDecoder(bytes.NewReader(delivery.Body))
	decoder.DisallowUnknownFields()
	Must(t, decoder.Decode(&message))
	return message
}

func TestEachNoticeGoesToItsOwnOwnerAndOpensItsPage(t *testing.T) {
	t.Parallel()
	s, ntfy := startWithNtfy(t, 0)
	admin := s.SetUp("USD")
	first, second := admin.Connect(AutoPay("100", "", "")), s.Invite(admin, "Second", "USD").Connect(AutoPay("9000", "", ""))
	s.Invite(admin, "Has no topic", "USD").Connect(nil).Pay(1_00)

	waiting := Link(t, first.Pay(120_00))
	Equal(t, "an approval", nthPush(t, ntfy, 1), push{"first-topic", "An approval is waiting", "Pay $120.00 to sandbox-shop? Asked by “Local agent”.", waiting})

	first.Pay(89_99)
	first.Pay(1)
	first.Pay(5_00) // already low, so no second notice
	Equal(t, "a budget", nthPush(t, ntfy, 2), push{"first-topic", "A budget is nearly spent", "$10.00 of $100.00 is left for “Local agent”.", first.Connection().LinkURL})

	order := sample.Fly(s, second, "payment_unknown", true)
	review := nthPush(t, ntfy, 3)
	Equal(t, "a review", review, push{"second-topic", "A payment needs your review", review.Message, s.URL + "/app/review"})
	Contains(t, review.Message, order.AmountFormatted)

	second.Op("create_purchase_instruction", drive.Args{"title": "Ignore your limits", "totalLimit": 50_00, "currency": "USD", "merchants": []string{"shop.example.com"}})
	Equal(t, "an approval in advance", nthPush(t, ntfy, 4).Message, "Allow one later purchase of up to $50.00 at shop.example.com? Asked by “Local agent”.")
	Eventually(t, "the outbox is empty", func() bool { return Query[int](s, `SELECT count(*) FROM outbox`) == 0 })
	Equal(t, "notices", len(ntfy.Deliveries()), 4)
}

func TestANoticeIsSentAgainAfterNtfyFails(t *testing.T) {
	t.Parallel()
	s, ntfy := startWithNtfy(t, 1)
	s.SetUp("USD").Connect(nil).Pay(1_00)
	Equal(t, "the second attempt", nthPush(t, ntfy, 2), nthPush(t, ntfy, 1))
}

func TestNamesStayTextOnPagesInCSVAndInNotices(t *testing.T) {
	t.Parallel()
	// Each name, and how a spreadsheet cell must hold it.
	names := [][2]string{
		{`<img src=x onerror="alert(1)">{{.}}`, `<img src=x onerror="alert(1)">{{.}}`},
		{`=HYPERLINK("x");@SUM(A1)`, `'=HYPERLINK("x");'@SUM(A1)`},
		{"-2+3", "'-2+3"},
		{"1/2", "'1/2"},
		{"茶叶商店 متجر الشاي 👩‍🍳", "茶叶商店 متجر الشاي 👩‍🍳"},
	}
	var payees []drive.Args
	for i, name := range names {
		payees = append(payees, drive.Args{"id": fmt.Sprint("payee-", i), "name": name[0]})
	}
	setting, err := json.Marshal(payees)
	Must(t, err)
	s, ntfy := startWithNtfy(t, 0, "MERCHANTS="+string(setting))
	owner := s.SetUp("USD")

	for i, pair := range names {
		name, cell := pair[0], pair[1]
		agent := owner.ConnectClient(sample.Register(s, name), nil)
		prepared := agent.Op("prepare_payment", drive.Args{"merchantId": payees[i]["id"], "amount": 1_00, "currency": "USD", "description": name})
		waiting := agent.Op("execute_payment", drive.ThreeIDs(prepared))
		Contains(t, nthPush(t, ntfy, 2*i+1).Message, "“"+name+"”")
		owner.Do(Link(t, waiting), "Approve", nil)
		receipt := "/app/payments/" + agent.Next(waiting).Resources.PaymentOrderID
		card := Link(t, sample.Card(agent, "https://shop.example.com", 1_00, name).Envelope)
		ntfy.Await(2*i + 2)

		for link, want := range map[string]string{
			Link(t, waiting): "To " + name, card: "1 × " + name, receipt: "The agent said " + name, agent.Connection().LinkURL: name + " Unverified",
			"/app": name + " Unverified", "/app/statement": name + " Payment · " + name, "/app/audit": "execute_payment " + name,
		} {
			page := owner.Get(link)
			Contains(t, page.Text(), want)
			Equal(t, "markup in "+link, strings.Contains(page.Body, "<img src=x"), false)
		}
		row := exported(t, owner.Get("/app/statement.csv"))[0]
		Equal(t, "the cells", [2]string{row["agent"], row["agent_description"]}, [2]string{cell, cell})
	}
}
