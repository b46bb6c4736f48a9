// Package instruction lets an agent ask for a mandate ahead of a purchase, and
// follows each such request until the owner has answered.
package instruction

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"purser/app/base/fault"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/identity"
	"purser/app/core/mandate"
	"purser/app/core/merchant"
	"purser/app/core/operation"
	"purser/app/core/spend"
)

// Flow runs purchase instructions. An instruction is a mandate, as agents call it.
type Flow struct {
	DB        *store.DB
	Spend     *spend.Service
	Merchants merchant.Directory
}

// Request is the mandate that an agent asks for.
type Request struct {
	// Title is the agent's own words.
	Title    string
	Currency money.Currency
	// Standing proposes new terms for the connection's standing mandate. Otherwise it is for one purchase.
	Standing bool
	mandate.Terms

	replaces string
}

// Create puts an instruction before the owner.
func (f *Flow) Create(ctx context.Context, caller identity.Caller, request Request) (*operation.Operation, error) {
	return store.Put(ctx, f.DB, func(tx *store.Tx) (*operation.Operation, error) { return f.create(ctx, tx, caller, request) })
}

func (f *Flow) create(ctx context.Context, tx *store.Tx, caller identity.Caller, request Request) (*operation.Operation, error) {
	asked, err := f.draft(tx, caller, request)
	if err != nil {
		return nil, err
	}
	if err := spend.CheckSpender(tx, caller, request.Currency); err != nil {
		return nil, err
	}
	if same, err := f.supersede(tx, caller, asked); same != nil || err != nil {
		return same, err
	}
	if err := f.Spend.CheckBacklog(tx, caller.WalletID, caller.ConnectionID); err != nil {
		return nil, err
	}
	op := operation.New(caller, operation.InstructionSetup, tx.Now)
	op.Purchase = operation.Purchase{Amount: request.Currency.Of(request.Total), Description: request.Title}
	if !request.Standing {
		op.Purchase.Merchant, op.Purchase.MerchantName = asked.Merchants[0], asked.Merchants[0]
	}
	decision, err := f.Spend.Ask(tx, op, asked)
	if err != nil || decision.Refused != nil {
		return nil, fault.Or(err, decision.Refused)
	}
	spend.WaitForOwner(op, asked)
	audit.About(ctx, op.ID)
	return op, op.Save(tx)
}

// supersede keeps the owner from approving one wish twice. It returns the Operation of a waiting
// request that asked repeats, or else cancels any other update of the instruction that asked replaces.
func (f *Flow) supersede(tx *store.Tx, caller identity.Caller, asked *mandate.Mandate) (*operation.Operation, error) {
	waiting, err := mandate.Waiting(tx, caller.WalletID)
	if err != nil {
		return nil, err
	}
	for _, m := range waiting {
		if m.ConnectionID == caller.ConnectionID && !m.Lapsed(tx.Now) && sameRequest(m, asked) {
			return operation.Load(tx, caller.WalletID, m.Request.OperationID)
		}
	}
	return nil, f.cancelUpdates(tx, caller, asked.Request.Replaces)
}

func sameRequest(a, b *mandate.Mandate) bool {
	return a.Kind == b.Kind && a.Facts == b.Facts && a.Total == b.Total && a.PerPayment == b.PerPayment && a.Daily == b.Daily &&
		a.Renewal == b.Renewal && slices.Equal(a.Merchants, b.Merchants) &&
		a.Request.ValidUntil.Equal(b.Request.ValidUntil) && a.Request.Description == b.Request.Description && a.Request.Replaces == b.Request.Replaces
}

func (f *Flow) draft(tx *store.Tx, caller identity.Caller, request Request) (asked *mandate.Mandate, err error) {
	asked = &mandate.Mandate{Kind: mandate.Single, Terms: request.Terms, Request: mandate.Request{
		Description: request.Title, ValidUntil: request.ExpiresAt, Replaces: request.replaces,
	}}
	asked.PerPayment = cmp.Or(request.PerPayment, request.Total)
	// The owner has the usual time to answer, unless the instruction would be over before that.
	if request.ExpiresAt.After(tx.Now.Add(f.Spend.ApprovalWindow)) {
		asked.ExpiresAt = time.Time{}
	}
	if asked.Merchants, err = f.Merchants.List(request.Merchants); err != nil {
		return nil, err
	}
	switch {
	case !request.ExpiresAt.IsZero() && !request.ExpiresAt.After(tx.Now):
		return nil, fault.New(fault.Invalid, "expiresAt must be in the future.")
	case request.Standing:
		asked.Kind, asked.Request.Gap = mandate.Proposal, mandate.Gap{Code: "budget_proposed", Text: "The agent asks for new auto-pay limits."}
		return asked, caller.Require(identity.InstructionWrite | identity.PaymentAutoPay)
	case len(asked.Merchants) != 1:
		return nil, fault.New(fault.Invalid, "merchants must name exactly one merchant, unless standing is true.")
	case asked.PerPayment != asked.Total, request.Daily != 0, request.Renewal != mandate.Never:
		return nil, fault.New(fault.Invalid, "perPaymentLimit, dailyLimit and renewal go only with standing true. One purchase has just its totalLimit.")
	}
	asked.Request.Gap = mandate.Gap{Code: "asked_in_advance", Text: "The agent asks ahead of one purchase at this merchant."}
	return asked, nil
}

// Advance ends a request for an instruction once the owner has answered it or its time is up.
func (f *Flow) Advance(ctx context.Context, operationID string) error {
	return operation.Run(ctx, f.DB, operationID, operation.Stateless(func(tx *store.Tx, op *operation.Operation) error {
		found, err := f.Spend.Answer(tx, op)
		switch {
		case err != nil:
			return err
		case found.Refused != nil:
			return f.Spend.Fail(tx, op, found.Refused)
		case found.Waits():
			spend.WaitForOwner(op, found.Cover)
			return nil
		case found.Cover.Kind == mandate.Proposal:
			standing, err := mandate.StandingFor(tx, op.ConnectionID)
			if err != nil {
				return err
			}
			op.Resources.InstructionID = standing.ID
		}
		activated(op, found.Cover)
		return nil
	}))
}

// activated is still read after the instruction is used or cancelled, so it must not ask for a purchase outright.
func activated(op *operation.Operation, m *mandate.Mandate) {
	next := "Buy only when the user wants it; get_instruction says whether it can still be used."
	if m.Facts != "" {
		next = "If you have not yet repeated the call that asked for this, repeat it with the same facts."
	}
	op.Upstream = strings.ToUpper(string(mandate.Active))
	op.Succeed(operation.Message{Code: "instruction_active", Text: "The owner approved it. That pays nothing. " + next})
}
