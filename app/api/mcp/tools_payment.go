package mcp

import (
	"context"

	"purser/app/api/mcp/args"
	"purser/app/base/money"
	"purser/app/core/identity"
	"purser/app/flow/transfer"
)

func (s *Server) paymentTools() []Tool {
	if !s.Sandbox {
		return nil // a ledger transfer moves no real money
	}
	pays := Access{Scopes: identity.PaymentExecute}
	return []Tool{
		define(Tool{
			Name: "prepare_payment", Title: "Prepare a payment", Access: pays, Effect: Writes,
			Description: "Prepare a direct payment to a merchant from list_catalog_merchants. No money moves: " +
				"it returns an Operation at CONFIRM, which execute_payment pays.",
		}, s.preparePayment),
		define(Tool{
			Name: "prepare_tip", Title: "Prepare a tip", Access: pays, Effect: Writes,
			Description: "Prepare a tip to a recipient from list_catalog_merchants, as prepare_payment does. execute_payment pays it.",
		}, s.prepareTip),
		define(Tool{
			Name: "execute_payment", Title: "Pay", Access: pays, Effect: MovesMoney, Idempotent: true,
			Description: "Pay a prepared payment or tip. It is paid only when status is SUCCEEDED. If it needs the owner, give the user the link and " +
				"wait with get_operation. After a timeout, send the same three ids again: that never pays twice.",
		}, s.executePayment),
	}
}

// price is an amount as tools take it.
type price struct {
	Amount   int64  `json:"amount" min:"1" doc:"Minor units: USD 12.50 is 1250."`
	Currency string `json:"currency" doc:"ISO 4217; must be the wallet's."`
}

func (p price) money() (money.Money, error) {
	currency, err := money.ParseCurrency(p.Currency)
	return currency.Of(p.Amount), err
}

type transferInput struct {
	price
	Description args.Text `json:"description,omitempty" max:"500" doc:"What it is for. The owner sees this."`
}

func (in transferInput) to(payeeID string) (transfer.Request, error) {
	amount, err := in.money()
	return transfer.Request{PayeeID: payeeID, Amount: amount, Description: string(in.Description)}, err
}

type paymentInput struct {
	MerchantID string `json:"merchantId"`
	transferInput
}

func (s *Server) preparePayment(ctx context.Context, caller identity.Caller, in paymentInput) (Envelope, error) {
	request, err := in.to(in.MerchantID)
	if err != nil {
		return Envelope{}, err
	}
	return s.envelope(s.Transfers.PreparePayment(ctx, caller, request))
}

type tipInput struct {
	RecipientID string `json:"recipientId"`
	transferInput
}

func (s *Server) prepareTip(ctx context.Context, caller identity.Caller, in tipInput) (Envelope, error) {
	request, err := in.to(in.RecipientID)
	if err != nil {
		return Envelope{}, err
	}
	return s.envelope(s.Transfers.PrepareTip(ctx, caller, request))
}

func (s *Server) executePayment(ctx context.Context, caller identity.Caller, in threeIDs) (Envelope, error) {
	return s.envelope(s.Transfers.Execute(ctx, caller, in.OperationID, in.claim()))
}
