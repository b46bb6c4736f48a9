package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"purser/app/apptest"
	"purser/app/apptest/sample"
	"purser/app/drive"
	"purser/app/provider/stripe/stripetest"
)

// screen is a window's size and colour scheme.
type screen struct {
	name          string
	width, height int64
	scheme        string
}

var (
	phoneScreen   = screen{"phone", 375, 760, "light"}
	desktopScreen = screen{"desktop", 1200, 860, "light"}
)

func (s screen) dark() screen {
	s.scheme = "dark"
	return s
}

func (b *tab) use(s screen, scale float64) {
	b.t.Helper()
	inTab(b, "sizing the window", chromedp.EmulateViewport(s.width, s.height, chromedp.EmulateScale(scale)))
	devtools(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: s.scheme}},
	})
}

// inspector is a tab that checks pages with axe-core.
type inspector struct{ *tab }

func newInspector(t *testing.T) inspector {
	t.Helper()
	axe, err := os.ReadFile(nodeFile(t, "node_modules/axe-core/axe.min.js"))
	apptest.Must(t, err)
	browser := chromium(t)
	devtools(browser, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: string(axe)})
	return inspector{browser}
}

// Folded parts are opened first, as axe-core skips what is hidden. It must not fetch the stylesheet again, which the CSP forbids.
const findFaults = `(async () => {
	const folded = [...document.querySelectorAll("details:not([open])")];
	for (const part of folded) part.open = true;
	const { violations } = await axe.run({ preload: false, resultTypes: ["violations"] });
	const faults = violations.map((v) => v.id + ": " + v.nodes.map((node) => node.html + " " + node.failureSummary).join("; "));
	if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
	for (const part of folded) part.open = false;
	return faults;
})()`

// inspect checks the open page at both widths and in both schemes. With -artifacts it also keeps a picture of each pairing.
func (b inspector) inspect(name string) {
	b.t.Helper()
	screens := []screen{phoneScreen, desktopScreen.dark()}
	if keepsArtifacts() {
		screens = append(screens, phoneScreen.dark(), desktopScreen)
	}
	for i, s := range screens {
		if b.use(s, 1); keepsArtifacts() {
			b.screenshot(fmt.Sprintf("%s-%s-%s", name, s.name, s.scheme))
		}
		if i < 2 {
			for _, fault := range evaluate[[]string](b.tab, findFaults) {
				b.t.Errorf("%s, on a %s %s: %s", name, s.scheme, s.name, fault)
			}
		}
	}
}

func (b inspector) visit(name, link string) {
	b.t.Helper()
	apptest.Equal(b.t, "the status of "+name, b.open(link), http.StatusOK)
	b.inspect(name)
}

func TestEveryPageOfABusyWalletIsSound(t *testing.T) {
	t.Parallel()
	browser, w := newInspector(t), sample.Month(t)
	w.AskForEverything()
	w.Invite(w.Owner, "Second", "EUR")
	w.Owner.ConnectClient("codex", nil)
	oddName := "متجر <b>茶叶</b> 👩‍🍳 " + strings.Repeat("W", 40)
	odd := w.Owner.ConnectClient(sample.Register(w.Server, oddName), nil)
	pages := map[string]string{
		"approval-odd": apptest.Link(t, sample.Card(odd, "https://"+strings.Repeat("w", 60)+".example.com", 999_99, oddName).Envelope),
		"home":         "/app", "statement": "/app/statement?type=ledger", "review": "/app/review", "audit": "/app/audit", "owners": "/app/owners",
		"consent-again": w.Owner.Authorize("codex").URL(), "consent-separate": w.Owner.Authorize("codex").URL() + "&agent=new",
		"consent-unverified": w.Owner.Authorize(sample.Register(w.Server, "New app")).URL(),
	}
	maps.Copy(pages, w.Pages)
	browser.signIn(w.URL + "/app")
	for _, name := range slices.Sorted(maps.Keys(pages)) {
		link := pages[name]
		if link[0] == '/' {
			link = w.URL + link
		}
		browser.visit(name, link)
	}
}

func TestEveryPageOfANewWalletIsSound(t *testing.T) {
	t.Parallel()
	browser, p := newInspector(t), serve(t)
	browser.visit("not-set-up", p.URL+"/app")
	browser.visit("setup", p.SetupLink)
	browser.setUp(p.Site)
	for _, name := range []string{"statement", "review", "cards", "security", "connect"} {
		browser.visit(name, p.URL+"/app/"+name)
	}
	browser.press("Create a token", apptest.WithPassword(drive.Fields{"name": "A script"}))
	browser.inspect("token")
	browser.visit("home", p.URL+"/app")
	browser.press("Freeze all spending", nil)
	browser.press("Lift the freeze", drive.Fields{"password": "not the password"})
	browser.inspect("frozen-and-refused")
	browser.open(p.URL + "/app/owners")
	browser.press("Make an invitation link", apptest.WithPassword(nil))
	browser.inspect("invitation")
	browser.visit("statement-empty", p.URL+"/app/statement?type=refunds")
	browser.visit("guide", p.URL+"/docs")
	browser.open(p.URL + "/app/nowhere")
	browser.inspect("not-found")
	browser.open(p.URL + "/app/security")
	browser.press("Sign out", nil)
	browser.inspect("sign-in")
	printed, err := p.run("recover", "Admin")
	apptest.Must(t, err)
	browser.visit("recover", regexp.MustCompile(`http\S+`).FindString(printed))
}

func TestEveryPageThatRealMoneyChangesIsSound(t *testing.T) {
	t.Parallel()
	browser, s := newInspector(t), apptest.Start(t, "STRIPE_BASE_URL="+stripetest.New(t).URL, "STRIPE_SECRET_KEY="+stripetest.LiveKey)
	browser.setUp(s.Site)
	browser.shows("Live: real money")
	browser.inspect("live-home")
	for _, name := range []string{"statement", "cards", "owners"} {
		browser.visit("live-"+name, s.URL+"/app/"+name)
	}
}

func TestEveryPageOfTheShopIsSound(t *testing.T) {
	t.Parallel()
	browser, s := newInspector(t), apptest.Start(t)
	card := sample.Card(s.SetUp("USD").Connect(apptest.AutoPay("100", "", "")), s.URL+"/shop", 24_44, "Mug").Credential.Card
	browser.visit("catalog", s.URL+"/shop")
	browser.visit("product", s.URL+"/shop/products/mug")
	browser.press("Add to cart", nil)
	browser.inspect("cart")
	browser.press("Check out", nil)
	browser.inspect("checkout")
	browser.press("Place order", drive.Fields{
		"email": "buyer@example.com", "address": "1 Test Street", "city": "Portland", "country": "US", "card_number": "1", "card_expiry": "1", "card_cvc": "1",
	})
	browser.inspect("checkout-refused")
	browser.press("Place order", drive.Fields{"card_number": card.Number, "card_expiry": card.Expiry, "card_cvc": card.SecurityCode})
	browser.shows("Order confirmed")
	browser.inspect("order")
	browser.open(s.URL + "/shop/nowhere")
	browser.inspect("not-found")
}

func TestTheInspectorFindsFaults(t *testing.T) {
	t.Parallel()
	browser := newInspector(t)
	browser.open(`data:text/html,<input style="width: 5000px">`)
	apptest.Contains(t, strings.Join(evaluate[[]string](browser.tab, findFaults), "\n"), "label: <input", "scrolls sideways")
}
