package shop

import (
	"net/mail"
	"slices"
	"time"

	"purser/app/base/answer"
	"purser/app/base/label"
	"purser/app/base/money"
	"purser/app/base/pan"
	"purser/app/base/secret"
	"purser/app/flow/checkout"
	"purser/app/provider/sandbox"
)

const (
	maxQuantity  = 99
	maxTextRunes = 120
)

// cart is a visitor's cart or a platform's checkout. Whoever knows its id may use it.
type cart struct {
	ID string
	// OverUCP carts keep their currency; a visitor's follows the visitor's choice.
	OverUCP   bool
	Currency  money.Currency
	Items     []checkout.Item
	Buyer     checkout.Buyer
	Address   checkout.Address
	AddressID string
	Delivery  string
	// Shortfall says what a platform asked for and could not have.
	Shortfall answer.No
	ExpiresAt time.Time

	Repriced, Reviewed, Canceled bool
	// Paying freezes the cart while a card is with the issuer.
	Paying  bool
	OrderID string
	// PlacedAt is when a platform may first learn of the order.
	PlacedAt time.Time
}

var (
	errDeclined     = &answer.No{Code: "payment_failed", Detail: "The payment was declined. Nothing was charged."}
	errPriceChanged = &answer.No{Code: "price_changed", Detail: "The price has changed. Nothing was charged. Check the new total before you pay."}
	errClosed       = &answer.No{Code: "checkout_closed", Detail: "This checkout can no longer be changed."}
)

func newCart(currency money.Currency) cart {
	return cart{ID: secret.New("chk"), Currency: currency, Delivery: deliveries[0].ID}
}

// Path is the cart's checkout page.
func (c cart) Path() string { return "/shop/checkout/" + c.ID }

func (c cart) isOpen() bool { return c.OrderID == "" && !c.Canceled && !c.Paying }

func (c cart) has(q quirk) bool {
	return slices.ContainsFunc(c.Bill().Lines, func(l line) bool { return l.Quirk == q })
}

// NeedsReview reports whether a platform is waiting for the buyer's word.
func (c cart) NeedsReview() bool { return c.OverUCP && c.has(escalates) && !c.Reviewed }

// add puts in more of a product, up to maxQuantity.
func (c *cart) add(productID string, quantity int) {
	i := slices.IndexFunc(c.Items, func(item checkout.Item) bool { return item.ID == productID })
	if i < 0 {
		i, c.Items = len(c.Items), append(c.Items, checkout.Item{ID: productID})
	}
	c.Items[i].Quantity = min(c.Items[i].Quantity+min(quantity, maxQuantity), maxQuantity)
}

// obstacle plays the quirks that stop an attempt to pay. The cart must be saved afterwards.
func (c *cart) obstacle() *answer.No {
	switch {
	case c.has(changesPrice) && !c.Repriced:
		c.Repriced = true
		return errPriceChanged
	case c.has(declines):
		return errDeclined
	}
	return nil
}

// bill is a cart with its prices.
type bill struct {
	Lines []line
	// Ships is false if everything is digital.
	Ships                          bool
	Subtotal, Shipping, Tax, Total money.Money
}

type line struct {
	product
	Quantity    int
	Each, Total money.Money
}

// Bill prices the cart.
func (c cart) Bill() bill {
	var b bill
	var subtotal, shipping int64
	for _, item := range c.Items {
		p, _ := findProduct(item.ID)
		each := p.Price(c.Currency)
		if p.Quirk == changesPrice && c.Repriced {
			each = sandbox.Price(p.cents+priceRiseCents, c.Currency)
		}
		total := each.Minor * int64(item.Quantity)
		b.Lines = append(b.Lines, line{p, item.Quantity, each, c.Currency.Of(total)})
		b.Ships = b.Ships || !p.Digital
		subtotal += total
	}
	if d, _ := findDelivery(c.Delivery); b.Ships {
		shipping = d.Price(c.Currency).Minor
	}
	tax := (subtotal*taxPercent + 50) / 100
	b.Subtotal, b.Shipping, b.Tax, b.Total = c.Currency.Of(subtotal), c.Currency.Of(shipping), c.Currency.Of(tax), c.Currency.Of(subtotal+shipping+tax)
	return b
}

// tidy bounds a caller's text, and hides a card number that was put in the wrong field.
func tidy(text string) string { return label.Cut(pan.Mask(label.Clean(text)), maxTextRunes) }

// setContact keeps who the order is for and where it goes.
func (c *cart) setContact(buyer checkout.Buyer, address checkout.Address) {
	for _, field := range []*string{
		&buyer.FirstName, &buyer.LastName, &buyer.Email, &buyer.PhoneNumber, &address.FirstName, &address.LastName, &address.PhoneNumber,
		&address.StreetAddress, &address.ExtendedAddress, &address.Locality, &address.Region, &address.PostalCode, &address.Country,
	} {
		*field = tidy(*field)
	}
	c.Buyer, c.Address = buyer, address
}

func (c cart) lacksEmail() bool {
	_, err := mail.ParseAddress(c.Buyer.Email)
	return err != nil
}

func (c cart) lacksAddress() bool {
	return c.Bill().Ships && (c.Address.StreetAddress == "" || c.Address.Locality == "" || c.Address.Country == "")
}
