package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"

	"purser/app/apptest"
	"purser/app/drive"
)

const misusedAssertion = "was made for something else, was already used"

// setUpWithPasskey opens the first wallet, and takes up the home page's offer of a passkey.
func (b *tab) setUpWithPasskey(site *apptest.Site) webauthn.AuthenticatorID {
	b.t.Helper()
	key := b.authenticator()
	b.setUp(site)
	b.enrol("First key", apptest.WithPassword(nil))
	return key
}

func (b *tab) enrol(name string, proof drive.Fields) {
	b.t.Helper()
	b.fill(proof)
	b.press("Add a passkey", drive.Fields{"passkey_name": name})
	b.shows("Passkey added", name)
}

// signedForm presses a button and lets the passkey answer, but returns the form instead of sending it.
func (b *tab) signedForm(button string, fields drive.Fields) url.Values {
	b.t.Helper()
	evaluate[chromedp.Void](b, `void (window.held = new Promise((resolve) => addEventListener("submit", (event) => {
		if (event.defaultPrevented) return;
		event.preventDefault();
		resolve(String(new URLSearchParams(new FormData(event.target, event.submitter))));
	})))`)
	b.fill(fields)
	b.click(button)
	form, err := url.ParseQuery(evaluate[string](b, "held"))
	apptest.Must(b.t, err)
	return form
}

// post sends a form with the page's cookies, as an agent that drives the owner's browser could, and returns the answer.
func (b *tab) post(link string, form url.Values) string {
	b.t.Helper()
	return evaluate[string](b, fmt.Sprintf(`fetch(%q, {method: "POST", body: new URLSearchParams(%q)}).then((answer) => answer.text())`, link, form.Encode()))
}

// passkeyWallet has an agent that must ask for everything, and an owner with a passkey in Chromium.
func passkeyWallet(t *testing.T, site *apptest.Site) (*tab, *apptest.Agent) {
	t.Helper()
	browser, agent := chromium(t), site.SetUp("USD").Connect(nil)
	browser.authenticator()
	browser.signIn(site.URL + "/app")
	browser.enrol("First key", apptest.WithPassword(nil))
	return browser, agent
}

func TestEitherOfTwoPasskeysSignsIn(t *testing.T) {
	t.Parallel()
	browser, p := chromium(t), serve(t)
	first := browser.setUpWithPasskey(p.Site)
	touch := func(key webauthn.AuthenticatorID, touched bool) {
		devtools(browser, webauthn.SetAutomaticPresenceSimulation, webauthn.SetAutomaticPresenceSimulationParams{AuthenticatorID: key, Enabled: touched})
	}

	browser.click("Add a passkey")
	browser.shows("This device already has a passkey")

	// The second key makes the passkey and the first confirms it, so the confirmation waits while the keys are swapped.
	evaluate[chromedp.Void](browser, `{
		const get = navigator.credentials.get.bind(navigator.credentials);
		window.asked = new Promise((ask) => {
			navigator.credentials.get = (options) => new Promise((answer) => ask(() => answer(get(options))));
		});
		undefined;
	}`)
	second := browser.authenticator()
	touch(first, false)
	browser.fill(drive.Fields{"passkey_name": "Second key"})
	browser.click("Add a passkey")
	evaluate[chromedp.Void](browser, "asked.then(() => {})")
	touch(second, false)
	touch(first, true)
	evaluate[chromedp.Void](browser, "asked.then((proceed) => proceed())")
	browser.shows("Second key", "First key")
	browser.screenshot("passkeys")

	for _, key := range []webauthn.AuthenticatorID{first, second} {
		touch(first, key == first)
		touch(second, key == second)
		browser.open(p.URL + "/app/security")
		browser.press("Sign out", nil)
		browser.press("Use a passkey", nil)
		browser.shows("$10,000.00")
	}
}

func TestOnlyThePasskeyApproves(t *testing.T) {
	t.Parallel()
	browser, agent := passkeyWallet(t, serve(t).Site)
	waiting := agent.Pay(25_00)
	approval := apptest.Link(t, waiting)
	browser.open(approval)

	form := url.Values{"csrf": {evaluate[string](browser, "document.forms[0].csrf.value")}, "decision": {"approve"}}
	apptest.Contains(t, browser.post(approval, form), "Confirm with your passkey")
	form.Set("password", apptest.Password)
	apptest.Contains(t, browser.post(approval, form), "Confirm with your passkey")
	apptest.Equal(t, "the Operation", agent.Read(waiting), waiting)

	browser.press("Approve", nil)
	apptest.Equal(t, "the payment", string(agent.Next(waiting).Status), "SUCCEEDED")
	agent.HasMoney(9_975_00, 0)
}

