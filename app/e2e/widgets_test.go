package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"purser/app/api/mcp"
	"purser/app/apptest"
	"purser/app/drive"
)

// hostPage has the policy that MCP Apps gives a widget by default, which its frame inherits.
const hostPage = `<!doctype html><title>Host</title><link rel="icon" href="data:,">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; connect-src 'self'">
<style>body { margin: 0 } iframe { display: block; width: min(100%, 720px); border: 0 }</style>
<body><script type="module" src="/js/widget-host.js"></script>`

// widgetHost is a page that shows widgets through the official ext-apps bridge.
type widgetHost struct {
	*tab
	owner *apptest.Owner
	agent *apptest.Agent
}

func hostWidgets(t *testing.T) widgetHost {
	t.Helper()
	bundle := t.TempDir()
	stdoutOf(t, nodeCLI(t, "rolldown", nodeFile(t, "widget-host.js"), "--platform", "browser", "--dir", bundle))
	p := serve(t, "SANDBOX_LATENCY=0s")
	h := widgetHost{tab: chromium(t), owner: p.SetUp("USD")}
	h.agent = h.owner.Connect(nil)

	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, hostPage) })
	mux.Handle("GET /js/", http.StripPrefix("/js/", http.FileServer(http.Dir(bundle))))
	// A host's token stays on its own server.
	proxy := proxyTo(p)
	mux.HandleFunc("POST /mcp", func(w http.ResponseWriter, r *http.Request) {
		r.Host = strings.TrimPrefix(p.URL, "http://")
		r.Header.Del("Origin")
		r.Header.Del("Sec-Fetch-Site")
		r.Header.Set("Authorization", "Bearer "+h.agent.Token)
		proxy(w, r)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	h.open(server.URL)
	return h
}

func showWidget[Result any](h widgetHost, tool string, args drive.Args) Result {
	h.t.Helper()
	text, err := json.Marshal(args)
	apptest.Must(h.t, err)
	return evaluate[Result](h.tab, fmt.Sprintf("host.show(%q, %s)", tool, text))
}

func (h widgetHost) until(script string) {
	h.t.Helper()
	apptest.Eventually(h.t, script, func() bool { return evaluate[bool](h.tab, script) })
}

func (h widgetHost) says(parts ...string) {
	h.t.Helper()
	for _, part := range parts {
		h.until(fmt.Sprintf("host.page().body.innerText.includes(%q)", part))
	}
}

func (h widgetHost) push(label string) {
	h.t.Helper()
	evaluate[chromedp.Void](h.tab, fmt.Sprintf("host.button(%q).click()", label))
}

// poll lets three seconds pass for the widget, and reports whether it was waiting for that.
func (h widgetHost) poll() bool { return evaluate[int](h.tab, "host.fire(3000, 3000)") == 1 }

// looksRight checks that the widget follows the host's theme, and fits its frame on a phone and on a desk.
func (h widgetHost) looksRight(name string) {
	h.t.Helper()
	for _, look := range []struct {
		theme, background string
		width             int64
	}{{"dark", "rgb(16, 21, 20)", 360}, {"light", "rgb(244, 245, 242)", 720}} {
		inTab(h.tab, "resizing", chromedp.EmulateViewport(look.width, 200))
		evaluate[chromedp.Void](h.tab, fmt.Sprintf("host.setTheme(%q)", look.theme))
		h.until(fmt.Sprintf("host.background() === %q && host.fits()", look.background))
		h.screenshot(name + "-" + look.theme)
	}
}

func flightQuery() drive.Args {
	day := func(days int) string { return time.Now().AddDate(0, 0, days).Format(time.DateOnly) }
	return drive.Args{"origin": "LHR", "destination": "SYD", "date": day(30), "returnDate": day(44), "sandboxScenario": "price_drop"}
}

func TestTheOffersWidget(t *testing.T) {
	t.Parallel()
	h := hostWidgets(t)
	offers := showWidget[mcp.Offers](h, "search_flights", flightQuery()).Offers
	for _, offer := range offers {
		first := offer.Segments[0]
		h.says(offer.AmountFormatted, offer.FareTerms.Baggage, first.FlightNumber, "LHR "+first.DepartsAt.Format("15:04"))
	}
	h.looksRight("offers")

	h.push("Choose")
	h.says("Your assistant has been asked")
	apptest.Contains(t, evaluate[string](h.tab, "host.messages.join()"), offers[0].QuoteID, offers[0].AmountFormatted)
	apptest.Equal(t, "offers that expire", evaluate[int](h.tab, "host.fire(61_000, 300_000)"), len(offers))
	h.says("Expired")
	h.until("host.button('Choose').disabled")

	query := flightQuery()
	query["origin"] = "<b>ZZZ</b>"
	h.says(showWidget[struct{ Error drive.Refusal }](h, "search_flights", query).Error.Message)
}

func TestTheOrderWidget(t *testing.T) {
	t.Parallel()
	h := hostWidgets(t)
	newOrder := func() mcp.TravelOrder {
		quote := apptest.Call[mcp.Offers](h.agent, "search_flights", flightQuery()).Offers[0]
		order := showWidget[mcp.TravelOrder](h, "create_travel_order", drive.Args{"quoteId": quote.QuoteID})
		h.says("Waiting for your approval", order.AmountFormatted, "Nothing has been charged.")
		return order
	}
	order := newOrder()
	h.looksRight("order-waiting")
	h.push("Review and approve")
	h.until("host.links.length === 1")
	apptest.Equal(t, "the link that the host opened", evaluate[string](h.tab, "host.links[0]"), order.ApprovalURL)
	evaluate[bool](h.tab, "host.willing = false")
	h.push("Review and approve")
	h.says(order.ApprovalURL)

	apptest.Equal(t, "polls while it waits", h.poll(), true)
	h.owner.Do(order.ApprovalURL, "Approve", nil)
	for !order.Final {
		order = apptest.Call[mcp.TravelOrder](h.agent, "wait_travel_order", drive.Args{"orderId": order.OrderID, "lastStatus": order.Status})
	}
	apptest.Equal(t, "polls again", h.poll(), true)
	h.says("Confirmed", order.BookingReference, order.Funds.Message, order.ApprovalPricing.Formatted)
	apptest.Equal(t, "polls once final", h.poll(), false)
	h.looksRight("order-confirmed")

	newOrder()
	evaluate[struct{}](h.tab, "host.tearDown()")
	apptest.Equal(t, "polls once torn down", h.poll(), false)

	newOrder()
	h.owner.Click(h.agent.Connection().LinkURL, "Revoke")
	apptest.Equal(t, "polls", h.poll(), true)
	h.says("may be out of date", "Waiting for your approval")
}
