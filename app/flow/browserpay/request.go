package browserpay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"purser/app/base/fault"
	"purser/app/base/id"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/identity"
	"purser/app/core/mandate"
	"purser/app/core/operation"
	"purser/app/core/page"
	"purser/app/core/spend"
	"purser/app/core/wallet"
)

// Request is the checkout that an agent wants a card for.
type Request struct {
	MerchantURL  string
	MerchantName string
	Amount       money.Money
	// CardID is the wallet card to draw on, or empty for the default.
	CardID string
	// Description is the agent's own account of what is in the basket.
	Description string
}

// Result is a card, or the Operation that must finish before there can be one.
type Result struct {
	Operation  *operation.Operation
	Credential *Credential
	// WalletCards are set when the owner must choose a default among them.
	WalletCards []wallet.Card
}

var (
	errIncomplete = fault.New(IssuanceIncomplete, "The card issuer has not answered yet. Call get_credential again with exactly the same facts; that never pays twice.")
	// errEnded sends a request round again: the order that it found has since ended.
	errEnded = fault.New(CredentialUnavailable, "This checkout's card is no longer available. Check whether its result was already reported.")
)

// GetCredential returns the card for a checkout. The same facts return the same
// card, or a replacement for one that expired unused, until a final report.
func (f *Flow) GetCredential(ctx context.Context, caller identity.Caller, request Request) (Result, error) {
	if !f.Enabled {
		return Result{}, fault.New(Unavailable, "Browser Pay is switched off on this wallet. Use another way to pay, or tell the user.")
	}
	if f.RequireEncryption && f.PublicKeys[caller.ClientID] == nil {
		return Result{}, fault.New(NoEncryptionKey, "This wallet gives out only encrypted cards, and has no public key for this client. Its operator must add one to browser_pay.public_keys.")
	}
	result, err := f.getCredential(ctx, caller, request)
	if errors.Is(err, errEnded) {
		return f.getCredential(ctx, caller, request)
	}
	return result, err
}

func (f *Flow) getCredential(ctx context.Context, caller identity.Caller, request Request) (Result, error) {
	host, origin, err := f.Merchants.At(request.MerchantURL)
	if err != nil {
		return Result{}, err
	}
	purchase := operation.Purchase{Merchant: host, MerchantName: host, Amount: request.Amount, Description: request.Description}
	if request.MerchantName != "" {
		// The name is the agent's word, so it goes where the agent's words are shown as such.
		purchase.Description = strings.TrimSuffix(request.MerchantName+": "+request.Description, ": ")
	}
	result, err := store.Put(ctx, f.DB, func(tx *store.Tx) (Result, error) {
		result, err := f.begin(tx, caller, purchase, origin, request.CardID)
		if err == nil {
			audit.About(ctx, result.Operation.ID)
		}
		return result, err
	})
	if err != nil || result.Operation.Kind != operation.BrowserPay {
		return result, err
	}
	if answered, err := f.await(ctx, result.Operation); !answered {
		return Result{}, fault.Or(err, errIncomplete)
	}
	return f.reveal(ctx, caller, result.Operation.ID)
}

// begin finds the order that the facts belong to, or starts one, or starts what must come first.
func (f *Flow) begin(tx *store.Tx, caller identity.Caller, purchase operation.Purchase, origin, cardID string) (Result, error) {
	// This comes first: any other refusal would say that nothing was charged, when that card may have been.
	outstanding, err := operation.WithKey(tx, caller.WalletID, outstandingKey(caller.ConnectionID))
	if err != nil {
		return Result{}, err
	}
	if outstanding != nil {
		return Result{Operation: outstanding}, f.recall(tx, outstanding, origin, purchase.Amount, cardID)
	}

	if err := spend.CheckSpender(tx, caller, purchase.Amount.Currency); err != nil {
		return Result{}, err
	}
	paying, err := wallet.PayingCard(tx, caller.WalletID, cardID)
	if err != nil {
		return Result{}, err
	}
	op := operation.New(caller, operation.BrowserPay, tx.Now)
	op.Purchase = purchase
	if paying == nil {
		return f.needDefaultCard(tx, op)
	}
	if !f.issuesOn(*paying) {
		return Result{}, fault.New(wallet.CardNotSupported, "%s is a test card, which this wallet's issuer does not know. The owner must add a card and choose it.", paying).WithLink(page.Cards)
	}
	o := &state{Facts: facts(origin, purchase.Amount, paying.ID), HolderID: paying.HolderID}
	op.Resources.CardID = paying.ID

	approval, err := mandate.ForFacts(tx, caller.ConnectionID, o.Facts)
	if err != nil {
		return Result{}, err
	}
	if approval != nil && approval.Status == mandate.Pending {
		waiting, err := operation.Load(tx, caller.WalletID, approval.Request.OperationID)
		return Result{Operation: waiting}, err
	}
	if approval != nil {
		op.Resources.InstructionID = approval.ID
	}
	return f.authorize(tx, op, o, *paying)
}

