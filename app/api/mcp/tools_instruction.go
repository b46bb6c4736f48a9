package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"purser/app/api/mcp/args"
	"purser/app/base/fault"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/identity"
	"purser/app/core/mandate"
	"purser/app/flow/instruction"
)

func (s *Server) instructionTools() []Tool {
	reads, writes := Access{Scopes: identity.InstructionRead}, Access{Scopes: identity.InstructionWrite}
	return []Tool{
		define(Tool{
			Name: "create_purchase_instruction", Title: "Ask for approval in advance", Access: writes, Effect: Writes,
			Description: "Ask the owner now for permission to buy later, while they are away: one purchase at one merchant up to totalLimit, or with standing true " +
				"new auto-pay limits. It pays nothing. You do not need it for a purchase now, which asks by itself. Give the user the link.",
		}, s.createInstruction),
		define(Tool{
			Name: "get_instruction", Title: "Read an instruction", Access: reads,
			Description: "Read an instruction's status and limits. Only an ACTIVE one covers a purchase.",
		}, s.getInstruction),
		define(Tool{
			Name: "list_spendable_instructions", Title: "Usable instructions", Access: reads,
			Description: "List the instructions that you can draw on now. A purchase picks the right one by itself.",
		}, s.listInstructions),
		define(Tool{
			Name: "start_instruction_action", Title: "Change an instruction", Access: writes, Effect: Writes,
			Description: "sign gets the owner's link for an instruction again; update asks them to approve the terms you give; cancel ends it at once.",
		}, s.actOnInstruction),
	}
}

type optionalTerms struct {
	Merchants  []string `json:"merchants,omitempty" doc:"Hosts such as shop.example.com, or merchant ids."`
	PerPayment int64    `json:"perPaymentLimit,omitempty" min:"1"`
	Daily      int64    `json:"dailyLimit,omitempty" min:"1"`
	ExpiresAt  string   `json:"expiresAt,omitempty" doc:"RFC 3339, with a time zone."`
	Renewal    string   `json:"renewal,omitempty" enum:"weekly monthly yearly"`
}

func (in optionalTerms) with(total int64) (terms mandate.Terms, err error) {
	terms = mandate.Terms{Total: total, PerPayment: in.PerPayment, Daily: in.Daily, Merchants: in.Merchants, Renewal: mandate.Renewal(in.Renewal)}
	if in.ExpiresAt != "" {
		if terms.ExpiresAt, err = time.Parse(time.RFC3339, in.ExpiresAt); err != nil {
			return terms, fault.New(fault.Invalid, "expiresAt must be a time with its zone, such as 2030-01-31T18:00:00Z.")
		}
		terms.ExpiresAt = terms.ExpiresAt.UTC()
	}
	return terms, nil
}

type instructionInput struct {
	Title      args.Text `json:"title" doc:"What it is for. The owner sees this."`
	TotalLimit int64     `json:"totalLimit" min:"1" doc:"Minor units, like all limits."`
	Currency   string    `json:"currency"`
	Standing   bool      `json:"standing,omitempty"`
	optionalTerms
}

func (s *Server) createInstruction(ctx context.Context, caller identity.Caller, in instructionInput) (Envelope, error) {
	terms, termsErr := in.with(in.TotalLimit)
	currency, currencyErr := money.ParseCurrency(in.Currency)
	if err := cmp.Or(termsErr, currencyErr); err != nil {
		return Envelope{}, err
	}
	return s.envelope(s.Instructions.Create(ctx, caller, instruction.Request{Title: string(in.Title), Currency: currency, Standing: in.Standing, Terms: terms}))
}

type instructionID struct {
	InstructionID string `json:"instructionId"`
}

type instructionActionInput struct {
	instructionID
	Action     string    `json:"action" enum:"sign update cancel"`
	Title      args.Text `json:"title,omitempty"`
	TotalLimit int64     `json:"totalLimit,omitempty" min:"1"`
	optionalTerms
}

func (s *Server) actOnInstruction(ctx context.Context, caller identity.Caller, in instructionActionInput) (Envelope, error) {
	terms, err := in.with(in.TotalLimit)
	if err != nil {
		return Envelope{}, err
	}
	return s.envelope(s.Instructions.Act(ctx, caller, in.InstructionID, in.Action, instruction.Change{Title: string(in.Title), Terms: terms}))
}

// Instruction is a mandate as agents see it.
type Instruction struct {
	InstructionID string `json:"instructionId"`
	Title         string `json:"title,omitempty"`
	Standing      bool   `json:"standing"`
	Status        string `json:"status"`
	Limits
}

// Instructions is the result of list_spendable_instructions.
type Instructions struct {
	Instructions []Instruction `json:"instructions"`
}

func instructionOf(tx *store.Tx, m *mandate.Mandate) (Instruction, error) {
	limits, err := limitsOf(tx, m)
	status := m.Status
	switch {
	case m.Open() && m.Lapsed(tx.Now):
		status = mandate.Expired
	case status == mandate.Void:
		status = "cancelled"
	}
	if status != mandate.Active && status != mandate.Pending {
		limits.TotalRemaining, limits.DailyRemaining = 0, nil
		limits.Formatted = fmt.Sprintf("It covers nothing now. Its total was %s.", m.Currency.Of(m.Total))
	}
	return Instruction{m.ID, m.Request.Description, m.Kind != mandate.Single, strings.ToUpper(string(status)), *limits}, err
}

func (s *Server) getInstruction(ctx context.Context, caller identity.Caller, in instructionID) (Instruction, error) {
	return store.Get(ctx, s.DB, func(tx *store.Tx) (Instruction, error) {
		m, err := instruction.Load(tx, caller.WalletID, in.InstructionID)
		if err != nil {
			return Instruction{}, err
		}
		return instructionOf(tx, m)
	})
}

func (s *Server) listInstructions(ctx context.Context, caller identity.Caller, _ none) (Instructions, error) {
	return store.Get(ctx, s.DB, func(tx *store.Tx) (Instructions, error) {
		spendable, err := instruction.Spendable(tx, caller)
		list := make([]Instruction, len(spendable))
		for i := 0; err == nil && i < len(spendable); i++ {
			list[i], err = instructionOf(tx, spendable[i])
		}
		return Instructions{list}, err
	})
}
