package ucp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"purser/app/base/money"
	"purser/app/flow/checkout"
	"purser/app/provider/ucp/wire"
)

var statuses = []string{checkout.Incomplete, checkout.RequiresEscalation, checkout.ReadyForComplete, checkout.CompleteInProgress, checkout.Completed, checkout.Canceled}

// session makes a call that is answered with a checkout.
func (c *Client) session(ctx context.Context, merchant checkout.Merchant, call call) (checkout.Session, error) {
	var sent wire.Checkout
	raw, err := c.do(ctx, merchant, call, &sent)
	if err != nil {
		return checkout.Session{}, err
	}
	currency, err := money.ParseCurrency(sent.Currency)
	if err != nil {
		return checkout.Session{}, nonsense("it has no known currency")
	}
	if why := flaw(sent, call.id); why != "" {
		return checkout.Session{}, nonsense(why)
	}

	s := checkout.Session{ID: sent.ID, Status: sent.Status, OrderID: sent.Order.ID, Lines: []checkout.Line{}, Notices: notices(sent.Messages)}
	s.Total, s.Inconsistent = currency.Of(grandTotal(sent.Totals)), inconsistency(sent)
	if s.Inconsistent == "" {
		s.Parts = parts(sent.Totals)
	}
	for _, line := range sent.LineItems {
		s.Lines = append(s.Lines, checkout.Line{ItemID: line.Item.ID, Title: clean(line.Item.Title, maxTitleRunes), Quantity: line.Quantity, Total: grandTotal(line.Totals)})
	}
	var shipping wire.Method
	if i := slices.IndexFunc(sent.Fulfillment.Methods, func(m wire.Method) bool { return m.Type == wire.Shipping }); i >= 0 {
		shipping = sent.Fulfillment.Methods[i]
	}
	s.ShipTo, s.ShippingOptions, s.Missing = shipTo(sent.Fulfillment), shippingOptions(shipping), missing(sent, shipping)
	if isSafeLink(merchant, sent.ContinueURL) {
		s.ContinueURL = sent.ContinueURL
	}
	for _, handler := range sent.UCP.PaymentHandlers[HandlerName] {
		if c.config.Tokens != nil && isID(handler.ID) && isBound(HandlerName, handler) {
			s.HandlerID = cmp.Or(s.HandlerID, handler.ID)
		}
	}
	if s.Echo, err = json.Marshal(newEcho(sent.LineItems, shipping)); err != nil || len(s.Echo) > maxSnapshotBytes {
		return checkout.Session{}, nonsense("it has too many ids")
	}
	if s.Snapshot, err = scrub(merchant, raw, maxSnapshotBytes); err != nil {
		return checkout.Session{}, err
	}
	return s, nil
}

// flaw says why a checkout cannot be believed at all.
func flaw(sent wire.Checkout, askedID string) string {
	switch {
	case !isID(sent.ID):
		return "it has no usable id"
	case askedID != "" && sent.ID != askedID:
		return "it is about another checkout"
	case !slices.Contains(statuses, sent.Status):
		return "its status is not one of UCP's"
	case sent.Status == checkout.Completed && !isID(sent.Order.ID):
		return "it is completed, with no order"
	case sent.Status != checkout.Completed && sent.Order.ID != "":
		return "it has an order, and is not completed"
	case len(sent.LineItems) > maxRows:
		// Dropping some would hide from the owner what is being bought.
		return "it has too many lines"
	case slices.ContainsFunc(sent.LineItems, func(line wire.Line) bool { return !isID(line.Item.ID) || line.Quantity < 1 }):
		return "a line lacks its item or its quantity"
	}
	return ""
}

// notices keeps errors and warnings ahead of information, in case there are too many to keep.
func notices(messages []wire.Message) []checkout.Notice {
	var all []checkout.Notice
	for _, kind := range []string{wire.Error, "warning", "info"} {
		for _, m := range messages {
			if m.Type == kind && len(all) < maxNotices {
				all = append(all, checkout.Notice{
					Type: kind, Code: clean(m.Code, maxCodeRunes), Severity: clean(m.Severity, maxCodeRunes),
					Path: clean(m.Path, maxTitleRunes), Text: clean(m.Content, maxNoticeRunes),
				})
			}
		}
	}
	return all
}

// shipTo names every address that goods will go to, so that an approval covers them all.
func shipTo(fulfillment wire.Fulfillment) string {
	var addresses []string
	for _, method := range fulfillment.Methods {
		if d, ok := chosenDestination(method); ok && method.Type == wire.Shipping {
			parts := []string{strings.TrimSpace(d.FirstName + " " + d.LastName), d.StreetAddress, d.ExtendedAddress, d.Locality, d.Region, d.PostalCode, d.Country}
			addresses = append(addresses, strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", "))
		}
	}
	return clean(strings.Join(slices.Compact(addresses), "; "), maxNoticeRunes)
}

func shippingOptions(shipping wire.Method) []checkout.ShippingOption {
	var options []checkout.ShippingOption
	for _, group := range shipping.Groups {
		for _, option := range group.Options {
			if isID(option.ID) && len(options) < maxRows {
				options = append(options, checkout.ShippingOption{
					ID: option.ID, Title: clean(option.Title, maxTitleRunes), Amount: grandTotal(option.Totals), Selected: option.ID == group.SelectedOptionID,
				})
			}
		}
	}
	return options
}

// missing names the inputs that would mend the merchant's recoverable errors.
func missing(sent wire.Checkout, shipping wire.Method) []string {
	if sent.Status != checkout.Incomplete && sent.Status != checkout.RequiresEscalation {
		return nil
	}
	var names []string
	for _, m := range sent.Messages {
		switch {
		case m.Type != wire.Error || m.Severity != wire.Recoverable:
		case strings.HasPrefix(m.Path, "$.buyer"):
			names = append(names, "buyer")
		case strings.HasPrefix(m.Path, "$.line_items"), m.Code == "out_of_stock", m.Code == "item_unavailable":
			names = append(names, "items")
		case strings.Contains(m.Path, "option"), strings.Contains(m.Path, ".groups"):
			names = append(names, "shippingOptionId")
		case strings.HasPrefix(m.Path, "$.fulfillment"), m.Code == "address_undeliverable":
			names = append(names, "shippingAddress")
		}
	}
	if slices.ContainsFunc(shipping.Groups, func(g wire.Group) bool { return len(g.Options) > 0 && g.SelectedOptionID == "" }) {
		names = append(names, "shippingOptionId")
	}
	slices.Sort(names)
	return slices.Compact(names)
}