// facts are a checkout's identity.
func facts(origin string, amount money.Money, cardID string) string {
	return fmt.Sprintf("%s %d %s %s", origin, amount.Minor, amount.Currency, cardID)
}

// recall asks for the outstanding order's card again.
func (f *Flow) recall(tx *store.Tx, op *operation.Operation, origin string, amount money.Money, cardID string) error {
	o, err := operation.StateOf[state](op)
	if err != nil {
		return err
	}
	usual, err := wallet.FindCard(tx, op.WalletID, "")
	if err != nil {
		return err
	}
	if usual != nil {
		cardID = cmp.Or(cardID, usual.ID)
	}
	// With no default left, a request that names no card can only mean the order's own.
	if o.Facts == facts(origin, amount, cmp.Or(cardID, op.Resources.CardID)) {
		return ask(tx, op, o)
	}
	otherwise := fmt.Sprintf("If you submitted it and cannot tell, report UNKNOWN. If you have not submitted it, its facts (paymentInstrumentId %s) get it again.", op.Resources.CardID)
	if o.Report == Unknown {
		otherwise = fmt.Sprintf("It needs a final one. If that is still unknown, do not guess: tell the user that there can be no other card until %s.", f.reportDeadline(o).UTC().Format(time.RFC3339))
	}
	return fault.New(Outstanding, "A card for %s at %s is still outstanding. First report its result with confirm_result (%s). %s",
		op.Purchase.Amount, op.Purchase.Merchant, reportIDs(op), otherwise)
}

func (f *Flow) authorize(tx *store.Tx, op *operation.Operation, o *state, paying wallet.Card) (Result, error) {
	order := spend.Order{Facts: o.Facts, Details: []string{"A single-use card for its checkout page, drawn on " + paying.String()}}
	doubtful, err := spend.ResemblesReview(tx, op.WalletID, op.Purchase)
	if err != nil {
		return Result{}, err
	}
	if doubtful {
		order.OwnerOnly = mandate.Gap{Code: "payment_in_review", Text: "A payment of the same amount to this merchant is in review, so this could pay it twice."}
	}
	decision, err := f.Spend.Authorize(tx, op, order)
	if err != nil {
		return Result{}, err
	}
	if decision.Refused != nil {
		if refusal := f.Spend.Show(tx, op, decision); refusal != nil {
			return Result{}, refusal
		}
		return f.awaitSetup(tx, op)
	}
	// Only here is it known that this repeats nothing. A refusal undoes the decision with the rest of the write.
	if err := f.Spend.CheckBacklog(tx, op.WalletID, op.ConnectionID); err != nil {
		return Result{}, err
	}
	if decision.NeedsOwner != nil {
		op.Kind = operation.InstructionSetup
		spend.WaitForOwner(op, decision.NeedsOwner)
		return Result{Operation: op}, op.Save(tx)
	}
	if refusal, err := decision.Reserved.Send(tx, op); err != nil || refusal != nil {
		return Result{}, fault.Or(err, refusal)
	}
	op.Key, op.Resources.PaymentDetailID = outstandingKey(op.ConnectionID), id.New("detail")
	op.Wait(tx.Now, operation.Message{Code: "issuing", Text: "Asking the issuer for a single-use card."})
	f.nextCard(tx, o)
	return Result{Operation: op}, ask(tx, op, o)
}

func (f *Flow) nextCard(tx *store.Tx, o *state) {
	o.Replaced = o.cardIDs()
	o.Card = card{Number: o.Card.Number + 1, ExpiresAt: tx.Now.Add(f.CredentialTTL)}
}

func (f *Flow) needDefaultCard(tx *store.Tx, op *operation.Operation) (Result, error) {
	f.Spend.AskForCard(tx, op)
	result, err := f.awaitSetup(tx, op)
	if err == nil {
		result.WalletCards, err = f.WalletCards(tx, op.WalletID)
	}
	return result, err
}

// awaitSetup saves op as a wait for the owner, unless the same wait is already open.
func (f *Flow) awaitSetup(tx *store.Tx, op *operation.Operation) (Result, error) {
	op.Kind, op.Resources = operation.WalletSetup, operation.Resources{}
	op.Key = fmt.Sprintf("setup %s %s %d", op.ConnectionID, op.Next.Params.SetupKind, op.Purchase.Amount.Minor)
	if open, err := operation.WithKey(tx, op.WalletID, op.Key); open != nil || err != nil {
		return Result{Operation: open}, err
	}
	if err := f.Spend.CheckBacklog(tx, op.WalletID, op.ConnectionID); err != nil {
		return Result{}, err
	}
	return Result{Operation: op}, op.Save(tx)
}
