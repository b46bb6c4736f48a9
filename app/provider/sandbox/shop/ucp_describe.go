package shop

import (
	"cmp"
	"context"
	"time"

	"purser/app/base/answer"
	"purser/app/base/money"
	"purser/app/flow/checkout"
	"purser/app/provider/ucp"
	"purser/app/provider/ucp/wire"
)

func recoverable(no answer.No, path string) wire.Message {
	return wire.Message{Type: wire.Error, Severity: wire.Recoverable, Code: no.Code, Path: path, Content: no.Detail}
}

// gaps are what a platform must mend before it can pay.
func (c cart) gaps() []wire.Message {
	var gaps []wire.Message
	if c.Shortfall.Code != "" {
		gaps = append(gaps, recoverable(c.Shortfall, "$.line_items"))
	}
	if c.lacksEmail() {
		gaps = append(gaps, recoverable(answer.No{Code: "missing", Detail: "The buyer's email address is needed."}, "$.buyer.email"))
	}
	if c.lacksAddress() {
		gaps = append(gaps, recoverable(answer.No{Code: "missing", Detail: "A shipping address is needed, with its street, city and country."},
			"$.fulfillment.methods[0].selected_destination_id"))
	}
	if _, ok := findDelivery(c.Delivery); !ok && c.Bill().Ships {
		gaps = append(gaps, recoverable(answer.No{Code: "invalid", Detail: "Choose one of the shipping options that are offered."},
			"$.fulfillment.methods[0].groups[0].selected_option_id"))
	}
	return gaps
}

func (c cart) status(now time.Time) string {
	switch {
	case c.Paying, now.Before(c.PlacedAt):
		return checkout.CompleteInProgress
	case c.OrderID != "":
		return checkout.Completed
	case c.Canceled:
		return checkout.Canceled
	case len(c.gaps()) > 0:
		return checkout.Incomplete
	case c.NeedsReview():
		return checkout.RequiresEscalation
	}
	return checkout.ReadyForComplete
}

func (s *Shop) describeCheckout(c cart, version string, now time.Time) wire.Checkout {
	b := c.Bill()
	described := wire.Checkout{
		UCP: wire.NewHeader(version, wire.CapabilityCheckout, wire.CapabilityFulfillment), ID: c.ID, Status: c.status(now),
		Currency: string(c.Currency), LineItems: []wire.Line{}, Buyer: c.Buyer, Totals: b.totals(), Links: []wire.Link{},
	}
	described.UCP.PaymentHandlers = ucp.Handlers(handlerID)
	for _, l := range b.Lines {
		described.LineItems = append(described.LineItems, wire.Line{ID: l.lineID(), Item: l.item(), Quantity: l.Quantity, Totals: l.totals()})
	}
	if b.Ships {
		described.Fulfillment.Methods = []wire.Method{c.shipping(b)}
	}
	if !c.ExpiresAt.IsZero() {
		described.ExpiresAt = c.ExpiresAt.Format(time.RFC3339)
	}
	switch described.Status {
	case checkout.Completed:
		described.Order = wire.Confirmation{ID: c.OrderID, PermalinkURL: s.Site.URL(orderPath(c.OrderID))}
	case checkout.Incomplete:
		described.Messages = c.gaps()
	case checkout.RequiresEscalation:
		described.Messages = []wire.Message{{Type: wire.Error, Severity: "requires_buyer_review", Code: "engraving_review", Content: "The buyer must confirm the engraving on the shop's page."}}
	}
	if described.Status != checkout.Completed && described.Status != checkout.Canceled {
		described.ContinueURL = s.Site.URL(c.Path())
	}
	if c.isOpen() && c.Repriced && c.has(changesPrice) {
		described.Messages = append(described.Messages, wire.Message{Type: "warning", Code: errPriceChanged.Code, Content: "An item now costs more than its listed price."})
	}
	return described
}

