package stripetest

import (
	"errors"

	sdk "github.com/stripe/stripe-go/v85"
)

// smallAmount is the most that an authorization can be without counting as a payment until it is captured.
const smallAmount = 100

var errNotOpen = errors.New("the authorization is missing, or its state does not allow that")

func (s *Server) authorize(c *card, amount int64) *sdk.IssuingAuthorization {
	reason := s.decide(c, amount)
	approved := reason == sdk.IssuingAuthorizationRequestHistoryReasonCardActive
	a := &sdk.IssuingAuthorization{
		ID: s.newID("iauth"), Card: c.IssuingCard, Amount: amount, Currency: c.Currency, Approved: approved, Status: sdk.IssuingAuthorizationStatusClosed,
		RequestHistory: []*sdk.IssuingAuthorizationRequestHistory{{Amount: amount, Approved: approved, Reason: reason}},
	}
	if approved {
		a.Status = sdk.IssuingAuthorizationStatusPending
	}
	s.authorizations = append(s.authorizations, a)
	s.cancelIfUsedUp(c)
	return a
}

func (s *Server) decide(c *card, amount int64) sdk.IssuingAuthorizationRequestHistoryReason {
	if c.Status == sdk.IssuingCardStatusCanceled {
		return sdk.IssuingAuthorizationRequestHistoryReasonCardCanceled
	}
	if c.Status != sdk.IssuingCardStatusActive {
		return sdk.IssuingAuthorizationRequestHistoryReasonCardInactive
	}
	use := s.usage(c)
	if c.maxPayments > 0 && amount > 0 && amount <= smallAmount && use.checks >= c.maxPayments {
		return sdk.IssuingAuthorizationRequestHistoryReasonNotAllowed
	}
	for _, limit := range c.SpendingControls.SpendingLimits {
		left := limit.Amount
		if limit.Interval != sdk.IssuingCardSpendingControlsSpendingLimitIntervalPerAuthorization && !s.limitsLag {
			left -= use.spent
		}
		if amount > left {
			return sdk.IssuingAuthorizationRequestHistoryReasonSpendingControls
		}
	}
	return sdk.IssuingAuthorizationRequestHistoryReasonCardActive
}

// usage is what a card's controls count.
type usage struct{ spent, payments, checks int64 }

func (s *Server) usage(c *card) usage {
	var use usage
	captured := map[*sdk.IssuingAuthorization]int64{}
	for _, t := range s.transactions {
		if t.Card == c.IssuingCard && t.Type == sdk.IssuingTransactionTypeCapture {
			use.spent -= t.Amount
			captured[t.Authorization] -= t.Amount
			if t.Authorization == nil {
				use.payments++
			}
		}
	}
	for _, a := range s.authorizations {
		if a.Card != c.IssuingCard || !a.Approved {
			continue
		}
		if a.Status == sdk.IssuingAuthorizationStatusPending {
			use.spent += max(0, a.Amount-captured[a])
		}
		if asked := a.RequestHistory[0].Amount; asked > smallAmount || captured[a] > 0 {
			use.payments++
		} else if asked > 0 {
			use.checks++
		}
	}
	return use
}

func (s *Server) cancelIfUsedUp(c *card) {
	if c.maxPayments > 0 && s.usage(c).payments >= c.maxPayments {
		c.Status = sdk.IssuingCardStatusCanceled
	}
}

func (s *Server) authorization(id string) *sdk.IssuingAuthorization {
	return find(s.authorizations, func(a *sdk.IssuingAuthorization) bool { return a.ID == id })
}

// capture heeds neither the card's status nor its limits, and works on an expired authorization too.
func (s *Server) capture(id string, amount int64, final bool) error {
	a := s.authorization(id)
	if a == nil || a.Status != sdk.IssuingAuthorizationStatusPending && a.Status != sdk.IssuingAuthorizationStatusExpired {
		return errNotOpen
	}
	if final {
		a.Status = sdk.IssuingAuthorizationStatusClosed
	}
	s.post(a.Card, a, sdk.IssuingTransactionTypeCapture, -amount)
	return nil
}

func (s *Server) reverse(id string, amount int64) error {
	a := s.authorization(id)
	if a == nil || a.Status != sdk.IssuingAuthorizationStatusPending || amount > a.Amount {
		return errNotOpen
	}
	if a.Amount -= amount; a.Amount == 0 {
		a.Status = sdk.IssuingAuthorizationStatusReversed
	}
	return nil
}

func (s *Server) expire(id string) error {
	a := s.authorization(id)
	if a == nil || a.Status != sdk.IssuingAuthorizationStatusPending {
		return errNotOpen
	}
	a.Status = sdk.IssuingAuthorizationStatusExpired
	return nil
}

func (s *Server) post(c *sdk.IssuingCard, a *sdk.IssuingAuthorization, kind sdk.IssuingTransactionType, amount int64) *sdk.IssuingTransaction {
	t := &sdk.IssuingTransaction{ID: s.newID("ipi"), Card: c, Authorization: a, Type: kind, Amount: amount, Currency: c.Currency}
	s.transactions = append(s.transactions, t)
	s.cancelIfUsedUp(s.card(c.ID))
	return t
}
