package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"purser/app/apptest"
	"purser/app/apptest/sample"
)

var redraw = flag.Bool("pictures", false, "take the README's pictures again, into docs/images")

func TestPictures(t *testing.T) {
	if !*redraw {
		t.Skip("run with -pictures to take the README's pictures again")
	}
	browser, w := chromium(t), sample.Month(t)
	w.AskForHeadphones()
	browser.authenticator()
	browser.signIn(w.URL + "/app")
	browser.enrol("Phone", apptest.WithPassword(nil))

	take := func(name, link string, s screen, scale float64, shows string) {
		browser.use(s, scale)
		browser.open(link)
		browser.shows(shows)
		picture := inTab(browser, "taking a picture", chromedp.CaptureScreenshot())
		apptest.Must(t, os.WriteFile(filepath.Join(apptest.Root(), "docs", "images", name+".png"), picture, 0o600))
	}
	take("home", w.URL+"/app", screen{"desktop", 1100, 960, "light"}, 1.25, "Waiting for you")
	take("approval", w.Pages["approval-checkout"], screen{"phone", 375, 800, "dark"}, 2, "Approve")
}
