package web_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	. "purser/app/apptest"
	"purser/app/base/secret"
	"purser/app/core/page"
	"purser/app/drive"
	"purser/app/provider/stripe/stripetest"
)

func invitation(admin *Owner) string {
	return regexp.MustCompile(`http\S+token=\w+`).FindString(admin.Do("/app/owners", "Make an invitation link", nil).Text())
}

func TestAnInvitationWorksOnceUntilItExpiresOrIsWithdrawn(t *testing.T) {
	t.Parallel()
	s := Start(t)
	admin := s.SetUp("USD")
	withdrawn := invitation(admin)
	s.Skip(time.Minute)
	used, expired := invitation(admin), invitation(admin)
	second := s.Join(used, "Second", "USD")
	opens := func(link string) bool { return s.Stranger().Get(link).Status == http.StatusOK }

	action, fields, err := admin.Get("/app/owners").Form("Withdraw")
	Must(t, err)
	_, theirs, err := second.Get("/app").Form("Add funds")
	Must(t, err)
	fields["csrf"] = theirs["csrf"]
	refused, err := second.Post(t.Context(), action, fields)
	Must(t, err)
	Equal(t, "another owner withdrawing", [2]any{refused.Status, opens(withdrawn)}, [2]any{http.StatusNotFound, true})

	Contains(t, admin.Click("/app/owners", "Withdraw").Text(), "That invitation is withdrawn")
	Equal(t, "the links that open", [3]bool{opens(withdrawn), opens(used), opens(expired)}, [3]bool{false, false, true})
	s.Skip(24 * time.Hour)
	Equal(t, "a day later", opens(expired), false)
	lacks(t, admin.Get("/app/owners").Text(), "Withdraw")
}

func TestAnAllotmentSentTwiceCountsOnce(t *testing.T) {
	t.Parallel()
	admin := Start(t, "STRIPE_BASE_URL="+stripetest.New(t).URL, "STRIPE_SECRET_KEY="+stripetest.LiveKey).SetUp("USD")
	byCookie := admin.Try("/app/owners", "Allot", drive.Fields{"amount": "25"})
	Equal(t, "by cookie alone", byCookie.Status, http.StatusForbidden)
	for _, want := range []int{http.StatusOK, http.StatusConflict} {
		answer, err := byCookie.Press(t.Context(), "Allot", WithPassword(nil))
		Must(t, err)
		Equal(t, "the status", answer.Status, want)
	}
	Contains(t, admin.Get("/app").Text(), "Available $25.00")
	Contains(t, admin.Do("/app/owners", "Take back", drive.Fields{"amount": "5"}).Text(), "$20.00 available")
}

func TestACookieAloneChangesNoAccountAndLastsOnlyItsTime(t *testing.T) {
	t.Parallel()
	s := Start(t)
	admin := s.SetUp("USD")
	s.Invite(admin, "Second", "USD")
	s.Invite(admin, "Third", "USD")
	admin.Do("/app/owners", "Disable", nil)
	for button, page := range map[string]string{
		"Add funds": "/app", "Add a passkey": "/app/security", "Change the password": "/app/security",
		"Make an invitation link": "/app/owners", "Enable": "/app/owners", "Disable": "/app/owners",
	} {
		Contains(t, admin.Try(page, button, drive.Fields{"amount": "1", "new_password": "another password"}).Text(), "Enter your password")
	}
	s.Skip(30 * 24 * time.Hour)
	Equal(t, "a month later", admin.Get("/app").URL.Path, "/app/sign-in")
}

func TestNoCredentialIsStoredOrLogged(t *testing.T) {
	t.Parallel()
	s := Start(t)
	owner := s.SetUp("USD")
	flow := owner.Authorize("local")
	code, err := flow.Allow(t.Context(), WithPassword(nil))
	Must(t, err)
	first, err := flow.Redeem(t.Context(), code)
	Must(t, err)
	second, err := flow.Refresh(t.Context(), first.RefreshToken)
	Must(t, err)
	personal, invited := owner.PersonalToken("A script"), invitation(owner)
	owner.Using(second.AccessToken).Balance()
	owner.Using(personal).Balance()
	s.Stranger().Try("/app", "Sign in", drive.Fields{"name": Password, "password": "a wrong guess"})

	link, err := url.Parse(invited)
	Must(t, err)
	secrets := []string{Password, "a wrong guess", code, flow.Verifier, first.RefreshToken, second.RefreshToken, second.AccessToken, personal, link.Query().Get("token")}
	for _, cookie := range owner.HTTP.Jar.Cookies(link) {
		secrets = append(secrets, cookie.Value)
	}
	s.Stop()
	kept := s.Log()
	files, err := filepath.Glob(s.Database + "*")
	Must(t, err)
	for _, file := range files {
		content, err := os.ReadFile(file)
		Must(t, err)
		kept += string(content)
	}
	Contains(t, kept, "A script")
	lacks(t, kept, secrets...)
}

func TestARefusedRecoveryChangesNothing(t *testing.T) {
	t.Parallel()
	s := Start(t)
	admin := s.SetUp("USD")
	s.Invite(admin, "Second", "USD")
	admin.Do("/app/owners", "Disable", nil)
	_, err := s.SQL().ExecContext(t.Context(), `INSERT INTO tickets SELECT ?, 'recovery', id, ? FROM owners WHERE disabled`,
		secret.Hash("a-ticket"), s.Now().Add(time.Hour).UnixMilli())
	Must(t, err)
	Contains(t, s.Stranger().Try(page.Recover+"?token=a-ticket", "Set the password", drive.Fields{"password": "another password"}).Text(), "disabled")
	admin.Do("/app/owners", "Enable", nil)
	s.Stranger().Do("/app", "Sign in", drive.Fields{"name": "Second"})
}
