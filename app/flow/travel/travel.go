package travel

import (
	"context"
	"slices"
	"strings"
	"time"

	"purser/app/base/fault"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/identity"
	"purser/app/core/operation"
	"purser/app/core/spend"
)

// Status is where an order stands.
type Status string

// The statuses. Those from Confirmed on are final, and never change.
const (
	PendingApproval Status = "PENDING_APPROVAL"
	Holding         Status = "HOLDING"
	Held            Status = "HELD"
	Paying          Status = "PAYING"
	InBooking       Status = "BOOKING"

	Confirmed    Status = "CONFIRMED"
	Failed       Status = "FAILED"
	Rejected     Status = "REJECTED"
	Expired      Status = "EXPIRED"
	ManualReview Status = "MANUAL_REVIEW"
)

// FinalStatuses are those that an order never leaves.
var FinalStatuses = []Status{Confirmed, Failed, Rejected, Expired, ManualReview}

// Final reports whether the status is one of them.
func (s Status) Final() bool { return slices.Contains(FinalStatuses, s) }

// Flow runs travel orders. An order is an Operation, and shares its id.
type Flow struct {
	DB       *store.DB
	Spend    *spend.Service
	Supplier Supplier
	Rail     Rail
	// Merchant is what mandates know the supplier as.
	Merchant string
	// Currency is that of the fares shown where no wallet is known.
	Currency money.Currency
}

// state is what an order keeps beside its Operation. The key of its hold is the
// Operation's id, and the key of its charge is the payment's.
type state struct {
	Offer Offer `json:"offer"`
	// Since is when the step under way began.
	Since time.Time `json:"since"`
	// Requote is set between an approval and the fresh price.
	Requote bool     `json:"requote,omitempty"`
	Pricing *Pricing `json:"pricing,omitempty"`
	// HoldSent stays set until the hold is booked or released.
	HoldSent  bool      `json:"hold_sent,omitempty"`
	HeldUntil time.Time `json:"held_until,omitzero"`
	// Awaiting is what a provider has still to answer once the order is final.
	Awaiting         awaited     `json:"awaiting,omitempty"`
	Refund           money.Money `json:"refund,omitzero"`
	RefundLate       bool        `json:"refund_late,omitempty"`
	BookingReference string      `json:"booking_reference,omitempty"`
	Failure          string      `json:"failure,omitempty"`
	FailureDetail    string      `json:"failure_detail,omitempty"`
}

// Pricing is how the price moved between the quote and the approval.
type Pricing struct {
	Quoted int64 `json:"quoted"`
	Cap    int64 `json:"cap"`
	// Requoted is zero until there is a fresh price.
	Requoted int64 `json:"requoted,omitempty"`
}

type (
	step = operation.Step[state]
	call = operation.Call[state]
)

// Create orders a quote. A quote that already has an order returns that order.
func (f *Flow) Create(ctx context.Context, caller identity.Caller, quoteID string, autoPay bool) (Order, error) {
	return store.Put(ctx, f.DB, func(tx *store.Tx) (Order, error) {
		op, err := operation.WithKey(tx, caller.WalletID, quoteID)
		if err == nil && (op == nil || op.Kind != operation.TravelOrder) {
			op, err = f.create(tx, caller, quoteID, autoPay)
		}
		if err != nil {
			return Order{}, err
		}
		audit.About(ctx, op.ID)
		return describe(tx, op)
	})
}

func (f *Flow) create(tx *store.Tx, caller identity.Caller, quoteID string, autoPay bool) (*operation.Operation, error) {
	offer, err := loadQuote(tx, caller.WalletID, quoteID)
	if err != nil {
		return nil, err
	}
	if err := f.Spend.Admit(tx, caller, offer.Price.Currency); err != nil {
		return nil, err
	}
	op, o := operation.New(caller, operation.TravelOrder, tx.Now), &state{Offer: offer}
	op.Key, op.Purchase = quoteID, operation.Purchase{Merchant: f.Merchant, MerchantName: offer.Airline, Amount: offer.Price}
	if refusal, err := f.Spend.CheckSlot(tx, op); err != nil || refusal != nil {
		return nil, fault.Or(err, refusal)
	}
	op.HoldsSlot = true

	found, err := f.Spend.Assess(tx, op, o.terms(op))
	if err != nil || found.Refused != nil {
		return nil, fault.Or(err, found.Refused)
	}
	// With autoPay false, an order that could have been paid is held with nothing reserved.
	var decision spend.Decision
	if autoPay || found.Cover == nil {
		if decision, err = f.Spend.Authorize(tx, op, o.terms(op)); err != nil {
			return nil, err
		}
	}
	if decision.NeedsOwner != nil {
		op.Upstream = string(PendingApproval)
		spend.WaitForOwner(op, decision.NeedsOwner)
	} else {
		o.begin(tx, op, Holding, "Holding the seats.")
	}
	return op, op.SaveWith(tx, o)
}

// terms is what the owner is asked to approve: this order, at a price to be fetched again.
func (o *state) terms(op *operation.Operation) spend.Order {
	return spend.Order{Facts: op.ID, Details: o.Offer.Lines(), Repriced: true}
}

// begin starts a step that waits on a provider.
func (o *state) begin(tx *store.Tx, op *operation.Operation, status Status, text string) {
	op.Upstream, o.Since = string(status), tx.Now
	op.Wait(tx.Now, operation.Message{Code: strings.ToLower(string(status)), Text: text})
}

// Advance moves an order as far as it can go now.
func (f *Flow) Advance(ctx context.Context, orderID string) error {
	return operation.Run(ctx, f.DB, orderID, f.step)
}

func (f *Flow) step(tx *store.Tx, op *operation.Operation, o *state) (call, error) {
	switch Status(op.Upstream) {
	case PendingApproval:
		return f.awaitApproval(tx, op, o)
	case Holding:
		return f.hold(tx, op, o)
	case Held:
		return f.awaitConfirmation(tx, op, o)
	case Paying:
		return f.charge(op, true), nil
	case InBooking:
		return f.book(op), nil
	default:
		return f.tidy(tx, op, o)
	}
}