func TestAnAssertionIsGoodForOneApprovalAndCap(t *testing.T) {
	t.Parallel()
	browser, agent := passkeyWallet(t, serve(t).Site)
	shown, other := agent.Pay(25_00), agent.Pay(25_00)
	browser.open(apptest.Link(t, shown))
	form := browser.signedForm("Approve", drive.Fields{"cap": "30"})

	apptest.Contains(t, browser.post(apptest.Link(t, other), form), misusedAssertion)
	form.Set("cap", "300")
	apptest.Contains(t, browser.post(apptest.Link(t, shown), form), misusedAssertion)
	apptest.Equal(t, "the Operation", agent.Read(shown), shown)

	form.Set("cap", "30")
	apptest.Contains(t, browser.post(apptest.Link(t, shown), form), "Approved up to $30.00")
	apptest.Equal(t, "the payment", string(agent.Next(shown).Status), "SUCCEEDED")
	browser.post(apptest.Link(t, shown), form)
	apptest.Equal(t, "the other Operation", agent.Read(other), other)
	agent.HasMoney(9_975_00, 0)
}

// An approval can be answered only once anyway, so a top-up shows this.
func TestAnAssertionIsGoodOnce(t *testing.T) {
	t.Parallel()
	server := apptest.Start(t)
	browser, agent := passkeyWallet(t, server.Site)
	browser.open(server.URL + "/app")
	form := browser.signedForm("Add funds", drive.Fields{"amount": "5"})
	browser.post("/app/top-up", form)
	agent.HasMoney(10_005_00, 0)
	apptest.Contains(t, browser.post("/app/top-up", form), "That passkey was not accepted")

	// The key's counter gave that away. Synced passkeys keep none.
	_, err := server.SQL().ExecContext(t.Context(), `UPDATE passkeys SET credential = json_remove(credential, '$.authenticator.signCount')`)
	apptest.Must(t, err)
	apptest.Contains(t, browser.post("/app/top-up", form), misusedAssertion)
	agent.HasMoney(10_005_00, 0)
}

func TestAnAssertionExpiresAndOnlyAFreshOneRemovesThePasskey(t *testing.T) {
	t.Parallel()
	server := apptest.Start(t)
	browser, _ := passkeyWallet(t, server.Site)
	remove := "/app/passkeys/" + apptest.Query[string](server, `SELECT id FROM passkeys`) + "/remove"
	form := browser.signedForm("Remove", nil)
	server.Skip(5 * time.Minute)
	apptest.Contains(t, browser.post(remove, form), misusedAssertion)
	apptest.Contains(t, browser.post(remove, url.Values{"csrf": form["csrf"], "password": {apptest.Password}}), "Confirm with your passkey")

	browser.open(server.URL + "/app/security")
	browser.press("Remove", nil)
	browser.shows("Passkey removed", "Your password")
}

func TestRecoverRemovesPasskeys(t *testing.T) {
	t.Parallel()
	p := serve(t)
	browser, agent := passkeyWallet(t, p.Site)
	output, err := p.run("recover", "Admin")
	apptest.Must(t, err)
	newPassword := drive.Fields{"password": "a new password"}
	browser.open(regexp.MustCompile(`http\S+`).FindString(output))
	browser.press("Set the password", newPassword)

	waiting := agent.Pay(25_00)
	browser.open(apptest.Link(t, waiting))
	browser.press("Approve", newPassword)
	apptest.Equal(t, "the payment", string(agent.Next(waiting).Status), "SUCCEEDED")

	browser.open(p.URL + "/app/security")
	browser.press("Sign out", nil)
	apptest.Equal(t, "signing in with the old passkey", browser.press("Use a passkey", nil), http.StatusForbidden)
	browser.shows("That passkey was not accepted")
}

func TestPagesSayWhyAnIPAddressHasNoPasskeys(t *testing.T) {
	t.Parallel()
	browser, address := chromium(t), "127.0.0.1:"+unusedPort(t)
	p := serve(t, "LISTEN="+address, "PUBLIC_URL=http://"+address)
	explains := func(button string) {
		t.Helper()
		browser.shows("Passkeys belong to a domain name, and 127.0.0.1 is not one", "Set public_url")
		apptest.Equal(t, button+" is offered", strings.Contains(browser.text(), button), false)
	}
	browser.setUp(p.Site)
	explains("Add a passkey")
	browser.press("Settings", nil)
	explains("Add a passkey")
	browser.press("Sign out", nil)
	explains("Use a passkey")
}
