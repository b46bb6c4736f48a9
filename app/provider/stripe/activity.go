package stripe

import (
	"context"
	"slices"

	sdk "github.com/stripe/stripe-go/v85"

	"purser/app/flow/browserpay"
)

// maxVerification is the most that a check of a card asks for. Stripe draws the same line, at 1 USD.
const maxVerification = 100

type authorization struct {
	object
	Status   sdk.IssuingAuthorizationStatus `json:"status"`
	Approved bool                           `json:"approved"`
	Amount   int64                          `json:"amount"`
	Currency string                         `json:"currency"`
	Card     card                           `json:"card"`
	Requests []struct {
		Approved bool  `json:"approved"`
		Amount   int64 `json:"amount"`
	} `json:"request_history"`
}

type transaction struct {
	object
	Type sdk.IssuingTransactionType `json:"type"`
	// Amount is the change to the Stripe balance, so a capture is negative.
	Amount   int64  `json:"amount"`
	Currency string `json:"currency"`
	// Authorization is empty for a forced capture.
	Authorization string `json:"authorization"`
}

// Activity adds up a card's authorizations and transactions.
func (i *Issuer) Activity(ctx context.Context, cardID string) (browserpay.Activity, error) {
	// In this order, a capture that lands between the two reads is seen in both rather than in neither.
	authorizations, err := readAll[authorization](ctx, i, authorizationsPath, &sdk.IssuingAuthorizationListParams{Card: &cardID})
	if err != nil {
		return browserpay.Activity{}, err
	}
	transactions, err := readAll[transaction](ctx, i, transactionsPath, &sdk.IssuingTransactionListParams{Card: &cardID})
	if err != nil {
		return browserpay.Activity{}, err
	}
	return tally(authorizations, transactions), nil
}

func tally(authorizations []authorization, transactions []transaction) browserpay.Activity {
	var activity browserpay.Activity
	captured := map[string]int64{}
	for _, t := range slices.Backward(transactions) {
		taken := fromStripe(-t.Amount, t.Currency)
		switch {
		case t.Type != sdk.IssuingTransactionTypeRefund:
			activity.Used = true
			activity.Charged += taken
			captured[t.Authorization] += taken
		case taken > 0:
			// A reversed refund. The refund may be credited by now, so it stays, and this is charged anew.
			activity.Used = true
			activity.Charged += taken
		case taken < 0:
			activity.Refunds = append(activity.Refunds, browserpay.Refund{ID: t.ID, Amount: -taken})
		}
	}
	for _, a := range authorizations {
		if !a.Approved {
			continue
		}
		activity.Used = activity.Used || a.purchase()
		if a.Status == sdk.IssuingAuthorizationStatusPending {
			activity.Charged += max(0, fromStripe(a.Amount, a.Currency)-captured[a.ID])
		}
	}
	activity.Charged = max(0, activity.Charged)
	return activity
}

// purchase tells an authorization from a check that the card works. A small one
// is still a purchase if it is all that the card was made for.
func (a authorization) purchase() bool {
	// A reversal lowers Amount, but not the history.
	var asked int64
	for _, request := range a.Requests {
		if request.Approved {
			asked += request.Amount
		}
	}
	asked = max(asked, a.Amount)
	limits := a.Card.SpendingControls.Limits
	return asked > maxVerification || len(limits) > 0 && asked >= limits[0].Amount
}
