package mcp

import (
	"fmt"
	"time"

	"purser/app/core/spend"
	"purser/app/flow/travel"
)

// TravelOrder is an order as agents see it.
type TravelOrder struct {
	OrderID string        `json:"orderId"`
	Status  travel.Status `json:"status"`
	Final   bool          `json:"final"`
	// Next tells the model what to do.
	Next string `json:"next"`
	Figure
	Funds            Funds            `json:"funds"`
	ApprovalURL      string           `json:"approvalUrl,omitempty"`
	ConfirmURL       string           `json:"confirmUrl,omitempty"`
	ReviewURL        string           `json:"reviewUrl,omitempty"`
	ExpiresAt        time.Time        `json:"expiresAt,omitzero"`
	BookingReference string           `json:"bookingReference,omitempty"`
	FailureCode      string           `json:"failure_code,omitempty"`
	FailureReason    string           `json:"failure_reason,omitempty"`
	ApprovalPricing  *ApprovalPricing `json:"approvalPricing,omitempty"`
	Itinerary        travel.Itinerary `json:"itinerary"`
}

// Funds is where an order's money is.
type Funds struct {
	Status  spend.Funds   `json:"status"`
	Charged spend.Verdict `json:"charged"`
	Message string        `json:"message"`
}

// ApprovalPricing is how the price moved between the quote and the approval.
type ApprovalPricing struct {
	QuotedAmount   int64  `json:"quotedAmount"`
	RequotedAmount *int64 `json:"requotedAmount,omitempty"`
	Difference     *int64 `json:"difference,omitempty"`
	ApprovedCap    int64  `json:"approvedCap"`
	Formatted      string `json:"formatted"`
}

func (s *Server) travelOrder(order travel.Order) TravelOrder {
	funds := order.Payment.Funds()
	view := TravelOrder{
		OrderID: order.ID, Status: order.Status, Final: order.Status.Final(), Figure: figure(order.Amount),
		Funds: Funds{funds, funds.Verdict(), order.Payment.Explain()}, ExpiresAt: order.ExpiresAt, Itinerary: order.Itinerary,
		BookingReference: order.BookingReference, FailureCode: order.Failure.Code, FailureReason: order.Failure.Reason,
		Next: "This is not a result yet. Call wait_travel_order with this status as lastStatus.",
	}
	switch {
	case order.Status == travel.PendingApproval:
		view.ApprovalURL, view.Next = s.Site.URL(order.OwnerLink), order.Why+" Give the user approvalUrl now; no seat or price is held meanwhile. "+view.Next
	case order.Status == travel.Held:
		view.ConfirmURL, view.Next = s.Site.URL(order.OwnerLink), order.Why+" Give the user confirmUrl now. "+view.Next
	case view.Final:
		view.Next = "This is final, so stop waiting. Tell the user the outcome, and repeat funds.message."
	}
	switch {
	case order.Status != travel.ManualReview:
	case order.OwnerLink != "":
		view.ReviewURL = s.Site.URL(order.OwnerLink)
		view.Next += " The result is unknown, not failed: give the user reviewUrl. Do not order again unless they ask, as that could pay twice."
	case order.BookingReference == "" && order.Payment.Refundable().Minor > 0:
		view.Next += " The review has ended: it was charged, and there is no word of a ticket so far. If the user wants the money back, call start_refund with this orderId."
	default:
		view.Next += " The review has ended."
	}
	if funds == spend.RefundPending {
		view.Next += " The refund has not arrived yet; get_travel_order shows it once it has."
	}
	if p := order.Pricing; p != nil {
		show := order.Amount.Currency.Of
		view.ApprovalPricing = &ApprovalPricing{QuotedAmount: p.Quoted, ApprovedCap: p.Cap, Formatted: fmt.Sprintf("Quoted %s, approved up to %s.", show(p.Quoted), show(p.Cap))}
		if p.Requoted > 0 {
			view.ApprovalPricing.RequotedAmount, view.ApprovalPricing.Difference = &p.Requoted, new(p.Requoted-p.Quoted)
			view.ApprovalPricing.Formatted += fmt.Sprintf(" Priced again at %s, a difference of %s.", show(p.Requoted), show(p.Requoted-p.Quoted))
		}
	}
	return view
}
