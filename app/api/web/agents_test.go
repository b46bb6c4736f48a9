package web_test

import (
	"net/http"
	"testing"

	. "purser/app/apptest"
	"purser/app/drive"
)

func TestAgentsWithOneNameAreToldApart(t *testing.T) {
	t.Parallel()
	owner := Start(t).SetUp("USD")
	owner.Connect(nil)
	owner.Connect(nil)
	owner.Reconnect(nil).Pay(1_00)
	owner.PersonalToken("local AGENT")
	Contains(t, owner.Get("/app/statement").Text(), "Agent All local AGENT (3) Local agent (2) Local agent From")
	Contains(t, owner.Get("/app").Text(), "Sandbox Shop Local agent (2) $1.00")
}

func TestSigningInAgainCanContinueAnyOfAClientsAgents(t *testing.T) {
	t.Parallel()
	owner := Start(t).SetUp("USD")
	older, newer := owner.Connect(AutoPay("100", "", "")), owner.Connect(AutoPay("900", "", ""))
	older.Pay(30_00)
	flow := owner.Authorize("local")
	consent := owner.Get(flow.URL())
	Contains(t, consent.Text(), "It continues as Local agent (2)")

	answer := owner.Do(consent.Link("Continue as Local agent"), "Allow", nil)
	token, err := flow.Redeem(t.Context(), codeIn(t, answer))
	Must(t, err)
	Equal(t, "who it is", owner.Using(token.AccessToken).Connection(), older.Connection())
	Equal(t, "the budgets", [2]int64{older.Connection().Mandate.TotalRemaining, newer.Connection().Mandate.TotalRemaining}, [2]int64{70_00, 900_00})
}

func TestASeparateAgentStartsWithAutoPayOff(t *testing.T) {
	t.Parallel()
	owner := Start(t).SetUp("USD")
	first := owner.Connect(AutoPay("100", "", ""))
	flow := owner.Authorize("local")
	separate := owner.Get(flow.URL()).Link("Add a separate agent")
	Contains(t, owner.Get(separate).Text(), "This adds a separate agent.", "Continue as Local agent")

	token, err := flow.Redeem(t.Context(), codeIn(t, owner.Do(separate, "Allow", nil)))
	Must(t, err)
	second := owner.Using(token.AccessToken)
	Equal(t, "who can auto-pay", [2]bool{first.Connection().CanAutoPay, second.Connection().CanAutoPay}, [2]bool{true, false})
}

func codeIn(t *testing.T, answer *drive.Page) string {
	t.Helper()
	callback, err := answer.URL.Parse(answer.Header.Get("Location"))
	Must(t, err)
	return callback.Query().Get("code")
}

// Revoking needs only a cookie, and both connections are at the same revision.
func TestConsentWidensOnlyTheAgentThatItShowed(t *testing.T) {
	t.Parallel()
	owner := Start(t).SetUp("USD")
	older, shown := owner.Connect(nil), owner.Connect(nil)
	consent := owner.Get(owner.Authorize("local").URL())
	owner.Click(shown.Connection().LinkURL, "Revoke")

	answer, err := consent.Press(t.Context(), "Allow", WithPassword(AutoPay("100", "", "")))
	Must(t, err)
	Equal(t, "the older agent can auto-pay", older.Connection().CanAutoPay, false)
	Equal(t, "the status", answer.Status, http.StatusConflict)

	// Nor does the last one's going turn "continue" into a new budget with nothing spent.
	owner.Click(older.Connection().LinkURL, "Revoke")
	answer, err = answer.Press(t.Context(), "Allow", WithPassword(nil))
	Must(t, err)
	Equal(t, "with no agent left", answer.Status, http.StatusConflict)
}

func TestRefusedPermissionsStayAsTheyWereTicked(t *testing.T) {
	t.Parallel()
	owner := Start(t).SetUp("USD")
	agent := owner.Connect(nil, "wallet:read", "refund:read")
	page := agent.Connection().LinkURL
	action, ticked, err := owner.Get(page).Form("Save permissions")
	Must(t, err)
	ticked["scope"] = []string{"wallet:read", "payment:execute"}
	refused, err := owner.Post(t.Context(), action, ticked)
	Must(t, err)

	_, again, err := refused.Form("Save permissions")
	Must(t, err)
	Equal(t, "the boxes", again["scope"], ticked["scope"])
}

func TestOnlyANarrowerMandateNeedsNoPassword(t *testing.T) {
	t.Parallel()
	s := Start(t)
	owner := s.SetUp("USD")
	inDays := func(days int) string { return s.Now().UTC().AddDate(0, 0, days).Format("2006-01-02") }
	page := owner.Connect(AutoPay("100", "", "")).Connection().LinkURL
	owner.Do(page, "Save limits", drive.Fields{"merchants": "a.example.com, b.example.com", "renewal": "monthly", "last_day": inDays(9)})

	for _, wider := range []drive.Fields{
		{"merchants": ""}, {"merchants": "c.example.com"}, {"renewal": "weekly"}, {"last_day": ""}, {"last_day": inDays(20)},
		{"last_day": inDays(20), "expires_at": inDays(20) + "T12:00:00Z"},
	} {
		Equal(t, "widening by cookie alone", owner.Try(page, "Save limits", wider).Status, http.StatusForbidden)
	}
	for _, narrower := range []drive.Fields{{"merchants": "b.example.com"}, {"renewal": ""}, {"last_day": inDays(5)}, {"daily_limit": "5"}} {
		Must(t, owner.Try(page, "Save limits", narrower).Err())
	}
}
