package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	. "purser/app/apptest"
	"purser/app/core/link"
	"purser/app/drive"
)

func TestFormsNeedTheirTokenAndPagesRefuseFraming(t *testing.T) {
	t.Parallel()
	s := Start(t)
	owner := s.SetUp("USD")
	agent := owner.Connect(nil)
	approval := Link(t, agent.Pay(1_00))
	for _, page := range []string{"/app", approval, owner.Authorize("local").URL(), "/app/nothing"} {
		Contains(t, owner.Get(page).Header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
	}

	action, values, err := owner.Get(approval).Form("Reject")
	Must(t, err)
	_, strangers, err := s.Stranger().Get("/app").Form("Sign in")
	Must(t, err)
	for _, csrf := range []string{"", strangers.Get("csrf")} {
		page, err := owner.Post(t.Context(), action, url.Values{"decision": {"reject"}, "csrf": {csrf}})
		Must(t, err)
		Equal(t, "with the token "+csrf, page.Status, http.StatusForbidden)
	}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+action, strings.NewReader(values.Encode()))
	Must(t, err)
	request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Sec-Fetch-Site": {"same-site"}}
	response, err := owner.HTTP.Do(request)
	Must(t, err)
	response.Body.Close()
	Equal(t, "from another port", response.StatusCode, http.StatusForbidden)
	Equal(t, "open orders", agent.Connection().OpenOrders, 1)
}

func TestSignInReturnsOnlyToOurOwnPages(t *testing.T) {
	t.Parallel()
	s := Start(t)
	s.SetUp("USD")
	for next, want := range map[string]string{
		"/app/security": "/app/security", "//elsewhere.example/app": "/app", "https://elsewhere.example/": "/app", "/\\elsewhere.example": "/app",
	} {
		page := s.Stranger().Do("/app/sign-in?next="+url.QueryEscape(next), "Sign in", drive.Fields{"name": " aDMIN "})
		Equal(t, next, page.URL.String(), s.URL+want)
	}
}

func TestGuessingIsThrottledWithoutLockingTheOwnerOut(t *testing.T) {
	t.Parallel()
	s := Start(t)
	owner := s.SetUp("USD")
	agent := owner.Connect(AutoPay("100", "", ""))
	signIn := func(browser *Owner, password string) int {
		return browser.Try("/app/sign-in", "Sign in", drive.Fields{"name": "Admin", "password": password}).Status
	}
	exhaust := func(guess func() int) {
		t.Helper()
		guesses := 0
		for guess() == http.StatusForbidden && guesses < 20 {
			guesses++
		}
		if guesses < 10 || guesses > 12 {
			t.Fatalf("%d guesses were allowed", guesses)
		}
	}
	exhaust(func() int { return signIn(s.Stranger(), "a guess") })
	Equal(t, "a new browser, with the password", signIn(s.Stranger(), Password), http.StatusTooManyRequests)
	owner.Click("/app/security", "Sign out")
	Equal(t, "the owner's own browser", signIn(owner, Password), http.StatusOK)

	exhaust(func() int {
		return owner.Try("/app", "Add funds", drive.Fields{"amount": "1", "password": "a guess"}).Status
	})
	Must(t, owner.Try(agent.Connection().LinkURL, "Save limits", drive.Fields{"total_limit": "5", "per_payment_limit": "5", "password": "a guess"}).Err())
	owner.Click("/app", "Revoke")

	s.Skip(30 * time.Second)
	Equal(t, "a new browser, later", signIn(s.Stranger(), Password), http.StatusOK)
}

func TestAMandateKeepsItsSpendingThroughEditsAndSignIns(t *testing.T) {
	t.Parallel()
	owner := Start(t).SetUp("USD")
	agent := owner.Connect(AutoPay("100", "50", "80"))
	agent.Pay(30_00)
	page := agent.Connection().LinkURL
	left := func(a *Agent) int64 { return a.Connection().Mandate.TotalRemaining }

	for _, wider := range []drive.Fields{{"total_limit": "100.01"}, {"per_payment_limit": "51"}, {"daily_limit": "81"}, {"daily_limit": ""}} {
		Equal(t, "widening by cookie alone", owner.Try(page, "Save limits", wider).Status, http.StatusForbidden)
	}
	stale := owner.Get(page)
	Must(t, owner.Try(page, "Save limits", drive.Fields{"total_limit": "60"}).Err())
	Equal(t, "after lowering", left(agent), 30_00)
	refused, err := stale.Press(t.Context(), "Save limits", WithPassword(nil))
	Must(t, err)
	Equal(t, "a page from before the change", refused.Status, http.StatusConflict)

	owner.Click(page, "Switch auto-pay off")
	Equal(t, "switching on by cookie alone", owner.Try(page, "Switch auto-pay on", nil).Status, http.StatusForbidden)
	owner.Do(page, "Switch auto-pay on", drive.Fields{"total_limit": "200"})
	Equal(t, "after raising", left(agent), 170_00)

	again, err := owner.Authorize("local").Connect(t.Context(), WithPassword(nil))
	Must(t, err)
	Equal(t, "after signing in again", owner.Using(again.Token).Connection(), agent.Connection())
	Equal(t, "still", left(agent), 170_00)
	narrow := owner.Reconnect(nil, "wallet:read", "payment:execute")
	Equal(t, "a token that did not ask for auto-pay", State(narrow.Pay(1)), "REDIRECT_USER auto_pay_not_granted")
	Equal(t, "the one that did", State(agent.Pay(1)), "SUCCEEDED payment_succeeded")
}

