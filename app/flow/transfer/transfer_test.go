package transfer_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/drive"
)

const (
	opening = 10_000_00
	paid    = "SUCCEEDED payment_succeeded"
)

func TestConcurrentPaymentsSpendExactlyTheLimit(t *testing.T) {
	t.Parallel()
	for name, consent := range map[string]drive.Fields{"total": AutoPay("50", "1", ""), "daily": AutoPay("500", "1", "50")} {
		s := Start(t)
		agent := s.SetUp("USD").Connect(consent)
		var succeeded, asked, refused atomic.Int32
		AtOnce(200, func(int) {
			op, err := drive.Call[mcp.Envelope](t.Context(), agent.Agent, "execute_payment", drive.ThreeIDs(agent.Prepare(1_00)))
			switch {
			case State(op) == paid:
				succeeded.Add(1)
			case State(op) == "REDIRECT_USER "+name+"_limit_exceeded":
				asked.Add(1)
			case err != nil && strings.HasPrefix(err.Error(), "too_many_open_orders"):
				refused.Add(1)
			}
		})
		Equal(t, name+": paid, asked and refused", [3]int32{succeeded.Load(), asked.Load(), refused.Load()}, [3]int32{50, 5, 145})
		agent.HasMoney(opening-50_00, 0)
	}
}

func TestTheSameIDsPayOnce(t *testing.T) {
	t.Parallel()
	s := Start(t)
	agent := s.SetUp("USD").Connect(AutoPay("100", "", ""))
	ids := drive.ThreeIDs(agent.Prepare(12_50))
	answers := make([]mcp.Envelope, 50)
	AtOnce(len(answers), func(i int) { answers[i] = agent.Op("execute_payment", ids) })
	s.Restart()
	for _, answer := range append(answers, agent.Op("execute_payment", ids)) {
		Equal(t, "the state", State(answer), paid)
		Equal(t, "the answer", answer, answers[0])
	}
	agent.HasMoney(opening-12_50, 0)
	Equal(t, "the budget left", agent.Connection().Mandate.TotalRemaining, 87_50)
}

func TestOtherIDsAreNotClaimable(t *testing.T) {
	t.Parallel()
	s := Start(t)
	owner := s.SetUp("USD")
	agent, sibling := owner.Connect(AutoPay("100", "", "")), owner.Connect(AutoPay("100", "", ""))
	op := agent.Prepare(1_00)
	for field, wrong := range map[string]any{"actionId": "act_other", "expectedRevision": op.Revision + 1} {
		ids := drive.ThreeIDs(op)
		ids[field] = wrong
		agent.Refused("action_not_claimable", "execute_payment", ids)
	}
	Equal(t, "another connection's read", sibling.Read(op), op)
	sibling.Refused("action_not_claimable", "execute_payment", drive.ThreeIDs(op))

	waiting := agent.Pay(200_00)
	agent.Refused("action_not_claimable", "execute_payment", drive.ThreeIDs(waiting))

	s.Skip(16 * time.Minute)
	agent.Refused("action_not_claimable", "execute_payment", drive.ThreeIDs(op))
	Equal(t, "the abandoned payment", State(agent.Next(op)), "FAILED action_expired")
	agent.HasMoney(opening, 0)
}

func TestEveryCurrencyIsRightToTheLastDigit(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		currency, limit, summary, left string
		opening                        int64
	}{
		{"JPY", "1,251", "Pay ¥1,251 to", "¥8,749", 10_000},
		{"KWD", "1.251", "Pay KWD 1.251 to", "KWD 9,998.749", 10_000_000},
		{"EUR", "12,51", "Pay €12.51 to", "€9,987.49", 10_000_00},
	} {
		owner := Start(t).SetUp(tc.currency)
		agent := owner.Connect(AutoPay(tc.limit, "", ""))
		Equal(t, "one over the limit", State(agent.Pay(1252)), "REDIRECT_USER per_payment_limit_exceeded")
		op := agent.Prepare(1251)
		Contains(t, op.NextAction.Params.Summary, tc.summary)
		Equal(t, "at the limit", State(agent.Op("execute_payment", drive.ThreeIDs(op))), paid)
		Equal(t, "one more", State(agent.Pay(1)), "REDIRECT_USER total_limit_exceeded")
		agent.HasMoney(tc.opening-1251, 0)
		Equal(t, "the balance", agent.Balance().AvailableFormatted, tc.left)
		Contains(t, owner.Get("/app").Text(), tc.left)
	}
}

