package mcp

import (
	"context"
	"reflect"
	"strconv"
	"strings"

	"golang.org/x/text/language"

	"purser/app/api/mcp/args"
	"purser/app/base/fault"
	"purser/app/base/label"
	"purser/app/base/money"
	"purser/app/core/identity"
	"purser/app/core/operation"
	"purser/app/core/wallet"
	"purser/app/flow/browserpay"
)

func (s *Server) browserPayTools() []Tool {
	return []Tool{
		define(Tool{
			Name: "get_credential", Title: "Get a single-use card", Effect: MovesMoney,
			Access: Access{Scopes: identity.PaymentExecute | identity.WalletRead | identity.InstructionRead | identity.InstructionWrite},
			Description: "Get a single-use card for a merchant's checkout page, once the final total is showing. merchantUrl, amount and currency are required. " +
				"If the result has next_action instead of credential, follow it, then call again with the same facts and no ids. " +
				"A card is not a payment: submit it once, then always call confirm_result. Until then the same facts return the same card; after it they start a new purchase.",
		}, s.getCredential),
		define(Tool{
			Name: "confirm_result", Title: "Report a card payment", Access: Access{Scopes: identity.PaymentExecute}, Effect: Writes, Idempotent: true,
			Description: "Report what the merchant showed for a card from get_credential. SUCCEEDED or FAILED only if the page said so; NOT_SUBMITTED if you never submitted the card; " +
				"UNKNOWN if you did and cannot tell, in which case never pay again. It pays nothing, and can be repeated. Try the purchase again only if it returns status FAILED.",
		}, s.confirmResult),
		define(Tool{
			Name: "start_payment_method_action", Title: "Ask to change a card", Access: Access{Scopes: identity.WalletRead}, Effect: Writes,
			Description: "Ask the owner to change the wallet's cards. Give the user the link. Never ask for a card number.",
		}, s.startCardAction),
	}
}

// credentialInput is either the checkout's facts or the three ids, so the schema can require neither.
type credentialInput struct {
	credentialFacts
	OperationID      string `json:"operationId,omitempty" doc:"Leave out."`
	ActionID         string `json:"actionId,omitempty" doc:"Leave out."`
	ExpectedRevision *int   `json:"expectedRevision,omitempty" doc:"Leave out."`
}

type credentialFacts struct {
	MerchantURL     string       `json:"merchantUrl,omitempty" max:"4096" doc:"The checkout page."`
	Amount          int64        `json:"amount,omitempty" min:"1" doc:"The total with shipping and tax, in minor units: USD 12.50 is 1250."`
	Currency        string       `json:"currency,omitempty"`
	MerchantName    args.Text    `json:"merchantName,omitempty" min:"1" max:"100"`
	CountryCode     string       `json:"merchantCountryCode,omitempty" min:"2" max:"2"`
	CardID          string       `json:"paymentInstrumentId,omitempty" doc:"Only if the user chose a card; then send it every time."`
	Products        []product    `json:"products,omitempty" min:"1"`
	ShippingAddress *fullAddress `json:"shippingAddress,omitempty"`
}

type product struct {
	ID        string       `json:"productId"`
	Name      args.Text    `json:"productName" max:"500"`
	Quantity  float64      `json:"quantity"`
	UnitPrice args.Decimal `json:"unitPrice" doc:"Major units, as in \"12.50\"."`
	Currency  string       `json:"currencyCode" min:"3" max:"3"`
	URL       string       `json:"productUrl,omitempty" max:"4096"`
	Extra     args.Object  `json:"extra,omitempty"`
}

// fullAddress is checked and then dropped: the wallet has no use for where the goods go.
type fullAddress struct {
	Street     string `json:"street_address"`
	Extended   string `json:"extended_address,omitempty"`
	Locality   string `json:"address_locality"`
	Region     string `json:"address_region"`
	Country    string `json:"address_country" min:"2" max:"2"`
	PostalCode string `json:"postal_code"`
	FirstName  string `json:"first_name"`
	LastName   string `json:"last_name"`
	Phone      string `json:"phone_number"`
}

// Issuance is the result of get_credential.
type Issuance struct {
	Envelope
	Credential  *browserpay.Credential `json:"credential,omitempty"`
	WalletCards []wallet.Card          `json:"wallet_cards,omitzero"`
}

func (s *Server) getCredential(ctx context.Context, caller identity.Caller, in credentialInput) (Issuance, error) {
	request, err := in.request()
	if err != nil {
		return Issuance{}, err
	}
	result, err := s.BrowserPay.GetCredential(ctx, caller, request)
	envelope, err := s.envelope(result.Operation, err)
	return Issuance{envelope, result.Credential, result.WalletCards}, err
}

