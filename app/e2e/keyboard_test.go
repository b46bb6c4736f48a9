package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"

	"purser/app/apptest"
	"purser/app/apptest/sample"
	"purser/app/drive"
	"purser/app/provider/stripe/stripetest"
)

func TestEnterChoosesNeitherOfTwoOppositeButtons(t *testing.T) {
	t.Parallel()
	browser, sandbox := chromium(t), apptest.Start(t)
	enter := func(fields drive.Fields) {
		t.Helper()
		browser.fill(apptest.WithPassword(fields))
		inTab(browser, "pressing Enter", chromedp.SendKeys(chromedp.CSS("[name=password]"), "\r"))
		browser.shows("Nothing was changed")
	}
	agent := sandbox.SetUp("USD").Connect(apptest.AutoPay("2000", "", ""))
	unknown := sample.Fly(sandbox, agent, "payment_unknown", true)
	browser.signIn(sandbox.URL + "/app/review")
	enter(nil)
	agent.HasMoney(10_000_00-unknown.Amount, unknown.Amount)

	live := apptest.Start(t, "STRIPE_BASE_URL="+stripetest.New(t).URL, "STRIPE_SECRET_KEY="+stripetest.LiveKey)
	browser.setUp(live.Site)
	browser.open(live.URL + "/app/owners")
	enter(drive.Fields{"amount": "5"})
	browser.shows("$0.00 available")
}
