package mcp

import (
	"context"

	"purser/app/api/mcp/args"
	"purser/app/base/money"
	"purser/app/core/identity"
	"purser/app/flow/transfer"
)

func (s *Server) paymentTools() []Tool {
	pays := Access{Scopes: identity.PaymentExecute}
	return []Tool{
		define(Tool{
			Name: "list_catalog_merchants", Title: "Merchants", Access: Access{Scopes: identity.CatalogRead, Walletless: true},
			Description: "List the merchants and tip recipients that this wallet knows.",
		}, s.listMerchants),
		define(Tool{
			Name: "prepare_payment", Title: "Prepare a payment", Access: pays, Effect: Writes,
			Description: "Prepare a direct payment to a merchant from list_catalog_merchants. No money moves: " +
				"it returns an Operation at CONFIRM, which execute_payment pays.",
		}, s.preparePayment),
		define(Tool{
			Name: "execute_payment", Title: "Pay", Access: pays, Effect: MovesMoney, Idempotent: true,
			Description: "Pay a prepared payment. It is paid only when status is SUCCEEDED. If it needs the owner, give the user the link and " +
				"wait with get_operation. After a timeout, send the same three ids again: that never pays twice.",
		}, s.executePayment),
	}
}

// Merchants is the result of list_catalog_merchants.
type Merchants struct {
	Merchants     []transfer.Payee `json:"merchants"`
	TipRecipients []transfer.Payee `json:"tipRecipients"`
}

func (s *Server) listMerchants(context.Context, identity.Caller, none) (Merchants, error) {
	return Merchants{s.Transfers.Merchants, s.Transfers.TipRecipients}, nil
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

type paymentInput struct {
	MerchantID string `json:"merchantId"`
	price
	Description args.Text `json:"description,omitempty" max:"500" doc:"What it is for. The owner sees this."`
}

func (s *Server) preparePayment(ctx context.Context, caller identity.Caller, in paymentInput) (Envelope, error) {
	amount, err := in.money()
	if err != nil {
		return Envelope{}, err
	}
	return s.envelope(s.Transfers.PreparePayment(ctx, caller, transfer.Request{PayeeID: in.MerchantID, Amount: amount, Description: string(in.Description)}))
}

func (s *Server) executePayment(ctx context.Context, caller identity.Caller, in threeIDs) (Envelope, error) {
	return s.envelope(s.Transfers.Execute(ctx, caller, in.OperationID, in.claim()))
}