func TestEverySpellingOfAnAmountGivesTheSameMandate(t *testing.T) {
	t.Parallel()
	owner := Start(t).SetUp("USD")
	for _, pair := range [][2]string{{"1250.5", "12,50"}, {"1,250.50", "$12.50"}, {"1 250,50", "12.5"}} {
		limits := owner.Connect(AutoPay(pair[0], pair[1], "")).Connection().Mandate
		Equal(t, pair[0], [2]int64{limits.TotalLimit, limits.PerPaymentLimit}, [2]int64{1250_50, 12_50})
	}
	page := owner.Try(owner.Authorize("cursor").URL(), "Allow", WithPassword(AutoPay("75", "12.505", "")))
	Contains(t, page.Text(), "Per-payment limit:", "two ways")
	Contains(t, page.Body, `value="75"`, `name="autopay" checked`)
}

func TestTheOwnerWidensAndNarrowsScopes(t *testing.T) {
	t.Parallel()
	owner := Start(t).SetUp("USD")
	agent := owner.Connect(nil, "wallet:read")
	page := agent.Connection().LinkURL
	Equal(t, "widening by cookie alone", owner.Try(page, "Save permissions", drive.Fields{"scope": "wallet:read payment:execute"}).Status, http.StatusForbidden)
	owner.Do(page, "Save permissions", drive.Fields{"scope": "wallet:read payment:execute"})
	agent.Prepare(1)
	Must(t, owner.Try(page, "Save permissions", drive.Fields{"scope": "payment:execute"}).Err())
	Equal(t, "after narrowing", Status(t, agent.Try("get_wallet_balance", nil)).Status, http.StatusForbidden)
}

func TestPersonalTokens(t *testing.T) {
	t.Parallel()
	s := Start(t, "OAUTH_PERSONAL_TOKEN_TTL=1d")
	owner := s.SetUp("USD")
	Equal(t, "by cookie alone", owner.Try("/app/connect", "Create a token", drive.Fields{"name": "x"}).Status, http.StatusForbidden)
	revoked, expiring := owner.Using(owner.PersonalToken("Revoked")), owner.Using(owner.PersonalToken("Expiring"))
	page := revoked.Connection().LinkURL
	Equal(t, "a payment", State(revoked.Pay(1)), "REDIRECT_USER auto_pay_not_granted")
	Equal(t, "granting auto-pay", owner.Try(page, "Save permissions", WithPassword(drive.Fields{"scope": "payment:autopay"})).Status, http.StatusBadRequest)
	Equal(t, "shown again", strings.Contains(owner.Get(page).Body+owner.Get("/app/connect").Body, revoked.Token), false)

	owner.Click(page, "Revoke")
	expiring.Balance()
	s.Skip(24 * time.Hour)
	for _, agent := range []*Agent{revoked, expiring} {
		Equal(t, "the status", Status(t, agent.Try("get_wallet_balance", nil)).Status, http.StatusUnauthorized)
	}
}

func withState(page, state string) string {
	return page + "?" + url.Values{"state": {state}, "redirect_uri": {drive.Callback}}.Encode()
}

