package instruction

import (
	"cmp"
	"context"
	"reflect"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/identity"
	"purser/app/core/mandate"
	"purser/app/core/operation"
	"purser/app/core/spend"
)

// Change is what an update asks to be different. Unset fields stay as they are.
type Change struct {
	Title string
	mandate.Terms
}

// Load reads an instruction. A proposal that the owner approved lives on as the standing mandate, so its id names that.
func Load(tx *store.Tx, walletID, instructionID string) (*mandate.Mandate, error) {
	m, err := mandate.Load(tx, walletID, instructionID)
	if err == nil && m.Kind == mandate.Proposal && m.Status == mandate.Used {
		return mandate.StandingFor(tx, m.ConnectionID)
	}
	return m, err
}

// Act signs, updates or cancels one of the caller's own instructions.
func (f *Flow) Act(ctx context.Context, caller identity.Caller, instructionID, action string, change Change) (*operation.Operation, error) {
	return store.Put(ctx, f.DB, func(tx *store.Tx) (*operation.Operation, error) {
		m, err := Load(tx, caller.WalletID, instructionID)
		if err != nil {
			return nil, err
		}
		audit.About(ctx, m.ID)
		live := m.Open() && !m.Lapsed(tx.Now)
		switch {
		case m.ConnectionID != caller.ConnectionID:
			return nil, fault.New(operation.NotClaimable, "Only the connection that an instruction belongs to can act on it.")
		case (action == "update") == reflect.ValueOf(change).IsZero():
			return nil, fault.New(fault.Invalid, "The action update needs at least one new term, and the other actions take none.")
		case m.Status == mandate.Used:
			return nil, fault.New(fault.Conflict, "That instruction has already been used, so it cannot be changed.")
		case action == "cancel":
			return f.cancel(tx, caller, m)
		case action == "sign" && live && m.Status == mandate.Pending:
			return operation.Load(tx, caller.WalletID, m.Request.OperationID)
		case action == "sign" && live:
			op := settled(tx, caller, m)
			activated(op, m)
			return op, op.Save(tx)
		case m.Facts != "":
			return nil, fault.New(fault.Conflict, "That instruction belongs to one purchase, whose facts cannot change. Start that purchase again instead.")
		}
		return f.askAgain(ctx, tx, caller, m, change)
	})
}

// settled is the Operation for an action that is done as soon as it is asked.
func settled(tx *store.Tx, caller identity.Caller, m *mandate.Mandate) *operation.Operation {
	op := operation.New(caller, operation.InstructionSetup, tx.Now)
	op.Resources.InstructionID = m.ID
	return op
}

// cancel only narrows, so it does not need the owner.
func (f *Flow) cancel(tx *store.Tx, caller identity.Caller, m *mandate.Mandate) (*operation.Operation, error) {
	err := cmp.Or(f.Spend.Cancel(tx, m), f.cancelUpdates(tx, caller, m.ID))
	if err == nil && m.Kind == mandate.Standing {
		var connection identity.Connection
		if connection, err = identity.LoadConnection(tx, caller.WalletID, caller.ConnectionID); err == nil {
			err = spend.SetAutoPay(tx, &connection, nil)
		}
	}
	if err != nil {
		return nil, err
	}
	op := settled(tx, caller, m)
	op.Upstream = "CANCELLED"
	op.Succeed(operation.Message{Code: "instruction_cancelled", Text: "The instruction is cancelled, and covers nothing more."})
	return op, op.Save(tx)
}

// cancelUpdates withdraws the waiting requests to replace an instruction.
func (f *Flow) cancelUpdates(tx *store.Tx, caller identity.Caller, instructionID string) error {
	if instructionID == "" {
		return nil
	}
	waiting, err := mandate.Waiting(tx, caller.WalletID)
	for i := 0; err == nil && i < len(waiting); i++ {
		if waiting[i].Request.Replaces == instructionID {
			err = f.Spend.Cancel(tx, waiting[i])
		}
	}
	return err
}

// askAgain asks for m with the change. An active m stays in force until the owner approves.
func (f *Flow) askAgain(ctx context.Context, tx *store.Tx, caller identity.Caller, m *mandate.Mandate, change Change) (*operation.Operation, error) {
	request := Request{Title: cmp.Or(change.Title, m.Request.Description), Currency: m.Currency, Standing: m.Kind != mandate.Single, Terms: change.Terms}
	request.Total = cmp.Or(change.Total, m.Total)
	if change.Merchants == nil {
		request.Merchants = m.Merchants
	}
	until := m.Request.ValidUntil
	if request.Standing {
		request.PerPayment, request.Daily = cmp.Or(change.PerPayment, m.PerPayment), cmp.Or(change.Daily, m.Daily)
		request.Renewal = cmp.Or(change.Renewal, m.Renewal)
	}
	switch {
	case m.Kind == mandate.Standing:
		until = m.ExpiresAt
	case m.Status == mandate.Active:
		request.replaces = m.ID
	default:
		// If m was itself an update, what it would have replaced is still in force.
		request.replaces = m.Request.Replaces
		if err := f.Spend.Cancel(tx, m); err != nil {
			return nil, err
		}
	}
	if change.ExpiresAt.IsZero() && until.After(tx.Now) {
		request.ExpiresAt = until
	}
	return f.create(ctx, tx, caller, request)
}

// Spendable lists the mandates that the caller could draw on now.
func Spendable(tx *store.Tx, caller identity.Caller) ([]*mandate.Mandate, error) {
	who, err := spend.LoadSpender(tx, caller.WalletID, caller.ConnectionID, caller.Scopes)
	if err != nil || who.Refusal(who.Wallet.Currency) != nil {
		return nil, err
	}
	spendable, err := mandate.Unused(tx, caller.ConnectionID)
	if err != nil {
		return nil, err
	}
	standing, gap, err := who.Standing(tx)
	if err == nil && gap.None() {
		spendable = append(spendable, standing)
	}
	return spendable, err
}
