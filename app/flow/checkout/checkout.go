package checkout

import (
	"cmp"
	"context"
	"time"

	"purser/app/base/fault"
	"purser/app/base/id"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/identity"
	"purser/app/core/merchant"
	"purser/app/core/operation"
	"purser/app/core/spend"
	"purser/app/core/wallet"
)

// Flow runs UCP checkouts. One Operation carries each from its items to its order.
type Flow struct {
	DB       *store.DB
	Spend    *spend.Service
	Platform Platform
	// Configured are the config's merchants that speak UCP.
	Configured []Merchant
	Directory  merchant.Directory
	// Currency is that of the prices shown where no wallet is known.
	Currency      money.Currency
	ConfirmWindow time.Duration
	// MaxWait is how long a request waits for the merchant.
	MaxWait time.Duration
}

// state is what a checkout keeps beside its Operation.
type state struct {
	Merchant Merchant `json:"merchant"`
	Draft    Draft    `json:"draft"`
	// Changed names what the agent last set in the draft.
	Changed []string `json:"changed,omitempty"`
	// CardID is the wallet card that the user chose, or empty for the default.
	CardID string `json:"card_id,omitempty"`
	// Session is the merchant's last word. Its snapshot is on the Operation.
	Session Session `json:"session"`
	// Task is what is to be asked of the merchant next, Key its idempotency key, and Since when it began.
	Task  task      `json:"task,omitempty"`
	Key   string    `json:"key,omitempty"`
	Since time.Time `json:"since"`
	// Received is set once the merchant has answered the completion, so that it is never sent again.
	Received bool `json:"received,omitempty"`
	// HandedOff is set once the owner has been sent to the merchant's page with the wallet's payment out.
	HandedOff bool `json:"handed_off,omitempty"`
}

type task string

const (
	// sending creates or updates the session.
	sending task = "send"
	// checking reads the session a last time before it is paid.
	checking task = "check"
	// completing has sent the payment, and waits for the order.
	completing task = "complete"
	// following watches a checkout that the owner is finishing at the merchant.
	following task = "follow"
	// cancelling tells the merchant that a checkout is over.
	cancelling task = "cancel"
	// watching listens for refunds that the merchant starts.
	watching task = "watch"
)

type (
	step = operation.Step[state]
	call = operation.Call[state]
)

// begin starts a task that the agent waits on.
func (c *state) begin(tx *store.Tx, op *operation.Operation, next task, text string) {
	c.Task, c.Key, c.Since = next, id.New("key"), tx.Now
	poll(op, operation.Message{Code: "with_merchant", Text: text})
	op.DueAt = tx.Now
}

func poll(op *operation.Operation, message operation.Message) {
	op.HoldsSlot = false
	op.Ask(operation.Action{
		Type: operation.PollOperation, Description: "The merchant has not finished, and this is not a result. Wait with get_operation; do not start another checkout.",
		Params: operation.Params{PollAfterMS: 2000, MaxAttempts: 60},
	}, message)
}

// Create opens a checkout at a merchant, named by its id or its URL.
func (f *Flow) Create(ctx context.Context, caller identity.Caller, merchantRef string, change Change) (*operation.Operation, error) {
	seller, err := f.Find(merchantRef)
	if err != nil {
		return nil, err
	}
	op, err := store.Put(ctx, f.DB, func(tx *store.Tx) (*operation.Operation, error) {
		w, err := wallet.Load(tx, caller.WalletID)
		if err != nil {
			return nil, err
		}
		op, c := operation.New(caller, operation.Checkout, tx.Now), &state{Merchant: seller, Draft: Draft{Currency: w.Currency}}
		if err := cmp.Or(f.Spend.Admit(tx, caller, w.Currency), c.apply(tx, w.ID, change)); err != nil {
			return nil, err
		}
		op.Purchase = operation.Purchase{Merchant: seller.key(), MerchantName: seller.Name, Amount: w.Currency.Of(0)}
		c.begin(tx, op, sending, "Opening the checkout.")
		audit.About(ctx, op.ID)
		return op, op.SaveWith(tx, c)
	})
	return f.awaitMerchant(ctx, op, err)
}

