package travel

import (
	"cmp"
	"context"
	"time"

	"purser/app/base/fault"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/identity"
	"purser/app/core/operation"
	"purser/app/core/spend"
)

// Order is a travel order as it stands.
type Order struct {
	ID        string
	Status    Status
	Amount    money.Money
	Itinerary Itinerary
	// Payment is nil while nothing has been reserved.
	Payment *spend.Payment
	// OwnerLink is the page that the order waits on, and Why the reason that it does.
	OwnerLink, Why   string
	ExpiresAt        time.Time
	BookingReference string
	Failure          Failure
	Pricing          *Pricing
}

func describe(tx *store.Tx, op *operation.Operation) (Order, error) {
	o, err := operation.StateOf[state](op)
	if err != nil {
		return Order{}, err
	}
	order := Order{
		ID: op.ID, Status: Status(op.Upstream), Amount: op.Purchase.Amount, Itinerary: o.Offer.Itinerary,
		BookingReference: o.BookingReference, Pricing: o.Pricing,
	}
	if order.Status == PendingApproval || order.Status == Held {
		order.OwnerLink, order.Why, order.ExpiresAt = op.Next.Params.RedirectURL, op.Messages[0].Text, cmp.Or(o.HeldUntil, op.Next.ExpiresAt)
	}
	if op.At(operation.ContactSupport) {
		order.OwnerLink = op.Next.Params.RedirectURL
	}
	if o.Failure != "" {
		order.Failure = Failure{o.Failure, o.reason()}
	}
	order.Payment, err = spend.PaymentOf(tx, op)
	return order, err
}

// Await reads an order. For up to wait, it waits for a status other than last,
// or than the first that it reads if last is empty. It reports whether it found one.
func (f *Flow) Await(ctx context.Context, caller identity.Caller, orderID string, last Status, wait time.Duration) (order Order, changed bool, err error) {
	order, _, err = store.Await(ctx, f.DB, orderID, wait, func(tx *store.Tx) (Order, error) {
		op, err := operation.Load(tx, caller.WalletID, orderID)
		if fault.Is(err, fault.NotFound) || err == nil && op.Kind != operation.TravelOrder {
			return Order{}, spend.ErrNoOrder
		}
		if err != nil {
			return Order{}, err
		}
		audit.About(ctx, op.ID)
		last = cmp.Or(last, Status(op.Upstream))
		return describe(tx, op)
	}, func(order Order) bool { return order.Status != last || order.Status.Final() })
	return order, order.Status != last, err
}