func (c cart) shipping(b bill) wire.Method {
	group := wire.Group{ID: "parcel"}
	for _, l := range b.Lines {
		if !l.Digital {
			group.LineItemIDs = append(group.LineItemIDs, l.lineID())
		}
	}
	for _, d := range deliveries {
		group.Options = append(group.Options, wire.Option{ID: d.ID, Title: d.Title, Totals: []wire.Total{row(wire.TotalGrand, d.Price(c.Currency))}})
		if d.ID == c.Delivery {
			group.SelectedOptionID = d.ID
		}
	}
	method := wire.Method{ID: "shipping", Type: wire.Shipping, LineItemIDs: group.LineItemIDs, Groups: []wire.Group{group}}
	if !c.lacksAddress() {
		method.SelectedDestinationID = cmp.Or(c.AddressID, "address")
		method.Destinations = []wire.Destination{{ID: method.SelectedDestinationID, Type: wire.ShippingAddress, Address: c.Address}}
	}
	return method
}

func row(kind string, amount money.Money) wire.Total {
	return wire.Total{Type: kind, Amount: wire.Amount(amount.Minor)}
}

func labelled(kind, label string, amount money.Money) wire.Total {
	return wire.Total{Type: kind, DisplayText: label, Amount: wire.Amount(amount.Minor)}
}

func (b bill) totals() []wire.Total {
	totals := []wire.Total{labelled(wire.TotalSubtotal, "Subtotal", b.Subtotal)}
	if b.Ships {
		totals = append(totals, labelled(wire.TotalFulfillment, "Shipping", b.Shipping))
	}
	return append(totals, labelled(wire.TotalTax, "Tax", b.Tax), row(wire.TotalGrand, b.Total))
}

func (l line) lineID() string { return "line_" + l.ID }

func (l line) item() wire.Item {
	return wire.Item{ID: l.ID, Title: l.Title, Price: wire.Amount(l.Each.Minor)}
}

func (l line) totals() []wire.Total {
	return []wire.Total{row(wire.TotalSubtotal, l.Total), row(wire.TotalGrand, l.Total)}
}

// getOrder answers anyone who knows the order's id, which cannot be guessed.
func (s *Shop) getOrder(ctx context.Context, r request) (any, error) {
	o, err := s.readOrder(ctx, r.id)
	if err != nil {
		return nil, err
	}
	b := o.Cart.Bill()
	described := wire.Order{
		UCP: wire.NewHeader(r.version, r.Capability), ID: o.ID, CheckoutID: o.Cart.ID, PermalinkURL: s.Site.URL(orderPath(o.ID)),
		Currency: string(o.Paid.Currency), Totals: b.totals(),
	}
	d, _ := findDelivery(o.Cart.Delivery)
	parcel := wire.Expectation{ID: "parcel", MethodType: wire.Shipping, Destination: o.Cart.Address, Description: d.Title}
	for _, l := range b.Lines {
		ordered := wire.OrderLine{ID: l.lineID(), Item: l.item(), Quantity: wire.Progress{Total: l.Quantity}, Totals: l.totals(), Status: "processing"}
		if l.Digital {
			ordered.Status, ordered.Quantity.Fulfilled = "fulfilled", l.Quantity
		} else {
			parcel.LineItems = append(parcel.LineItems, wire.LineCount{ID: ordered.ID, Quantity: l.Quantity})
		}
		described.LineItems = append(described.LineItems, ordered)
	}
	if b.Ships {
		described.Fulfillment.Expectations = []wire.Expectation{parcel}
	}
	for _, back := range o.Refunds {
		described.Adjustments = append(described.Adjustments, wire.Adjustment{
			ID: back.ID, Type: wire.AdjustmentRefund, Status: wire.AdjustmentCompleted, OccurredAt: back.At.Format(time.RFC3339),
			Totals: []wire.Total{{Type: wire.TotalGrand, Amount: wire.Amount(-back.Amount.Minor)}},
		})
	}
	return described, nil
}
