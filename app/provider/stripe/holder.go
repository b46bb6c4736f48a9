package stripe

import (
	"context"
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
	return i.createOnce(ctx, holdersPath, key, &sdk.IssuingCardholderListParams{Type: individual}, &sdk.IssuingCardholderCreateParams{
		Type:       individual,
		Name:       new(strings.Join(names, " ")),
		Individual: &sdk.IssuingCardholderCreateIndividualParams{FirstName: new(strings.Join(names[:last], " ")), LastName: &names[last]},
		Billing:    &sdk.IssuingCardholderCreateBillingParams{Address: address},
		Metadata:   map[string]string{keyField: key},
	})
}

type cardholder struct {
	Name    string `json:"name"`
	Billing struct {
		Address sdk.Address `json:"address"`
	} `json:"billing"`
}

func (c cardholder) holder() browserpay.Holder {
	a := c.Billing.Address
	return browserpay.Holder{Name: c.Name, Address: browserpay.Address{Line1: a.Line1, City: a.City, State: a.State, PostalCode: a.PostalCode, Country: a.Country}}
}
