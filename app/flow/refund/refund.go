// Package refund asks a provider to send back all or part of a payment. Money
// returns only on the provider's word.
package refund

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"purser/app/base/fault"
	"purser/app/base/id"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/identity"
	"purser/app/core/operation"
	"purser/app/core/spend"
)

// MerchantOnly refuses a refund that no provider can be asked for.
const MerchantOnly fault.Code = "refund_by_merchant_only"

// Provider sends money back. A definite no is an *answer.No; after any other
// error the result is unknown. Repeating a key never refunds twice.
type Provider func(ctx context.Context, key string, purchase Purchase, amount money.Money) error

// Purchase names a payment to its provider.
type Purchase struct {
	PaymentID string `json:"payment_id"`
	// UCPOrderID is set for a checkout.
	UCPOrderID string `json:"ucp_order_id,omitempty"`
}

// Flow runs refunds.
type Flow struct {
	DB    *store.DB
	Spend *spend.Service
	// ProviderFor returns nil where only the merchant can start a refund.
	ProviderFor   func(kind operation.Kind, merchant string) Provider
	ConfirmWindow time.Duration
}

type state struct {
	Purchase Purchase       `json:"purchase"`
	Kind     operation.Kind `json:"kind"`
	// SentAt is zero until the refund is executed.
	SentAt time.Time `json:"sent_at,omitzero"`
}

type (
	step = operation.Step[state]
	call = operation.Call[state]
)

// Start prepares a refund and stops at CONFIRM. An amount of zero is all that is left.
func (f *Flow) Start(ctx context.Context, caller identity.Caller, orderID string, amount int64) (*operation.Operation, error) {
	return store.Put(ctx, f.DB, func(tx *store.Tx) (*operation.Operation, error) {
		bought, payment, err := f.refundable(tx, caller, orderID)
		if err != nil {
			return nil, err
		}
		amount := cmp.Or(amount, payment.Refundable().Minor)
		if err := cmp.Or(payment.CheckRefund(amount), f.Spend.CheckBacklog(tx, caller.WalletID, caller.ConnectionID)); err != nil {
			return nil, err
		}
		op := operation.New(caller, operation.Refund, tx.Now)
		op.Purchase, op.Resources = payment.Purchase, operation.Resources{PaymentOrderID: payment.ID, RefundID: id.New("refund")}
		op.Purchase.Amount.Minor, op.Key = amount, op.Resources.RefundID
		op.Ask(operation.ToConfirm(op, "execute_refund",
			fmt.Sprintf("Refund %s of the %s paid to %s.", op.Purchase.Amount, payment.Charged, payment.MerchantName), tx.Now.Add(f.ConfirmWindow)))
		audit.About(ctx, op.ID)
		return op, op.SaveWith(tx, state{Purchase: Purchase{payment.ID, bought.Resources.UCPOrderID}, Kind: bought.Kind})
	})
}

func (f *Flow) refundable(tx *store.Tx, caller identity.Caller, orderID string) (*operation.Operation, *spend.Payment, error) {
	bought, err := spend.FindOrder(tx, caller.WalletID, orderID)
	if err != nil {
		return nil, nil, err
	}
	if bought.Kind == operation.Refund {
		return nil, nil, spend.ErrNoOrder
	}
	payment, err := spend.PaymentOf(tx, bought)
	switch {
	case err != nil:
		return nil, nil, err
	case payment != nil && payment.Open():
		return nil, nil, fault.New(fault.Conflict, "That order cannot be refunded until its payment is settled. %s", payment.Explain())
	case payment == nil, payment.Charged.Minor == 0:
		return nil, nil, fault.New("nothing_to_refund", "That order has no charge to refund. %s", payment.Explain())
	case f.ProviderFor(bought.Kind, payment.Merchant) == nil:
		return nil, nil, fault.New(MerchantOnly, "Only the merchant can refund this purchase. Ask %s for it; the wallet credits the money when it arrives.", payment.Merchant)
	case !bought.Final() && !bought.At(operation.ContactSupport):
		return nil, nil, fault.New(fault.Conflict, "That order is still under way. Wait until it is final.")
	}
	return bought, payment, nil
}

// Execute sends a prepared refund on its way.
func (f *Flow) Execute(ctx context.Context, caller identity.Caller, operationID string, claim operation.Claim) (*operation.Operation, error) {
	return operation.Continue(ctx, f.DB, caller, operationID, claim, operation.Accepts{Kinds: []operation.Kind{operation.Refund}, Actions: []operation.ActionType{operation.Confirm}},
		func(tx *store.Tx, op *operation.Operation, r *state) error {
			payment, err := spend.PaymentOf(tx, op)
			if err != nil {
				return err
			}
			r.SentAt, op.HeldMoney = tx.Now, true
			op.Wait(tx.Now, operation.Message{Code: "refund_requested", Text: fmt.Sprintf("A refund of %s has been asked for. The money has not arrived yet.", op.Purchase.Amount)})
			return payment.AskRefund(tx, op.Resources.RefundID, op.Purchase.Amount.Minor)
		})
}

// Get reads a refund's Operation by its refund id.
func (f *Flow) Get(ctx context.Context, caller identity.Caller, refundID string) (*operation.Operation, error) {
	return store.Get(ctx, f.DB, func(tx *store.Tx) (*operation.Operation, error) {
		op, err := operation.WithKey(tx, caller.WalletID, refundID)
		if err == nil && (op == nil || op.Kind != operation.Refund) {
			return nil, fault.New(fault.NotFound, "There is no refund with that refundId. Use resources.refund_id from start_refund.")
		}
		return op, err
	})
}