// awaitMerchant gives the merchant time to answer, so that most calls return a next step and not a poll.
func (f *Flow) awaitMerchant(ctx context.Context, op *operation.Operation, err error) (*operation.Operation, error) {
	if err != nil || !op.At(operation.PollOperation) || op.Messages[0].Code != "with_merchant" {
		return op, err
	}
	return operation.AwaitNext(ctx, f.DB, op, f.MaxWait)
}

func accepts(actions ...operation.ActionType) operation.Accepts {
	return operation.Accepts{Kinds: []operation.Kind{operation.Checkout}, Actions: actions}
}

var untilSent = accepts(operation.ProvideInput, operation.Confirm, operation.RedirectUser, operation.SetupRequired)

// Update changes a checkout that is not yet paid. That voids any confirmation and approval.
func (f *Flow) Update(ctx context.Context, caller identity.Caller, operationID string, claim operation.Claim, change Change) (*operation.Operation, error) {
	op, err := operation.Continue(ctx, f.DB, caller, operationID, claim, untilSent, func(tx *store.Tx, op *operation.Operation, c *state) error {
		if c.Task == following {
			return fault.New(operation.NotClaimable, "This checkout is now with the owner at the merchant, and can only be waited on or cancelled.")
		}
		c.begin(tx, op, sending, "Updating the checkout.")
		return cmp.Or(c.apply(tx, op.WalletID, change), f.Spend.Withdraw(tx, op))
	})
	return f.awaitMerchant(ctx, op, err)
}

// Complete pays for the checkout as it was confirmed, or asks the owner to.
func (f *Flow) Complete(ctx context.Context, caller identity.Caller, operationID string, claim operation.Claim) (*operation.Operation, error) {
	op, err := operation.Continue(ctx, f.DB, caller, operationID, claim, accepts(operation.Confirm), func(tx *store.Tx, op *operation.Operation, c *state) error {
		refusal, err := f.authorize(tx, op, c)
		if err != nil || refusal == nil || spend.MayPass(refusal) {
			return fault.Or(err, refusal)
		}
		return f.abandon(tx, op, c, refusal)
	})
	return f.awaitMerchant(ctx, op, err)
}

var errCancelled = fault.New("checkout_cancelled", "The checkout was cancelled. Nothing was charged.")

// Cancel ends a checkout that is not yet paid.
func (f *Flow) Cancel(ctx context.Context, caller identity.Caller, operationID string, claim operation.Claim) (*operation.Operation, error) {
	op, err := operation.Continue(ctx, f.DB, caller, operationID, claim, untilSent, func(tx *store.Tx, op *operation.Operation, c *state) error {
		if c.Task == following {
			// The owner may have finished it already, so only the merchant can say that it is cancelled.
			c.begin(tx, op, cancelling, "Asking the merchant to cancel.")
			return nil
		}
		return f.abandon(tx, op, c, errCancelled)
	})
	return f.awaitMerchant(ctx, op, err)
}

// abandon fails a checkout for which no payment is out, and has the merchant told.
func (f *Flow) abandon(tx *store.Tx, op *operation.Operation, c *state, reason *fault.Error) error {
	if op.Final() { // the owner's review came first, and its status stands
		if c.Task, op.DueAt = "", (time.Time{}); op.Status == operation.Succeeded {
			amend(op, reason.Message)
		}
		return nil
	}
	if err := f.Spend.Fail(tx, op, reason); err != nil {
		return err
	}
	op.Messages, c.Task = append(op.Messages, c.Session.messages()...), ""
	if c.Session.ID != "" && c.Session.Status != Canceled {
		c.Task, c.Key, op.DueAt = cancelling, id.New("key"), tx.Now
	}
	return releaseUnsent(tx, op)
}

func releaseUnsent(tx *store.Tx, op *operation.Operation) error {
	payment, err := spend.PaymentOf(tx, op)
	if err != nil || payment == nil || payment.Status != spend.Reserved {
		return err
	}
	return payment.Release(tx)
}