func (in credentialInput) request() (browserpay.Request, error) {
	if err := in.check(); err != nil {
		return browserpay.Request{}, err
	}
	var basket []string
	for i, p := range in.Products {
		if p.Quantity <= 0 {
			return browserpay.Request{}, fault.New(fault.Invalid, "products[%d].quantity must be more than zero.", i)
		}
		if _, err := money.ParseCurrency(p.Currency); err != nil {
			return browserpay.Request{}, fault.New(fault.Invalid, "products[%d].currencyCode must be an ISO 4217 code.", i)
		}
		basket = append(basket, strconv.FormatFloat(p.Quantity, 'f', -1, 64)+" × "+string(p.Name))
	}
	amount, err := price{in.Amount, in.Currency}.money()
	return browserpay.Request{
		MerchantURL: in.MerchantURL, MerchantName: string(in.MerchantName), Amount: amount, CardID: in.CardID, Description: label.Cut(strings.Join(basket, ", "), 500),
	}, err
}

func (in credentialInput) check() error {
	someIDs := in.OperationID != "" || in.ActionID != "" || in.ExpectedRevision != nil
	allIDs := in.OperationID != "" && in.ActionID != "" && in.ExpectedRevision != nil
	switch {
	case allIDs && reflect.ValueOf(in.credentialFacts).IsZero():
		return fault.New(operation.NotClaimable, "No card waits to be confirmed by ids. Call get_credential with the checkout's facts instead.")
	case someIDs:
		return fault.New(fault.Invalid, "Leave out operationId, actionId and expectedRevision, and send only the checkout's facts.")
	case in.MerchantURL == "":
		return fault.New(fault.Invalid, "merchantUrl is required.")
	case in.Amount == 0:
		return fault.New(fault.Invalid, "amount is required.")
	case in.Currency == "":
		return fault.New(fault.Invalid, "currency is required.")
	case !isCountry(in.CountryCode):
		return fault.New(fault.Invalid, "merchantCountryCode must be an ISO 3166-1 code such as US.")
	case in.ShippingAddress != nil && !isCountry(in.ShippingAddress.Country):
		return fault.New(fault.Invalid, "shippingAddress.address_country must be an ISO 3166-1 code such as US.")
	}
	return nil
}

func isCountry(code string) bool {
	region, err := language.ParseRegion(code)
	return code == "" || err == nil && region.IsCountry()
}

type reportInput struct {
	OrderID       string `json:"orderId" doc:"resources.payment_order_id"`
	DetailID      string `json:"paymentExecutionDetailId" doc:"resources.payment_execution_detail_id"`
	OperationID   string `json:"operationId" doc:"Of the result that held the card."`
	Outcome       string `json:"outcome" enum:"SUCCEEDED FAILED NOT_SUBMITTED UNKNOWN"`
	PaidAmount    *int64 `json:"paidAmount,omitempty" doc:"Minor units, as the merchant showed. Needs currency."`
	Currency      string `json:"currency,omitempty"`
	FailureReason string `json:"failureReason,omitempty" enum:"CARD_DECLINED AUTHENTICATION_REQUIRED AMOUNT_CHANGED CREDENTIAL_EXPIRED CREDENTIAL_LOST MERCHANT_ERROR BUYER_CANCELLED OTHER"`
}

func (s *Server) confirmResult(ctx context.Context, caller identity.Caller, in reportInput) (browserpay.Receipt, error) {
	report := browserpay.Report{
		OrderID: in.OrderID, PaymentDetailID: in.DetailID, OperationID: in.OperationID, Outcome: browserpay.Outcome(in.Outcome), FailureReason: in.FailureReason,
	}
	if (in.PaidAmount == nil) != (in.Currency == "") {
		return browserpay.Receipt{}, fault.New(fault.Invalid, "paidAmount and currency go together. Send both or neither.")
	}
	if in.PaidAmount != nil {
		paid, err := price{*in.PaidAmount, in.Currency}.money()
		if err != nil {
			return browserpay.Receipt{}, err
		}
		report.Paid = &paid
	}
	return s.BrowserPay.ConfirmResult(ctx, caller, report)
}

type cardActionInput struct {
	Action string `json:"action" enum:"add replace set-default remove"`
	CardID string `json:"paymentInstrumentId,omitempty" doc:"For all but add."`
}

func (s *Server) startCardAction(ctx context.Context, caller identity.Caller, in cardActionInput) (Envelope, error) {
	return s.envelope(s.BrowserPay.AskForCardAction(ctx, caller, browserpay.CardAction{Name: in.Action, CardID: in.CardID}))
}
