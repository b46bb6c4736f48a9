package web_test

import (
	"net/http"
	"path"
	"regexp"
	"strings"
	"testing"
	"time"

	. "purser/app/apptest"
	"purser/app/apptest/sample"
	"purser/app/drive"
)

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q should not be in: %s", part, text)
		}
	}
}

func TestHomeLeadsFromAChecklistToBudgetsAndSpending(t *testing.T) {
	t.Parallel()
	s := Start(t, "OAUTH_ACCESS_TOKEN_TTL=60d", "OWNER_SESSION_TTL=60d")
	owner := s.SetUp("USD")
	Contains(t, owner.Get("/app").Text(), "Available $10,000.00", "Get started", "Buy me the e-book", "Nothing spent yet")

	agent := owner.Connect(AutoPay("200", "80", "150"))
	agent.Pay(50_00)
	s.Skip(31 * 24 * time.Hour)
	agent.Pay(20_00)
	sample.Card(agent, "https://shop.example.com", 5_00, "Socks")
	agent.Pay(90_00)
	home := owner.Get("/app")
	Contains(t, home.Text(), "Available $9,925.00 $5.00 reserved", "Sandbox Shop Local agent $90.00 24 hours left", "$70.00 spent in all",
		"$125.00 of $200.00 left Up to $80.00 a payment $125.00 of the daily $150.00 left", "$20.00 in the last 30 days", "$5.00 Under way")
	Contains(t, home.Body, `max="20000" low="2000" optimum="20000" value="12500"`)
	lacks(t, home.Text(), "Get started")

	Contains(t, owner.Get(agent.Connection().LinkURL).Text(), "Spent in all $70.00", "execute_payment get_credential")
	lacks(t, owner.Click("/app", "Reject all").Text(), "Waiting for you")
	Contains(t, owner.Click("/app", "Switch auto-pay off").Text(), "It asks you before every purchase")
	Contains(t, owner.Click("/app", "Revoke").Text(), "Revoked agents Local agent")
}

func TestOneClickFreezesAndOnlyThePasswordThaws(t *testing.T) {
	t.Parallel()
	s := Start(t)
	owner := s.SetUp("USD")
	agent := owner.Connect(AutoPay("2000", "", ""))
	unknown := sample.Fly(s, agent, "payment_unknown", true)
	sample.Card(agent, "https://shop.example.com", 5_00, "Socks")
	prepared := agent.Prepare(1_00)

	Contains(t, owner.Click("/app", "Freeze all spending").Text(), "The wallet is frozen", "You froze it.")
	agent.Refused("wallet_frozen", "prepare_payment", drive.Args{"merchantId": "sandbox-shop", "amount": 1, "currency": "USD"})
	_ = agent.Try("execute_payment", drive.ThreeIDs(prepared)) // refused or failed: the balance below is what counts
	Eventually(t, "the card is closed, and what was sent stays reserved", func() bool { return agent.Balance().Reserved == unknown.Amount })
	agent.HasMoney(10_000_00-unknown.Amount, unknown.Amount)

	Equal(t, "thawing with a cookie alone", owner.Try("/app", "Lift the freeze", nil).Status, http.StatusForbidden)
	Contains(t, owner.Do("/app", "Lift the freeze", nil).Text(), "The freeze is lifted")
	Equal(t, "a payment", State(agent.Pay(1_00)), "SUCCEEDED payment_succeeded")
}

func TestTheOwnerResolvesAnUnknownPaymentEitherWay(t *testing.T) {
	t.Parallel()
	for button, charged := range map[string]bool{"It was charged": true, "It was not charged": false} {
		s := Start(t)
		owner := s.SetUp("USD")
		Contains(t, owner.Get("/app/review").Text(), "Nothing needs review")
		agent := owner.Connect(AutoPay("2000", "", ""))
		order := sample.Fly(s, agent, "payment_unknown", true)

		review := owner.Get(owner.Get("/app").Link("Review a payment"))
		Contains(t, review.Text(), order.AmountFormatted+" to ", "What is known", "Nobody knows yet", "LHR to LIS", "By Local agent", "Reference review_")
		receipt := review.Link("Receipt and timeline")
		Contains(t, owner.Get(receipt).Text(), "Review it", "Sent to review")
		Equal(t, "resolving with a cookie alone", owner.Try("/app/review", button, nil).Status, http.StatusForbidden)
		agent.HasMoney(10_000_00-order.Amount, order.Amount)

		Contains(t, owner.Do("/app/review", button, nil).Text(), "Resolved.", "Nothing needs review", "You found it"+strings.TrimPrefix(button, "It was"))
		again, err := review.Press(t.Context(), button, WithPassword(nil))
		Must(t, err)
		Contains(t, again.Text(), "already resolved")
		left := int64(10_000_00)
		if charged {
			left -= order.Amount
		}
		agent.HasMoney(left, 0)
		lacks(t, owner.Get(receipt).Text(), "Review it")
		Contains(t, owner.Get(receipt).Text(), "The owner reviewed it. "+map[bool]string{true: order.AmountFormatted + " was", false: "Nothing has been"}[charged]+" charged.")
	}
}