func TestTheDailyLimitFreesEachPaymentAfter24Hours(t *testing.T) {
	t.Parallel()
	s := Start(t, "OAUTH_ACCESS_TOKEN_TTL=10d")
	agent := s.SetUp("USD").Connect(AutoPay("1000", "", "100"))
	s.Skip(time.Until(time.Now().UTC().Truncate(24 * time.Hour).Add(42*time.Hour + 10*time.Second))) // 18:00 tomorrow
	left := func(when string, want int64) {
		t.Helper()
		Equal(t, when, *agent.Connection().Mandate.DailyRemaining, want)
	}
	agent.Pay(60_00)
	s.Skip(5 * time.Hour)
	agent.Pay(40_00)
	s.Skip(2 * time.Hour)
	left("after midnight", 0)
	s.Skip(17*time.Hour - time.Minute)
	left("just before the first is a day old", 0)
	s.Skip(2 * time.Minute)
	left("just after", 60_00)
	Equal(t, "a cent more than was freed", State(agent.Pay(60_01)), "REDIRECT_USER daily_limit_exceeded")
	s.Skip(5 * time.Hour)
	left("once the second is a day old", 100_00)

	agent.Pay(30_00)
	s.Skip(-time.Hour)
	agent.Pay(10_00)
	left("with the clock set back", 20_00)
}

func TestAnApprovalPaysForItsOwnPurchaseAndNoOther(t *testing.T) {
	t.Parallel()
	owner := Start(t).SetUp("USD")
	agent := owner.Connect(AutoPay("100", "20", ""))
	first, twin := agent.Pay(30_00), agent.Pay(30_00)
	Contains(t, owner.Get(Link(t, first)).Text(), "Local agent", "$30.00", "sandbox-shop", "over the per-payment limit of $20.00")
	Contains(t, owner.Try(Link(t, first), "Approve", WithPassword(drive.Fields{"cap": "29.99"})).Text(), "below the price")

	Contains(t, owner.Do(Link(t, first), "Approve", drive.Fields{"cap": "5,000"}).Text(), "Approved up to $5,000.00")
	Equal(t, "the approved payment", State(agent.Next(first)), paid)
	Equal(t, "its twin", agent.Read(twin), twin)
	Equal(t, "a later one", State(agent.Pay(30_00)), "REDIRECT_USER per_payment_limit_exceeded")
	agent.HasMoney(opening-30_00, 0)
	Equal(t, "the standing budget", agent.Connection().Mandate.TotalRemaining, 100_00)
}

func TestOnlyAVerifiedOwnerApprovesAndSilenceNeverDoes(t *testing.T) {
	t.Parallel()
	for onTimeout, code := range map[string]string{"reject": "approval_timed_out", "expire": "approval_expired"} {
		s := Start(t, "APPROVAL_WINDOW=10m", "APPROVAL_ON_TIMEOUT="+onTimeout)
		owner := s.SetUp("USD")
		agent := owner.Connect(nil)
		ignored, rejected := agent.Pay(1_00), agent.Pay(2_00)
		Equal(t, "with no mandate", State(ignored), "REDIRECT_USER auto_pay_off")
		for _, password := range []string{"", "a wrong guess"} {
			Equal(t, "approving with "+password, owner.Try(Link(t, ignored), "Approve", drive.Fields{"password": password}).Status, http.StatusForbidden)
		}
		owner.Click(Link(t, rejected), "Reject")
		Equal(t, "rejected", State(agent.Next(rejected)), "FAILED approval_rejected")

		page := owner.Get(Link(t, ignored))
		s.Skip(10 * time.Minute)
		late, err := page.Press(t.Context(), "Approve", WithPassword(nil))
		Must(t, err)
		Equal(t, "a late approval", late.Status, http.StatusConflict)
		Equal(t, "unanswered", State(agent.Next(ignored)), "FAILED "+code)
		agent.HasMoney(opening, 0)
	}
}

