// Package widget holds the MCP Apps pages that a host shows in a conversation.
// They are static: every figure reaches them in a tool result.
package widget

import _ "embed"

var (
	//go:embed widget.css
	style string
	//go:embed bridge.js
	bridge string
	//go:embed view.js
	view string

	//go:embed flight-offers.html
	offersMarkup string
	//go:embed flight-offers.js
	offersScript string
	//go:embed order-status.html
	orderMarkup string
	//go:embed order-status.js
	orderScript string
)

var (
	// FlightOffers is the page for a result of search_flights.
	FlightOffers = page("Flight offers", offersMarkup, offersScript)
	// OrderStatus is the page for a travel order. It follows the order until it is final.
	OrderStatus = page("Travel order", orderMarkup, orderScript)
)

// page inlines everything, since a host lets a widget fetch nothing.
func page(title, markup, script string) string {
	return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>` + title + `</title>
<style>` + style + `</style>
` + markup + `<script type="module">` + bridge + view + script + `</script>
</html>
`
}