func TestADisputedChargeCanOnlyBeAcknowledged(t *testing.T) {
	t.Parallel()
	s := Start(t)
	owner := s.SetUp("USD")
	agent := owner.Connect(AutoPay("2000", "", ""))
	order := sample.Fly(s, agent, "ticketing_timeout", true)
	review := owner.Get("/app/review").Text()
	Contains(t, review, order.AmountFormatted+" was charged")
	lacks(t, review, "It was not charged")
	Contains(t, owner.Do("/app/review", "Mark as reviewed", nil).Text(), "Nothing needs review")
	agent.HasMoney(10_000_00-order.Amount, 0)
}

func TestTheAuditLogFiltersByAgentAndTool(t *testing.T) {
	t.Parallel()
	s := Start(t)
	owner := s.SetUp("USD")
	local, cursor := owner.Connect(AutoPay("100", "", "")), owner.ConnectClient("cursor", nil)
	local.Pay(1_00)
	cursor.Refused("not_found", "get_operation", drive.Args{"operationId": "op_none"})
	for range 55 {
		cursor.Balance()
	}
	local.Balance()
	cursorID := path.Base(cursor.Connection().LinkURL)

	row := regexp.MustCompile(`(\w+(?: not_found)?) (Local agent|Cursor|You)\b`)
	count := func(query string) map[string]int {
		counts := map[string]int{}
		for link := "/app/audit?" + query; link != ""; {
			page := owner.Get(link)
			_, rows, _ := strings.Cut(page.Text(), " Show ")
			for _, found := range row.FindAllString(rows, -1) {
				counts[found]++
			}
			link = page.Link("Older")
		}
		return counts
	}
	Equal(t, "by tool", count("tool=get_wallet_balance"), map[string]int{"get_wallet_balance Cursor": 55, "get_wallet_balance Local agent": 1})
	Equal(t, "by agent", count("agent="+cursorID), map[string]int{"get_wallet_balance Cursor": 55, "get_operation not_found Cursor": 1, "get_wallet_connection Cursor": 1})
	Equal(t, "by both", count("tool=execute_payment&agent="+cursorID), map[string]int{})
	owner.Click("/app", "Freeze all spending")
	Equal(t, "the owner's own", count("tool=freeze"), map[string]int{"freeze You": 1})
}

func TestApprovalsAndReceiptsSayWhatTheyAreFor(t *testing.T) {
	t.Parallel()
	w := sample.Month(t)
	w.AskForEverything()
	for name, parts := range map[string][]string{
		"approval-checkout": {"Claude Code Verified asks to pay $144.32 To Sandbox Shop (sandbox-shop)", "per-payment limit of $100.00", "Cap", "Time left: 24 hours"},
		"approval-card":     {"$189.00 To cycles.example.com", "The agent says 1 × Touring saddle"},
		"approval-budget":   {"auto-pay budget of $1,500.00", "Per payment $150.00", "Any merchant", "monthly", "It replaces"},
		"approval-advance":  {"one later purchase of up to $240.00 To tickets.example.com"},
		"approval-flight":   {"Trip helper Unverified", "LHR to LIS", "The price is fetched again"},
		"approval-approved": {"Approved up to $7.50", "Paid $7.50", "Receipt"},
		"approval-rejected": {"Rejected Nothing was charged"},
		"receipt-tip":       {"Tip $5.00 To Sandbox Tip Jar", "The agent said Thanks for the recipe", "Its auto-pay limits", "Timeline"},
		"receipt-checkout":  {"$24.44 was charged, and $6.00 of it has been refunded", "Mug", "Merchant's order", "A refund of $6.00 was credited"},
		"receipt-flight":    {"Flight", "LHR to LIS", "was charged"},
		"receipt-card":      {"$34.90 To books.example.com", "A field guide to mosses"},
	} {
		Contains(t, w.Owner.Get(w.Pages[name]).Text(), parts...)
	}
	Contains(t, w.Owner.Get("/app").Text(), "in the last 30 days, and $6.00 came back")
	Contains(t, w.Owner.Do(w.Pages["approval-advance"], "Approve", nil).Text(), "Nothing is paid yet")
	sample.Card(w.Shopper, "https://tickets.example.com", 200_00, "Two tickets")
	Contains(t, w.Owner.Get(w.Pages["approval-advance"]).Text(), "The agent has used this approval")
	Contains(t, w.Owner.Do(w.Pages["approval-budget"], "Approve", nil).Text(), "These are now its auto-pay limits")
	lacks(t, w.Owner.Get(w.Pages["approval-held"]).Body, `name="cap"`)
	lacks(t, w.Owner.Get(w.Pages["approval-card"]).Text(), "Answer on your phone") // a phone cannot reach loopback
}

func TestTheGuideNeedsNoSignInAndShowsLiveSettings(t *testing.T) {
	t.Parallel()
	s := Start(t, "LIMITS_OPEN_ORDERS=7")
	guide := s.Stranger().Get("/docs")
	Contains(t, guide.Text(), s.URL+"/mcp", "payment:autopay", "execute_payment", "clink://skill/rules", "MANUAL_REVIEW",
		"travel_order.final", "approval_cap_exceeded", "limits.open_orders 7", `"method":"tools/call"`)
	Contains(t, guide.Body, `id="`+strings.TrimPrefix(guide.Link("Limits"), "#")+`"`)
}
