package ucp

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"fmt"
	"slices"

	"purser/app/flow/checkout"
	"purser/app/provider/ucp/wire"
)

// echo is the ids that a merchant gave out, which an update must quote.
type echo struct {
	Lines       []echoLine       `json:"lines,omitempty"`
	MethodID    string           `json:"method_id,omitempty"`
	MethodLines []string         `json:"method_lines,omitempty"`
	Destination *echoDestination `json:"destination,omitempty"`
	Groups      []echoGroup      `json:"groups,omitempty"`
}

type echoLine struct {
	ID     string `json:"id"`
	ItemID string `json:"item_id"`
}

// echoDestination is the merchant's id for the address that the wallet would call Ours.
type echoDestination struct {
	Ours   string `json:"ours"`
	Theirs string `json:"theirs"`
}

type echoGroup struct {
	ID       string   `json:"id"`
	Options  []string `json:"options,omitempty"`
	Selected string   `json:"selected,omitempty"`
}

func newEcho(lines []wire.Line, method wire.Method) echo {
	e := echo{MethodID: method.ID, MethodLines: method.LineItemIDs}
	for _, line := range lines {
		e.Lines = append(e.Lines, echoLine{line.ID, line.Item.ID})
	}
	if destination, ok := chosenDestination(method); ok {
		e.Destination = &echoDestination{destinationID(destination.Address), destination.ID}
	}
	for _, group := range method.Groups {
		g := echoGroup{ID: group.ID, Selected: group.SelectedOptionID}
		for _, option := range group.Options {
			g.Options = append(g.Options, option.ID)
		}
		e.Groups = append(e.Groups, g)
	}
	return e
}

// chosenDestination is the selected one, or else the only one.
func chosenDestination(method wire.Method) (wire.Destination, bool) {
	if len(method.Destinations) == 1 && method.SelectedDestinationID == "" {
		return method.Destinations[0], true
	}
	return method.Selected()
}

// destinationID changes with the address, so that a merchant cannot take a new address for one that it has.
func destinationID(address checkout.Address) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", address))
	return "dest_" + base32.StdEncoding.EncodeToString(sum[:10])
}

// checkoutRequest puts a draft as UCP does. A create may quote no id, and an update must quote those it has.
func checkoutRequest(draft checkout.Draft, isUpdate, ships bool) (wire.CheckoutRequest, error) {
	var e echo
	if isUpdate && draft.Echo != nil {
		if err := json.Unmarshal(draft.Echo, &e); err != nil {
			return wire.CheckoutRequest{}, fmt.Errorf("read the draft's echo: %w", err)
		}
	}
	request := wire.CheckoutRequest{LineItems: []wire.LineRequest{}, Buyer: draft.Buyer, Context: wire.Context{Currency: string(draft.Currency), Country: draft.Address.Country}}
	shipped := []string{}
	for _, item := range draft.Items {
		line := wire.LineRequest{Item: wire.Ref{ID: item.ID}, Quantity: item.Quantity}
		if i := slices.IndexFunc(e.Lines, func(known echoLine) bool { return known.ItemID == item.ID }); i >= 0 {
			line.ID = e.Lines[i].ID
			e.Lines = slices.Delete(e.Lines, i, i+1)
		}
		if line.ID != "" && (e.MethodID == "" || slices.Contains(e.MethodLines, line.ID)) {
			shipped = append(shipped, line.ID)
		}
		request.LineItems = append(request.LineItems, line)
	}

	method := wire.Method{ID: e.MethodID, Type: wire.Shipping, Groups: e.choose(draft.ShippingOptionID)}
	if isUpdate {
		method.LineItemIDs = shipped
	} else if draft.ShippingOptionID != "" {
		method.Groups = []wire.Group{{SelectedOptionID: draft.ShippingOptionID}}
	}
	if draft.Address != (checkout.Address{}) {
		id := destinationID(draft.Address)
		if e.Destination != nil && e.Destination.Ours == id {
			id = e.Destination.Theirs
		}
		method.SelectedDestinationID, method.Destinations = id, []wire.Destination{{ID: id, Type: wire.ShippingAddress, Address: draft.Address}}
	}
	if ships && (method.Destinations != nil || method.Groups != nil) {
		request.Fulfillment.Methods = []wire.Method{method}
	}
	return request, nil
}

// choose selects the option in each group that offers it. One that none offers goes to all, for the merchant to refuse.
func (e echo) choose(optionID string) []wire.Group {
	offers := func(g echoGroup) bool { return slices.Contains(g.Options, optionID) }
	var groups []wire.Group
	for _, g := range e.Groups {
		if optionID != "" && (offers(g) || !slices.ContainsFunc(e.Groups, offers)) {
			g.Selected = optionID
		}
		groups = append(groups, wire.Group{ID: g.ID, SelectedOptionID: g.Selected})
	}
	return groups
}
