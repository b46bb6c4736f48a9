package wire

import (
	"slices"

	"purser/app/flow/checkout"
)

// The types of a method that ships, and of its destinations.
const (
	Shipping        = "shipping"
	ShippingAddress = "shipping_address"
)

// Fulfillment is how a checkout's goods reach the buyer.
type Fulfillment struct {
	Methods []Method `json:"methods,omitempty"`
}

// Method ships some of the lines, or has them picked up.
type Method struct {
	ID   string `json:"id,omitempty"`
	Type string `json:"type,omitempty"`
	// LineItemIDs is nil in a create request and required everywhere else, even if empty.
	LineItemIDs           []string      `json:"line_item_ids,omitzero"`
	Destinations          []Destination `json:"destinations,omitempty"`
	SelectedDestinationID string        `json:"selected_destination_id,omitempty"`
	Groups                []Group       `json:"groups,omitempty"`
}

// Selected is the destination that the method names.
func (m Method) Selected() (Destination, bool) {
	i := slices.IndexFunc(m.Destinations, func(d Destination) bool { return d.ID == m.SelectedDestinationID })
	if i < 0 {
		return Destination{}, false
	}
	return m.Destinations[i], true
}

// Destination is an address.
type Destination struct {
	ID   string `json:"id,omitempty"`
	Type string `json:"type,omitempty"`
	checkout.Address
}

// Group is one parcel.
type Group struct {
	ID               string   `json:"id,omitempty"`
	LineItemIDs      []string `json:"line_item_ids,omitempty"`
	Options          []Option `json:"options,omitempty"`
	SelectedOptionID string   `json:"selected_option_id,omitempty"`
}

// Option is one way to deliver a group. Its description is left out, as the releases disagree on its type.
type Option struct {
	ID     string  `json:"id"`
	Title  string  `json:"title"`
	Totals []Total `json:"totals"`
}
