package stripe

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	sdk "github.com/stripe/stripe-go/v85"

	"purser/app/base/answer"
	"purser/app/flow/browserpay"
)

// AddHolder creates an individual cardholder, once for each key.
func (i *Issuer) AddHolder(ctx context.Context, key string, holder browserpay.Holder) (string, error) {
	// Stripe would take a single name now, and then refuse to activate every card.
	names := strings.Fields(holder.Name)
	if len(names) < 2 {
		return "", &answer.No{Code: "name_incomplete", Detail: "Stripe needs the cardholder's first and last name."}
	}
	last := len(names) - 1
	address := &sdk.AddressParams{
		Line1: &holder.Address.Line1, City: &holder.Address.City, PostalCode: &holder.Address.PostalCode, Country: &holder.Address.Country,
	}
	if holder.Address.State != "" {
		address.State = &holder.Address.State
	}
	individual := sdk.String(sdk.IssuingCardholderTypeIndividual)
	params := &sdk.IssuingCardholderCreateParams{
		Type:       individual,
		Name:       new(strings.Join(names, " ")),
		Individual: &sdk.IssuingCardholderCreateIndividualParams{FirstName: new(strings.Join(names[:last], " ")), LastName: &names[last]},
		Billing:    &sdk.IssuingCardholderCreateBillingParams{Address: address},
		Metadata:   map[string]string{keyField: key},
	}
	if holder.Phone != "" {
		params.PhoneNumber = &holder.Phone
	}
	holderID, err := i.createOnce(ctx, holdersPath, key, &sdk.IssuingCardholderListParams{Type: individual}, params)
	if err != nil {
		return "", err
	}
	return holderID, i.complete(ctx, holderID, holder.Terms)
}

// complete records the holder's acceptance, and refuses a holder who still could not be given a card.
// It is a call of its own because the date differs between tries, which an idempotency key does not allow.
func (i *Issuer) complete(ctx context.Context, holderID string, terms browserpay.Acceptance) error {
	var params sdk.IssuingCardholderUpdateParams
	if !terms.At.IsZero() {
		params.Individual = &sdk.IssuingCardholderUpdateIndividualParams{CardIssuing: &sdk.IssuingCardholderUpdateIndividualCardIssuingParams{
			UserTermsAcceptance: &sdk.IssuingCardholderUpdateIndividualCardIssuingUserTermsAcceptanceParams{Date: new(terms.At.Unix()), IP: &terms.IP},
		}}
	}
	var c cardholder
	if err := i.call(ctx, http.MethodPost, sdk.FormatURLPath(holdersPath+"/%s", holderID), &params, &c); err != nil {
		return err
	}
	switch missing := strings.Join(c.Requirements.PastDue, ", "); {
	case strings.Contains(missing, "user_terms_acceptance"):
		return &answer.No{Code: "terms_not_accepted", Detail: "This card program needs the cardholder to accept the bank's Authorized User Terms."}
	case missing != "":
		return &answer.No{Code: "requirements_past_due", Detail: fmt.Sprintf("Add this to cardholder %s at Stripe, then try again: %s.", holderID, missing)}
	}
	return nil
}

type cardholder struct {
	object
	Requirements struct {
		PastDue []string `json:"past_due"`
	} `json:"requirements"`
	Name    string `json:"name"`
	Billing struct {
		Address sdk.Address `json:"address"`
	} `json:"billing"`
}

func (c cardholder) holder() browserpay.Holder {
	a := c.Billing.Address
	return browserpay.Holder{Name: c.Name, Address: browserpay.Address{Line1: a.Line1, City: a.City, State: a.State, PostalCode: a.PostalCode, Country: a.Country}}
}
