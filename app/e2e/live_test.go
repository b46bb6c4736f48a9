package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"

	"purser/app/apptest"
	"purser/app/apptest/sample"
	"purser/app/drive"
)

// pin marks the open page, and returns a check that it has not been loaded again.
func (b *tab) pin() func() {
	evaluate[bool](b, "window.pinned = true")
	return func() {
		b.t.Helper()
		apptest.Equal(b.t, "the page stayed", evaluate[bool](b, "window.pinned === true"), true)
	}
}

func TestHomeFollowsTheWalletWithoutAReload(t *testing.T) {
	t.Parallel()
	browser, s := chromium(t), apptest.Start(t)
	owner := s.SetUp("USD")
	agent := owner.Connect(apptest.AutoPay("100", "", ""))
	browser.signIn(s.URL + "/app")
	// A refused form leaves the page under another address, where it must stay live too.
	browser.press("Add funds", drive.Fields{"amount": "lots"})
	stayed := browser.pin()
	browser.fill(drive.Fields{"amount": "half typed"})

	agent.Pay(30_00)
	agent.Pay(500_00)
	browser.shows("Waiting for you", "$500.00", "$9,970.00", "$70.00 of $100.00 left", "$30.00 in the last 30 days")
	apptest.Equal(t, "the title", inTab(browser, "reading the title", chromedp.Title()), "(1) Home · Purser")
	owner.Click("/app", "Freeze all spending")
	browser.shows("The wallet is frozen")
	apptest.Equal(t, "what was being typed", evaluate[string](browser, `document.querySelector("[name=amount]").value`), "half typed")
	stayed()

	owner.Do("/app/security", "Change the password", drive.Fields{"new_password": "another password"}) // signs other browsers out
	browser.shows("Sign in")
}

func TestAnApprovalShowsItsOutcomeWhereverItWasAnswered(t *testing.T) {
	t.Parallel()
	browser, s := chromium(t), apptest.Start(t)
	onThePhone := s.SetUp("USD")
	approval := sample.Fly(s, onThePhone.Connect(nil), "", true).ApprovalURL
	browser.signIn(approval)
	stayed := browser.pin()
	onThePhone.Do(approval, "Approve", drive.Fields{"cap": "1 250,50"})
	browser.shows("Approved up to $1,250.50", "was charged", "Receipt")
	stayed()
}

func TestAnApprovalThatAPhoneCanReachHasAQRCode(t *testing.T) {
	t.Parallel()
	p, browser := serveBehindTLS(t)
	browser.signIn(apptest.Link(t, p.SetUp("USD").Connect(nil).Pay(42_00)))
	browser.click("Answer on your phone")
	browser.screenshot("qr")
	// The rows through the middle of the three finder patterns, inside a quiet zone of four modules.
	finders := evaluate[[]string](browser, `(() => {
		const path = document.querySelector(".qr path"), far = path.ownerSVGElement.viewBox.baseVal.width - 12;
		return [[3, 3], [far, 3], [3, far]].map(([x, y]) => Array.from({ length: 9 }, (_, i) => +path.isPointInFill({ x: x + i + .5, y: y + 4.5 })).join(""));
	})()`)
	apptest.Equal(t, "the finder patterns", finders, []string{"010111010", "010111010", "010111010"})
}