func TestASearchOnlyAgentIsBoundThroughItsLink(t *testing.T) {
	t.Parallel()
	receiver := Receive(t, 0)
	owner := Start(t, receiver.Setting()).SetUp("USD")
	agent := owner.Connect(drive.Fields{"search_only": "on"})
	Must(t, agent.Try("list_catalog_merchants", nil))
	bind := agent.Refused("wallet_not_bound", "get_wallet_balance", nil).LinkURL
	connection := agent.Connection()
	Equal(t, "the connection", []any{connection.Bound, connection.CanAutoPay, connection.LinkURL}, []any{false, false, bind})

	Contains(t, owner.Click(withState(bind, "no"), "Deny").Header.Get("Refresh"), "status=cancelled")
	Equal(t, "by cookie alone", owner.Try(bind, "Allow", nil).Status, http.StatusForbidden)
	Contains(t, owner.Do(withState(bind, "yes"), "Allow", AutoPay("5", "", "")).Header.Get("Refresh"), drive.Callback, "intent=bind", "status=completed", "state=yes")
	Equal(t, "a payment", State(agent.Pay(1)), "SUCCEEDED payment_succeeded")
	Contains(t, owner.Get(withState(bind, "no")).Header.Get("Refresh"), "status=cancelled")
	Equal(t, "webhooks", len(receiver.Await(2)), 2)
}

func TestEachLinkHasOneResult(t *testing.T) {
	t.Parallel()
	receiver := Receive(t, 0)
	s := Start(t, receiver.Setting(), "APPROVAL_WINDOW=10m")
	owner := s.SetUp("USD")
	agent := owner.Connect(nil)
	approved, rejected, expired, unopened, reused := agent.Pay(1), agent.Pay(2), agent.Pay(3), agent.Pay(4), agent.Pay(5)
	Equal(t, "a foreign redirect", owner.Get(Link(t, approved)+"?state=x&redirect_uri=https://elsewhere.example/").Status, http.StatusBadRequest)

	page := owner.Do(withState(Link(t, approved), "a&b <c>"), "Approve", nil)
	Contains(t, page.Header.Get("Refresh"), "state=a%26b+%3Cc%3E", "operation_id="+approved.OperationID)
	Contains(t, page.Body, `data-origin="http://localhost:1"`)
	owner.Click(Link(t, rejected)+"?state=rejected", "Reject")
	owner.Do(withState(Link(t, reused), "rejected"), "Approve", nil)
	owner.Get(withState(Link(t, expired), "expired"))
	s.Skip(10 * time.Minute)
	agent.Next(unopened)
	receiver.Await(3)
	Eventually(t, "the outbox is empty", func() bool { return Query[int](s, `SELECT count(*) FROM outbox`) == 0 })

	results := map[string]link.Result{}
	for _, delivery := range receiver.Deliveries() {
		result := Verified[link.Result](t, delivery)
		results[result.OperationID] = result
	}
	Equal(t, "webhooks", len(receiver.Deliveries()), 3)
	Equal(t, "results", results, map[string]link.Result{
		approved.OperationID: {Type: "link.result", State: "a&b <c>", Intent: "approve", Status: "completed", OperationID: approved.OperationID},
		rejected.OperationID: {Type: "link.result", State: "rejected", Intent: "approve", Status: "cancelled", OperationID: rejected.OperationID},
		expired.OperationID:  {Type: "link.result", State: "expired", Intent: "approve", Status: "expired", Retryable: true, OperationID: expired.OperationID},
	})
}

func TestTheAdminInvitesAndDisablesOwners(t *testing.T) {
	t.Parallel()
	s := Start(t)
	admin := s.SetUp("USD")
	second := s.Invite(admin, "Second", "JPY")
	agent := second.Connect(AutoPay("100", "", ""))
	agent.HasMoney(10_000, 0)
	Equal(t, "the admin's page, for another", second.Get("/app/owners").Status, http.StatusNotFound)
	post := func(browser *Owner, path string) *drive.Page {
		_, values, err := browser.Get("/app").Form("Add funds")
		Must(t, err)
		values.Set("password", Password)
		page, err := browser.Post(t.Context(), path, values)
		Must(t, err)
		return page
	}
	disableAdmin := "/app/owners/" + Query[string](s, `SELECT id FROM owners WHERE is_admin`) + "/disable"
	Equal(t, "another owner inviting", post(second, "/app/owners/invite").Status, http.StatusNotFound)
	Equal(t, "another owner disabling", post(second, disableAdmin).Status, http.StatusNotFound)
	Contains(t, post(admin, disableAdmin).Text(), "The last admin cannot be disabled")

	admin.Do("/app/owners", "Disable", nil)
	Equal(t, "their agent", Status(t, agent.Try("get_wallet_balance", nil)).Status, http.StatusUnauthorized)
	Contains(t, second.Try("/app", "Sign in", WithPassword(drive.Fields{"name": "Second"})).Text(), "disabled")
	admin.Do("/app/owners", "Enable", nil)
	Contains(t, second.Do("/app", "Sign in", drive.Fields{"name": "Second"}).Text(), "frozen", "¥10,000")
}
