// Package transfer is the direct payment: a ledger transfer to a payee in the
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
	i := slices.IndexFunc(f.Merchants, func(p Payee) bool { return p.ID == request.PayeeID })
	if i < 0 {
		return nil, fault.New(fault.NotFound, "merchantId names no merchant of this wallet. Take an id from list_catalog_merchants.")
	}
	payee := f.Merchants[i]
	return store.Put(ctx, f.DB, func(tx *store.Tx) (*operation.Operation, error) {
		if err := spend.Admit(tx, caller, request.Amount.Currency); err != nil {
			return nil, err
		}
		op := operation.New(caller, operation.Payment, tx.Now)
		op.Purchase = operation.Purchase{Merchant: payee.ID, MerchantName: payee.Name, Amount: request.Amount, Description: request.Description}
		f.askToConfirm(tx, op)
		audit.About(ctx, op.ID)
		return op, op.Save(tx)
	})
}

// Execute pays a prepared payment, or leaves it waiting for the owner or for funds.
func (f *Flow) Execute(ctx context.Context, caller identity.Caller, operationID string, claim operation.Claim) (*operation.Operation, error) {
	return store.Put(ctx, f.DB, func(tx *store.Tx) (*operation.Operation, error) {
		op, err := operation.Load(tx, caller.WalletID, operationID)
		if err != nil {
			return nil, err
		}
		audit.About(ctx, op.ID)
		if op.Kind != operation.Payment {
			return nil, operation.ErrStale
		}
		if fresh, err := op.Accept(caller, claim, tx.Now, operation.Confirm, operation.SetupRequired); !fresh {
			return op, err
		}
		refusal, err := f.pay(tx, op)
		switch {
		case err != nil:
			return nil, err
		case refusal != nil && spend.MayPass(refusal):
			return nil, refusal // the same ids work once it has passed
		case refusal != nil:
			if err := f.Spend.Fail(tx, op, refusal); err != nil {
				return nil, err
			}
		}
		return op, op.Save(tx)
	})
}

// Advance moves a payment on after a deadline, an owner's answer or a top-up.
func (f *Flow) Advance(ctx context.Context, operationID string) error {
	return f.DB.Write(ctx, func(tx *store.Tx) error {
		op, err := operation.LoadDue(tx, operationID)
		if err != nil {
			return err
		}
		refusal, err := f.step(tx, op)
		if err == nil && refusal != nil {
			err = f.Spend.Fail(tx, op, refusal)
		}
		if err != nil {
			return err
		}
		return op.Save(tx)
	})
}

func (f *Flow) step(tx *store.Tx, op *operation.Operation) (*fault.Error, error) {
	switch {
	case op.Final():
		op.DueAt = time.Time{}
		return nil, nil
	case op.At(operation.RedirectUser):
		return f.pay(tx, op)
	case op.Overdue(tx.Now):
		return spend.ErrAbandoned, nil
	}
	op.DueAt = op.Next.ExpiresAt
	// Funds arriving is no order to pay: by then the agent may have given up.
	funded, err := spend.Funded(tx, op)
	if funded {
		f.askToConfirm(tx, op)
	}
	return nil, err
}

// pay asks for the money and acts on the answer. It returns a refusal that op does not show.
func (f *Flow) pay(tx *store.Tx, op *operation.Operation) (*fault.Error, error) {
	// A prepared payment never changes, so its id is all its facts.
	decision, err := f.Spend.Authorize(tx, op, spend.Order{Facts: op.ID})
	if err != nil || decision.Reserved == nil {
		return f.Spend.Show(tx, op, decision), err
	}
	op.Succeed(operation.Message{Code: "payment_succeeded", Text: fmt.Sprintf("Paid %s to %s.", op.Purchase.Amount, op.Purchase.MerchantName)})
	return nil, decision.Reserved.Capture(tx, op.Purchase.Amount.Minor)
}

func (f *Flow) askToConfirm(tx *store.Tx, op *operation.Operation) {
	op.Ask(operation.Action{
		Type:        operation.Confirm,
		Description: "Nothing is paid yet. Show the user the summary; if it is what they asked for, call execute_payment with this Operation's three ids.",
		Params: operation.Params{
			Summary:         fmt.Sprintf("Pay %s to %s (%s).", op.Purchase.Amount, op.Purchase.MerchantName, op.Purchase.Merchant),
			ConfirmationRef: op.ID,
		},
		ExpiresAt: tx.Now.Add(f.ConfirmWindow),
	})
}
