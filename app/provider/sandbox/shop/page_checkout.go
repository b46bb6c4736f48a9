package shop

import (
	"net/http"
	"strconv"

	"purser/app/base/answer"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/flow/checkout"
)

// field is one input of the checkout form.
type field struct {
	Name, Label, Autocomplete, Mode, Value, Problem string
	Optional, Half                                  bool
}

// checkoutFields lays out the form. The card's fields never get a value.
func checkoutFields(c cart, problems map[string]string) map[string][]field {
	groups := map[string][]field{
		"contact": {
			{Name: "email", Label: "Email", Autocomplete: "email", Mode: "email", Value: c.Buyer.Email},
			{Name: "first_name", Label: "First name", Autocomplete: "given-name", Value: c.Buyer.FirstName, Optional: true, Half: true},
			{Name: "last_name", Label: "Last name", Autocomplete: "family-name", Value: c.Buyer.LastName, Optional: true, Half: true},
		},
		"address": {
			{Name: "address", Label: "Street address", Autocomplete: "shipping address-line1", Value: c.Address.StreetAddress},
			{Name: "city", Label: "City", Autocomplete: "shipping address-level2", Value: c.Address.Locality, Half: true},
			{Name: "country", Label: "Country", Autocomplete: "shipping country-name", Value: c.Address.Country, Half: true},
			{Name: "region", Label: "State", Autocomplete: "shipping address-level1", Value: c.Address.Region, Optional: true, Half: true},
			{Name: "postal_code", Label: "Postal code", Autocomplete: "shipping postal-code", Value: c.Address.PostalCode, Optional: true, Half: true},
		},
		"card": {
			{Name: "card_number", Label: "Card number", Autocomplete: "cc-number", Mode: "numeric"},
			{Name: "card_expiry", Label: "Expiry (MM/YY)", Autocomplete: "cc-exp", Half: true},
			{Name: "card_cvc", Label: "Security code", Autocomplete: "cc-csc", Mode: "numeric", Half: true},
			{Name: "card_name", Label: "Name on card", Autocomplete: "cc-name", Optional: true},
		},
	}
	for _, fields := range groups {
		for i := range fields {
			fields[i].Problem = problems[fields[i].Name]
		}
	}
	return groups
}

// checkoutCart is the cart that the path names.
func (v *visit) checkoutCart() (cart, error) {
	c, err := v.shop.readCart(v.Context(), v.PathValue("id"))
	if !c.OverUCP && c.isOpen() {
		c.Currency = v.currency
	}
	return c, err
}

func (v *visit) showCheckout() error {
	c, err := v.checkoutCart()
	if err != nil {
		return err
	}
	return v.showForm(http.StatusOK, c, "", nil)
}

// showForm shows the form, or else what has become of the cart.
func (v *visit) showForm(status int, c cart, alert string, problems map[string]string) error {
	switch {
	case c.OrderID != "" && c.has(neverAnswers):
		return v.show(http.StatusGatewayTimeout, "notice", view{Title: "No answer", Text: "The payment was sent, and no result came back. It may or may not have gone through."})
	case c.OrderID != "":
		return v.redirect(orderPath(c.OrderID))
	case c.Canceled:
		return v.show(http.StatusGone, "notice", view{Title: "Checkout cancelled", Text: "This checkout was cancelled. Nothing was charged."})
	case len(c.Items) == 0:
		return v.redirect("/shop/cart")
	}
	return v.show(status, "checkout", view{Title: "Checkout", Cart: c, Alert: alert, Fields: checkoutFields(c, problems)})
}

func (v *visit) placeOrder() error {
	c, err := v.checkoutCart()
	if err != nil {
		return err
	}
	typed := v.PostFormValue
	c.setContact(checkout.Buyer{Email: typed("email"), FirstName: typed("first_name"), LastName: typed("last_name")},
		checkout.Address{StreetAddress: typed("address"), Locality: typed("city"), Region: typed("region"), PostalCode: typed("postal_code"), Country: typed("country")})
	card, problems := parseCard(typed("card_number"), typed("card_expiry"), typed("card_cvc"))
	if c.lacksEmail() {
		problems["email"] = "Write an email address, such as name@example.com."
	}
	for _, f := range checkoutFields(c, nil)["address"] {
		if c.lacksAddress() && f.Value == "" && !f.Optional {
			problems[f.Name] = "This is needed to ship your order."
		}
	}
	if len(problems) > 0 {
		return v.showForm(http.StatusUnprocessableEntity, c, "Nothing was charged. Correct the marked fields, and enter the card again.", problems)
	}

	// A total that cannot be read matches no cart's.
	shown, _ := strconv.ParseInt(typed("total"), 10, 64)
	err = v.shop.payByCard(v.Context(), c, money.Currency(typed("currency")).Of(shown), card)
	no, refused := answer.Refused(err)
	if err != nil && !refused {
		return err
	}
	if c, err = v.checkoutCart(); err != nil {
		return err
	}
	if refused {
		return v.showForm(http.StatusPaymentRequired, c, no.Detail, nil)
	}
	return v.showForm(http.StatusOK, c, "", nil)
}

// confirmReview is the buyer's answer to an escalation.
func (v *visit) confirmReview() error {
	err := v.shop.World.Write(v.Context(), func(tx *store.Tx) error {
		c, err := loadCart(tx, v.PathValue("id"))
		if err != nil {
			return err
		}
		if !c.isOpen() {
			return errClosed
		}
		c.Reviewed = c.has(escalates)
		return c.save(tx)
	})
	if err != nil {
		return err
	}
	return v.show(http.StatusOK, "notice", view{Title: "Engraving confirmed", Text: "Your agent can now finish this purchase."})
}
