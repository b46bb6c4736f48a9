package checkout

import (
	"cmp"
	"slices"
	"strings"

	"purser/app/base/label"
	"purser/app/base/pan"
	"purser/app/base/store"
	"purser/app/core/wallet"
)

// Change is what the agent adds to a checkout. Unset fields stay as they are.
type Change struct {
	Items            []Item
	Buyer            Buyer
	Address          Address
	ShippingOptionID string
	CardID           string
}

// fields names what is set, as update_checkout does.
func (c Change) fields() []string {
	var names []string
	for name, set := range map[string]bool{
		"items": c.Items != nil, "buyer": c.Buyer != Buyer{}, "shippingAddress": c.Address != Address{}, "shippingOptionId": c.ShippingOptionID != "",
	} {
		if set {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (c *state) apply(tx *store.Tx, walletID string, change Change) error {
	if c.Changed = change.fields(); change.Items != nil {
		c.Draft.Items = change.Items
	}
	was, now := c.Draft.Buyer, change.Buyer
	c.Draft.Buyer = Buyer{cmp.Or(now.FirstName, was.FirstName), cmp.Or(now.LastName, was.LastName), cmp.Or(now.Email, was.Email), cmp.Or(now.PhoneNumber, was.PhoneNumber)}
	c.Draft.Address, c.Draft.ShippingOptionID = cmp.Or(change.Address, c.Draft.Address), cmp.Or(change.ShippingOptionID, c.Draft.ShippingOptionID)
	c.Draft.Address.Country = strings.ToUpper(c.Draft.Address.Country)
	buyer, address := &c.Draft.Buyer, &c.Draft.Address
	for _, text := range []*string{
		&buyer.FirstName, &buyer.LastName, &buyer.Email, &address.FirstName, &address.LastName,
		&address.StreetAddress, &address.ExtendedAddress, &address.Locality, &address.Region, &address.PostalCode,
	} {
		*text = pan.Mask(label.Clean(*text))
	}
	c.CardID = cmp.Or(change.CardID, c.CardID)
	_, err := wallet.PayingCard(tx, walletID, c.CardID)
	return err
}