func TestAtTheOpenOrderLimitOnlyWhatNeedsTheOwnerIsRefused(t *testing.T) {
	t.Parallel()
	owner := Start(t, "LIMITS_OPEN_ORDERS=2").SetUp("USD")
	agent := owner.Connect(AutoPay("100", "10", ""))
	waiting := []mcp.Envelope{agent.Pay(20_00), agent.Pay(20_00)}
	ids := drive.ThreeIDs(agent.Prepare(20_00))
	refusal := agent.Refused("too_many_open_orders", "execute_payment", ids)
	Equal(t, "inside the mandate", State(agent.Pay(1_00)), paid)

	owner.Click(refusal.LinkURL, "Reject all")
	for _, op := range waiting {
		Equal(t, "after reject all", State(agent.Next(op)), "FAILED approval_rejected")
	}
	Equal(t, "the same ids", State(agent.Op("execute_payment", ids)), "REDIRECT_USER per_payment_limit_exceeded")
	Equal(t, "open orders", agent.Connection().OpenOrders, 1)
}

func TestAShortBalanceWaitsForFundsAndThenForTheAgent(t *testing.T) {
	t.Parallel()
	owner := Start(t, "SANDBOX_OPENING_BALANCE=10").SetUp("USD")
	agent := owner.Connect(AutoPay("100", "", ""))
	short := agent.Pay(25_00)
	Equal(t, "the state", State(short), "SETUP_REQUIRED insufficient_funds")
	Equal(t, "setup_kind", short.NextAction.Params.SetupKind, "FUNDS")
	Equal(t, "a top-up by cookie alone", owner.Try(Link(t, short), "Add funds", drive.Fields{"amount": "15"}).Status, http.StatusForbidden)

	owner.Do(Link(t, short), "Add funds", drive.Fields{"amount": "$15"})
	ready := agent.Next(short)
	Equal(t, "once funded", State(ready), "CONFIRM")
	agent.HasMoney(25_00, 0)
	Equal(t, "executed again", State(agent.Op("execute_payment", drive.ThreeIDs(ready))), paid)
	agent.HasMoney(0, 0)
}

func TestNarrowingBindsAtOnce(t *testing.T) {
	t.Parallel()
	owner := Start(t).SetUp("USD")
	agent, witness := owner.Connect(AutoPay("100", "", "")), owner.Connect(nil)
	page := agent.Connection().LinkURL
	prepared := drive.ThreeIDs(agent.Prepare(5_00))

	owner.Click("/app", "Freeze all spending")
	agent.Refused("wallet_frozen", "execute_payment", prepared)
	Equal(t, "why not", agent.Connection().AutoPayBlockedBy.Code, "wallet_frozen")
	Equal(t, "lifting by cookie alone", owner.Try("/app", "Lift the freeze", nil).Status, http.StatusForbidden)
	owner.Do("/app", "Lift the freeze", nil)

	owner.Click(page, "Switch auto-pay off")
	Equal(t, "canAutoPay", agent.Connection().CanAutoPay, false)
	waiting := agent.Op("execute_payment", prepared)
	Equal(t, "with auto-pay off", State(waiting), "REDIRECT_USER auto_pay_off")

	owner.Click(page, "Revoke")
	Equal(t, "the next call", Status(t, agent.Try("get_wallet_balance", nil)).Status, http.StatusUnauthorized)
	Equal(t, "its waiting payment", State(witness.Next(waiting)), "FAILED connection_revoked")
	Contains(t, owner.Get(Link(t, waiting)).Text(), "Cancelled", "The owner revoked this connection")
	witness.HasMoney(opening, 0)
}

func TestBadInputNamesTheFieldAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := Start(t)
	agent := s.SetUp("USD").Connect(AutoPay("100", "", ""))
	for _, tc := range []struct {
		field string
		value any
		code  string
	}{
		{"amount", 0, "invalid_argument"}, {"amount", -5, "invalid_argument"}, {"amount", 12.5, "invalid_argument"},
		{"amount", "12.00", "invalid_argument"}, {"amount", 1e18, "invalid_argument"}, {"amount", nil, "invalid_argument"},
		{"currency", "EUR", "unsupported_currency"}, {"currency", "dollars", "unsupported_currency"},
		{"merchantId", "nobody", "not_found"}, {"merchantId", "sandbox-tip-jar", "not_found"},
		{"description", strings.Repeat("x", 501), "invalid_argument"}, {"walletId", "wal_1", "invalid_argument"},
	} {
		args := drive.Args{"merchantId": "sandbox-shop", "amount": 100, "currency": "USD"}
		args[tc.field] = tc.value
		Contains(t, agent.Refused(tc.code, "prepare_payment", args).Message, tc.field)
	}
	Equal(t, "Operations", Query[int](s, `SELECT count(*) FROM operations`), 0)
	loose := agent.Op("prepare_payment", drive.Args{"merchantId": " sandbox-shop", "amount": "100", "currency": "usd", "description": nil})
	Contains(t, loose.NextAction.Params.Summary, "$1.00")
}

func TestTransactionsArePagedAndOnlyThisConnections(t *testing.T) {
	t.Parallel()
	owner := Start(t).SetUp("USD")
	agent := owner.Connect(AutoPay("100", "", ""))
	owner.Connect(AutoPay("100", "", "")).Pay(99)
	for amount := range int64(5) {
		agent.Pay(amount + 1)
	}
	var amounts []int64
	for cursor, more := "", true; more; {
		page := Call[mcp.Transactions](agent, "list_transactions", drive.Args{"limit": 2, "cursor": cursor})
		for _, payment := range page.Transactions {
			amounts = append(amounts, payment.Amount)
		}
		cursor, more = page.NextCursor, page.NextCursor != ""
	}
	Equal(t, "amounts", amounts, []int64{5, 4, 3, 2, 1})
	Contains(t, agent.Refused("invalid_argument", "list_transactions", drive.Args{"cursor": "zzz"}).Message, "cursor")
}

func TestAReleaseWakesAPaymentThatWaitsForFunds(t *testing.T) {
	t.Parallel()
	agent := Start(t, "SANDBOX_OPENING_BALANCE=30").SetUp("USD").Connect(AutoPay("100", "", ""))
	card := agent.Op("get_credential", drive.Args{"merchantUrl": "https://shop.example", "amount": 20_00, "currency": "USD"})
	short := agent.Pay(20_00)
	Equal(t, "with the money reserved", State(short), "SETUP_REQUIRED insufficient_funds")
	Must(t, agent.Try("confirm_result", drive.Args{
		"orderId": card.Resources.PaymentOrderID, "paymentExecutionDetailId": card.Resources.PaymentDetailID, "operationId": card.OperationID, "outcome": "NOT_SUBMITTED",
	}))
	Equal(t, "once it is free", State(agent.Next(short)), "CONFIRM")
}

func TestAPayeeThatHasLeftTheConfigIsNotPaid(t *testing.T) {
	t.Parallel()
	s := Start(t)
	agent := s.SetUp("USD").Connect(AutoPay("100", "", ""))
	prepared := agent.Prepare(1_00)
	s.Restart("MERCHANTS=[]")
	Equal(t, "the payment", State(agent.Op("execute_payment", drive.ThreeIDs(prepared))), "FAILED not_found")
	agent.HasMoney(10_000_00, 0)
}
