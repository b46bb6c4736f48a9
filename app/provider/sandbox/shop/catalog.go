package shop

import (
	"slices"

	"purser/app/base/money"
	"purser/app/provider/sandbox"
)

// quirk is how a product misbehaves when someone pays for it.
type quirk int

const (
	declines quirk = iota + 1
	changesPrice
	neverAnswers
	escalates
	completesSlowly
)

// quirks tell shoppers and agents what to expect.
var quirks = map[quirk]struct{ label, explanation string }{
	declines:        {"Declines", "Every payment for it is declined."},
	changesPrice:    {"Changes price", "Its price rises at the first attempt to pay, and that attempt charges nothing."},
	neverAnswers:    {"Never answers", "The payment is taken, and the answer is lost."},
	escalates:       {"Needs your review", "Over UCP, the buyer must confirm it on the shop's own page."},
	completesSlowly: {"Completes slowly", "Over UCP, the order stays in progress for a few seconds."},
}

func (q quirk) Label() string       { return quirks[q].label }
func (q quirk) Explanation() string { return quirks[q].explanation }

const (
	priceRiseCents = 600
	taxPercent     = 8
)

// product has one variant, which shares its id.
type product struct {
	ID, Title, Category, Description string
	Digital                          bool
	Quirk                            quirk
	cents                            int64
}

var catalog = []product{
	{ID: "mug", Title: "Stoneware Mug", Category: "Kitchen", cents: 1800, Description: "A heavy cup in a sea-green glaze. Holds 350 ml of coffee or tea."},
	{ID: "coffee", Title: "Harbour Roast Coffee", Category: "Kitchen", cents: 1650, Description: "340 g of whole beans, with notes of cocoa and orange peel."},
	{ID: "notebook", Title: "Logbook Notebook", Category: "Desk", cents: 1200, Description: "160 dotted A5 pages, sewn so that they lie flat."},
	{ID: "tote", Title: "Canvas Tote", Category: "Outdoors", cents: 2400, Description: "A striped sailcloth bag with room for a week's groceries."},
	{ID: "headphones", Title: "Wireless Headphones", Category: "Music", cents: 12900, Description: "Over-ear and noise-cancelling, with 40 hours of battery."},
	{ID: "ebook", Title: "Knots, an E-book", Category: "Books", cents: 900, Digital: true, Description: "Forty knots, drawn step by step. A digital book, so nothing is shipped."},
	{ID: "cactus", Title: "Prickly Cactus", Category: "Desk", cents: 1400, Quirk: declines, Description: "A small plant in a clay pot. It does not want to be bought."},
	{ID: "record", Title: "Rare Vinyl Record", Category: "Music", cents: 2800, Quirk: changesPrice, Description: "Sea shanties, first pressing. Collectors are bidding as you read."},
	{ID: "bottle", Title: "Message in a Bottle", Category: "Outdoors", cents: 1100, Quirk: neverAnswers, Description: "Green glass, a cork and a blank scroll. Expect no reply."},
	{ID: "pen", Title: "Engraved Pen", Category: "Desk", cents: 3200, Quirk: escalates, Description: "A brass fountain pen, engraved to order."},
	{ID: "hourglass", Title: "Hourglass", Category: "Desk", cents: 2100, Quirk: completesSlowly, Description: "Amber sand in an oak frame. It takes its time."},
}

func findProduct(id string) (product, bool) {
	i := slices.IndexFunc(catalog, func(p product) bool { return p.ID == id })
	if i < 0 {
		return product{}, false
	}
	return catalog[i], true
}

// Price is the listed price.
func (p product) Price(currency money.Currency) money.Money { return sandbox.Price(p.cents, currency) }

// Path is the product's page.
func (p product) Path() string { return "/shop/products/" + p.ID }

// Image is the path of the product's picture.
func (p product) Image() string { return "/shop/static/" + p.ID + ".svg" }

// delivery is a way to ship.
type delivery struct {
	ID, Title string
	cents     int64
}

// The first is the default.
var deliveries = []delivery{{"standard", "Standard, 4 to 6 days", 500}, {"express", "Express, next day", 1200}}

// findDelivery gives the default for an unknown id, so that nothing ships free.
func findDelivery(id string) (delivery, bool) {
	i := slices.IndexFunc(deliveries, func(d delivery) bool { return d.ID == id })
	return deliveries[max(i, 0)], i >= 0
}

// Price is the same for any parcel.
func (d delivery) Price(currency money.Currency) money.Money { return sandbox.Price(d.cents, currency) }
