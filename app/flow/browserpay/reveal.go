package browserpay

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"purser/app/base/fault"
	"purser/app/base/money"
	"purser/app/base/seal"
	"purser/app/base/store"
	"purser/app/core/identity"
	"purser/app/core/operation"
	"purser/app/core/spend"
)

// Credential is a card as an agent gets it: in the clear, or as Key and Payload.
type Credential struct {
	*Plain
	Key       string    `json:"key,omitempty"`
	Payload   string    `json:"payload,omitempty"`
	Display   Display   `json:"display"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Display is what may be shown to the user.
type Display struct {
	Brand    string `json:"brand"`
	LastFour string `json:"last4"`
}

// Plain is a credential's secret part, and also what Payload decrypts to.
type Plain struct {
	OrderID           string         `json:"orderId,omitempty"`
	PaymentDetailID   string         `json:"paymentExecutionDetailId,omitempty"`
	ClientReferenceID string         `json:"clientReferenceId,omitempty"`
	Status            string         `json:"status,omitempty"`
	Card              FormFields     `json:"card,omitzero"`
	Amount            string         `json:"amount,omitempty"`
	Currency          money.Currency `json:"currencyCode,omitempty"`
	CardholderName    string         `json:"cardholderName,omitempty"`
	BillingAddress    Address        `json:"billingAddress,omitzero"`
	MandateID         string         `json:"mandateId,omitempty"`
}

// FormFields are what a checkout form asks for.
type FormFields struct {
	Number       string `json:"number"`
	SecurityCode string `json:"securityCode"`
	Expiry       string `json:"expiry"`
	ExpiryMonth  string `json:"expiryMonth"`
	ExpiryYear   string `json:"expiryYear"`
	// UsableUntil is a Unix time in seconds.
	UsableUntil string `json:"dynamicDataExpiration"`
}

// showable is an order whose card may be shown now.
type showable struct {
	op        *operation.Operation
	card      card
	mandateID string
}

// reveal fetches the card from the issuer, as Purser keeps none.
func (f *Flow) reveal(ctx context.Context, caller identity.Caller, operationID string) (Result, error) {
	check := func(tx *store.Tx) (showable, error) { return checkShowable(tx, caller, operationID) }
	before, err := store.Get(ctx, f.DB, check)
	if err != nil {
		return Result{}, err
	}
	secrets, err := f.Issuer.Reveal(ctx, before.card.ID)
	if err != nil || len(secrets.Number) < 4 {
		return Result{}, errIncomplete
	}
	// The owner may have withdrawn authority while the issuer was answering.
	order, err := store.Get(ctx, f.DB, check)
	if err != nil || order.card.ID != before.card.ID {
		return Result{}, fault.Or(err, errIncomplete)
	}

	credential := &Credential{
		Plain: order.plain(secrets), ExpiresAt: order.card.ExpiresAt,
		Display: Display{secrets.Brand, secrets.Number[len(secrets.Number)-4:]},
	}
	use := "It is not encrypted: type credential.card into the checkout form"
	if key := f.PublicKeys[caller.ClientID]; key != nil {
		if credential.Key, credential.Payload, err = seal.Encrypt(key, credential.Plain); err != nil {
			return Result{}, err
		}
		credential.Plain, use = nil, "It is encrypted: have your platform decrypt credential.key and credential.payload, type the card into the checkout form"
	}
	order.op.Messages = []operation.Message{{
		Code: "credential_issued", Text: "Here is a single-use card for this checkout; nothing is paid yet. " + use + ", submit once, and report what the merchant shows with confirm_result.",
	}}
	return Result{Operation: order.op, Credential: credential}, nil
}

func checkShowable(tx *store.Tx, caller identity.Caller, operationID string) (showable, error) {
	op, o, err := load(tx, caller.WalletID, operationID)
	switch {
	case err != nil:
		return showable{}, err
	case o.Refusal != nil:
		return showable{}, o.Refusal
	case o.Ended != "":
		return showable{}, errEnded
	case o.Card.Used, o.Report != "":
		return showable{}, errSpent(op)
	}
	payment, err := spend.PaymentOf(tx, op)
	if err != nil {
		return showable{}, err
	}
	op.Scopes = caller.Scopes
	lost, err := authorityLost(tx, op, payment)
	switch {
	case err != nil:
		return showable{}, err
	case lost != nil:
		return showable{}, fault.New(CredentialUnavailable, "The card can no longer be used. %s", lost.Message)
	case o.Card.ID == "", o.Card.Closed, !tx.Now.Before(o.Card.ExpiresAt):
		return showable{}, errIncomplete
	}
	return showable{op, o.Card, payment.MandateID}, nil
}

func errSpent(op *operation.Operation) *fault.Error {
	return fault.New(CredentialUnavailable, "This checkout's card was already submitted, so there will be no other. Do not pay again. "+
		"Look at the merchant's page, and report the result with confirm_result (%s).", reportIDs(op))
}

func reportIDs(op *operation.Operation) string {
	return fmt.Sprintf("orderId %s, paymentExecutionDetailId %s, operationId %s", op.Resources.PaymentOrderID, op.Resources.PaymentDetailID, op.ID)
}

func (s showable) plain(c Card) *Plain {
	return &Plain{
		OrderID: s.op.Resources.PaymentOrderID, PaymentDetailID: s.op.Resources.PaymentDetailID, ClientReferenceID: s.op.ID, Status: "COMPLETED",
		Amount: s.op.Purchase.Amount.Decimal(), Currency: s.op.Purchase.Amount.Currency, MandateID: s.mandateID,
		CardholderName: c.Holder.Name, BillingAddress: c.Holder.Address,
		Card: FormFields{
			Number: c.Number, SecurityCode: c.SecurityCode, Expiry: fmt.Sprintf("%02d/%02d", c.ExpiryMonth, c.ExpiryYear%100),
			ExpiryMonth: fmt.Sprintf("%02d", c.ExpiryMonth), ExpiryYear: strconv.Itoa(c.ExpiryYear), UsableUntil: strconv.FormatInt(s.card.ExpiresAt.Unix(), 10),
		},
	}
}
