package stripe

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"purser/app/base/answer"
	"purser/app/base/label"
	"purser/app/flow/browserpay"
)

// MaxCardLife is the furthest ahead that a CardRequest's ExpiresAt may be. It
// bounds the search for an earlier attempt, which would otherwise grow with history.
const MaxCardLife = 24 * time.Hour

// clockSkew is how far Stripe's clock may be behind this one.
const clockSkew = time.Hour

type card struct {
	object
	Status           sdk.IssuingCardStatus `json:"status"`
	Brand            string                `json:"brand"`
	Number           string                `json:"number"`
	CVC              string                `json:"cvc"`
	ExpMonth         int                   `json:"exp_month"`
	ExpYear          int                   `json:"exp_year"`
	Cardholder       cardholder            `json:"cardholder"`
	SpendingControls struct {
		Limits []struct {
			Amount int64 `json:"amount"`
		} `json:"spending_limits"`
	} `json:"spending_controls"`
}

// Issue makes an active virtual card for one payment, once for each key.
//
// Stripe lets one uncaptured check of up to 1 USD pass without counting it as
// the payment. A count of two would not be safe: spending limits can lag by 30
// seconds, time enough to pay twice. A check can still be captured, so the limit
// is on the card's whole life and not on each authorization, and it has no margin.
func (i *Issuer) Issue(ctx context.Context, key string, request browserpay.CardRequest) (string, error) {
	limit := toStripe(request.Limit)
	switch {
	case request.HolderID == "":
		return "", &answer.No{Code: "no_cardholder", Detail: "This wallet card has no cardholder at Stripe. The owner must add a new card."}
	case limit <= 0:
		return "", &answer.No{Code: "amount_too_small", Detail: "The amount is less than Stripe's smallest unit of the currency."}
	case time.Until(request.ExpiresAt) > MaxCardLife:
		return "", &answer.No{Code: "life_too_long", Detail: "A single-use card may stay open for a day at most."}
	}
	recent := &sdk.IssuingCardListParams{
		Cardholder:   &request.HolderID,
		CreatedRange: &sdk.RangeQueryParams{GreaterThanOrEqual: max(0, request.ExpiresAt.Add(-MaxCardLife-clockSkew).Unix())},
	}
	return i.createOnce(ctx, cardsPath, key, recent, &sdk.IssuingCardCreateParams{
		Cardholder: &request.HolderID,
		Currency:   new(strings.ToLower(string(request.Limit.Currency))),
		Type:       sdk.String(sdk.IssuingCardTypeVirtual),
		Status:     sdk.String(sdk.IssuingCardStatusActive),
		LifecycleControls: &sdk.IssuingCardCreateLifecycleControlsParams{
			CancelAfter: &sdk.IssuingCardCreateLifecycleControlsCancelAfterParams{PaymentCount: new(int64(1))},
		},
		SpendingControls: &sdk.IssuingCardCreateSpendingControlsParams{
			SpendingLimits: []*sdk.IssuingCardCreateSpendingControlsSpendingLimitParams{
				{Amount: &limit, Interval: sdk.String(sdk.IssuingCardSpendingControlsSpendingLimitIntervalAllTime)},
			},
		},
		Metadata: map[string]string{keyField: key, "purser_operation": request.Reference, "purser_merchant": label.Cut(request.Merchant, 300)},
	})
}

// Reveal returns a card's secrets.
func (i *Issuer) Reveal(ctx context.Context, cardID string) (browserpay.Card, error) {
	c, err := i.card(ctx, cardID, "number", "cvc")
	if err != nil {
		return browserpay.Card{}, err
	}
	if c.Number == "" || c.CVC == "" {
		return browserpay.Card{}, errors.New("the card came from Stripe without its number or security code")
	}
	return browserpay.Card{
		Brand: strings.ToUpper(c.Brand), Number: c.Number, SecurityCode: c.CVC,
		ExpiryMonth: c.ExpMonth, ExpiryYear: c.ExpYear, Holder: c.Cardholder.holder(),
	}, nil
}

// Close cancels a card. Each call has a fresh idempotency key, so that no old error is replayed.
func (i *Issuer) Close(ctx context.Context, cardID string) error {
	var c card
	err := i.call(ctx, http.MethodPost, cardPath(cardID), &sdk.IssuingCardUpdateParams{Status: sdk.String(sdk.IssuingCardStatusCanceled)}, &c)
	if _, refused := answer.Refused(err); refused {
		// It may be cancelled already, by an earlier call or by its one payment.
		if c, err := i.card(ctx, cardID); err != nil || c.Status == sdk.IssuingCardStatusCanceled {
			return err
		}
	}
	if err == nil && c.Status != sdk.IssuingCardStatusCanceled {
		return errors.New("the card is still not cancelled at Stripe")
	}
	return err
}

func (i *Issuer) card(ctx context.Context, cardID string, expand ...string) (card, error) {
	var params sdk.IssuingCardRetrieveParams
	for _, field := range expand {
		params.AddExpand(field)
	}
	var c card
	err := i.call(ctx, http.MethodGet, cardPath(cardID), &params, &c)
	return c, err
}

func cardPath(cardID string) string { return sdk.FormatURLPath(cardsPath+"/%s", cardID) }
