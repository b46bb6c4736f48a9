// Package transfer is the direct payment and the tip: a ledger transfer to a payee in the
// config. No provider is involved, so it settles in one transaction.
package transfer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"purser/app/base/fault"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/identity"
	"purser/app/core/operation"
	"purser/app/core/spend"
)

// Payee is someone whom agents can pay directly.
type Payee struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Flow runs direct payments.
type Flow struct {
	DB            *store.DB
	Spend         *spend.Service
	Merchants     []Payee
	TipRecipients []Payee
	ConfirmWindow time.Duration
}

// Request is a payment that an agent wants to make.
type Request struct {
	PayeeID     string
	Amount      money.Money
	Description string
}

// PreparePayment records a payment to a merchant and stops at CONFIRM. No money moves.
func (f *Flow) PreparePayment(ctx context.Context, caller identity.Caller, request Request) (*operation.Operation, error) {
	return f.prepare(ctx, caller, operation.Payment, f.Merchants, "merchantId", request)
}

// PrepareTip does the same for a tip recipient.
func (f *Flow) PrepareTip(ctx context.Context, caller identity.Caller, request Request) (*operation.Operation, error) {
	return f.prepare(ctx, caller, operation.Tip, f.TipRecipients, "recipientId", request)
}

func (f *Flow) prepare(ctx context.Context, caller identity.Caller, kind operation.Kind, payees []Payee, field string, request Request) (*operation.Operation, error) {
	i := slices.IndexFunc(payees, func(p Payee) bool { return p.ID == request.PayeeID })
	if i < 0 {
		return nil, fault.New(fault.NotFound, "%s is not one that this wallet can pay this way. Take an id from list_catalog_merchants.", field)
	}
	payee := payees[i]
	return store.Put(ctx, f.DB, func(tx *store.Tx) (*operation.Operation, error) {
		if err := f.Spend.Admit(tx, caller, request.Amount.Currency); err != nil {
			return nil, err
		}
		op := operation.New(caller, kind, tx.Now)
		op.Purchase = operation.Purchase{Merchant: payee.ID, MerchantName: payee.Name, Amount: request.Amount, Description: request.Description}
		f.askToConfirm(tx, op)
		audit.About(ctx, op.ID)
		return op, op.Save(tx)
	})
}

// Execute pays a prepared payment, or leaves it waiting for the owner or for funds.
func (f *Flow) Execute(ctx context.Context, caller identity.Caller, operationID string, claim operation.Claim) (*operation.Operation, error) {
	return operation.Continue(ctx, f.DB, caller, operationID, claim, executable, func(tx *store.Tx, op *operation.Operation, _ *struct{}) error {
		refusal, err := f.pay(tx, op)
		if err != nil || refusal == nil || spend.MayPass(refusal) {
			return fault.Or(err, refusal)
		}
		return f.Spend.Fail(tx, op, refusal)
	})
}

var executable = operation.Accepts{
	Kinds:   []operation.Kind{operation.Payment, operation.Tip},
	Actions: []operation.ActionType{operation.Confirm, operation.SetupRequired},
}

// Advance moves a payment on after a deadline, an owner's answer or a top-up.
func (f *Flow) Advance(ctx context.Context, operationID string) error {
	return operation.Run(ctx, f.DB, operationID, operation.Stateless(func(tx *store.Tx, op *operation.Operation) error {
		refusal, err := f.step(tx, op)
		if err != nil || refusal == nil {
			return err
		}
		return f.Spend.Fail(tx, op, refusal)
	}))
}

func (f *Flow) step(tx *store.Tx, op *operation.Operation) (*fault.Error, error) {
	switch {
	case op.At(operation.RedirectUser):
		return f.pay(tx, op)
	case op.Overdue(tx.Now):
		return spend.ErrAbandoned, nil
	}
	op.DueAt = op.Next.ExpiresAt
	// Funds arriving is no order to pay: by then the agent may have given up.
	funded, err := spend.Supplied(tx, op)
	if funded {
		f.askToConfirm(tx, op)
	}
	return nil, err
}

// pay asks for the money and acts on the answer. It returns a refusal that op does not show.
func (f *Flow) pay(tx *store.Tx, op *operation.Operation) (*fault.Error, error) {
	isPayee := func(p Payee) bool { return p.ID == op.Purchase.Merchant }
	if !slices.ContainsFunc(f.Merchants, isPayee) && !slices.ContainsFunc(f.TipRecipients, isPayee) {
		return fault.New(fault.NotFound, "This wallet no longer pays %s. Nothing was charged.", op.Purchase.Merchant), nil
	}
	// A prepared payment never changes, so its id is all its facts.
	decision, err := f.Spend.Authorize(tx, op, spend.Order{Facts: op.ID})
	if err != nil || decision.Reserved == nil {
		return f.Spend.Show(tx, op, decision), err
	}
	op.Succeed(operation.Message{Code: "payment_succeeded", Text: fmt.Sprintf("Paid %s to %s.", op.Purchase.Amount, op.Purchase.MerchantName)})
	return nil, decision.Reserved.Capture(tx, op.Purchase.Amount.Minor)
}

func (f *Flow) askToConfirm(tx *store.Tx, op *operation.Operation) {
	summary := fmt.Sprintf("Pay %s to %s (%s).", op.Purchase.Amount, op.Purchase.MerchantName, op.Purchase.Merchant)
	op.Ask(operation.ToConfirm(op, "execute_payment", summary, tx.Now.Add(f.ConfirmWindow)))
}
