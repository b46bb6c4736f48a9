package travel

import (
	"fmt"
	"strings"

	"purser/app/base/money"
	"purser/app/core/identity"
	"purser/app/core/spend"
)

// The failures that the flow itself finds.
const (
	TermsChanged     = "fare_terms_changed"
	SupplierSilent   = "supplier_unavailable"
	PaymentUnknown   = "payment_unknown"
	TicketingTimeout = "ticketing_timeout"
)

// Failure is a code with the sentence that tells a person what it means.
type Failure struct{ Code, Reason string }

// Failures is every code whose meaning is known. None speaks of the money: funds does.
var Failures = []Failure{
	{string(spend.CapExceeded), "The price rose above the cap that the owner approved. Ordering again with a higher cap can work."},
	{SoldOut, "The flight sold out. A higher cap will not help; choose another flight or date."},
	{TermsChanged, "The fare's terms changed after the owner saw them. A higher cap will not help; the owner must decide whether to order again."},
	{string(spend.ApprovalRejected), "The owner rejected the order."},
	{string(spend.ApprovalTimedOut), "The owner did not answer in time, which counts as a rejection."},
	{string(spend.ApprovalExpired), "The request for approval expired."},
	{string(spend.InsufficientFunds), "The wallet's balance was too low."},
	{string(spend.Frozen), "The owner froze the wallet."},
	{string(spend.Revoked), "The owner revoked the agent that made the order."},
	{string(identity.WalletNotBound), "The owner disconnected the wallet from the agent that made the order."},
	{string(money.UnsupportedCurrency), "The airline now prices the flight in another currency than the wallet's."},
	{OfferExpired, "The quote expired before the seats were held. Search again."},
	{HoldExpired, "The hold on the seats ran out before they were paid for. Search again."},
	{SupplierSilent, "The airline did not answer, so no seats were held. Try again later."},
	{PaymentDeclined, "The payment was declined."},
	{BookingFailed, "The airline could not issue the tickets."},
	{PaymentUnknown, "The airline did not say in time whether the payment went through, so no ticket was issued and the order went to the owner for review."},
	{TicketingTimeout, "The airline did not issue the tickets in time, so the order went to the owner for review. Do not order again unless they ask."},
}

// reason is the sentence for the order's failure. It never guesses at a code that it does not know.
func (o *state) reason() string {
	for _, failure := range Failures {
		if failure.Code == o.Failure {
			return strings.TrimSpace(failure.Reason + " " + o.FailureDetail)
		}
	}
	return fmt.Sprintf("The airline gave the code %q, whose meaning is not listed.", o.Failure)
}
