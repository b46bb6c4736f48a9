package stripetest

import (
	sdk "github.com/stripe/stripe-go/v85"

	"purser/app/base/answer"
)

// The methods here are a merchant's. Their amounts are in Stripe's units, and no fault touches them.

var errNoCard = &answer.No{Code: "invalid_card"}

// Authorize holds an amount on a card and returns the authorization's id. A decline is an *answer.No.
func (s *Server) Authorize(number string, amount int64) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.card(number)
	if c == nil {
		return "", errNoCard
	}
	a := s.authorize(c, amount)
	if !a.Approved {
		return "", &answer.No{Code: string(a.RequestHistory[0].Reason)}
	}
	return a.ID, nil
}

// Verify checks that a card works by holding a penny and giving it back.
func (s *Server) Verify(number string) error {
	id, err := s.Authorize(number, 1)
	if err != nil {
		return err
	}
	return s.Reverse(id, 1)
}

// Capture takes an amount, which may be more or less than was held. Unless it is final, more can follow.
func (s *Server) Capture(authorizationID string, amount int64, final bool) (err error) {
	s.locked(func() { err = s.capture(authorizationID, amount, final) })
	return err
}

// Reverse gives back some or all of a hold.
func (s *Server) Reverse(authorizationID string, amount int64) (err error) {
	s.locked(func() { err = s.reverse(authorizationID, amount) })
	return err
}

// Expire ends a hold as Stripe does after some days. It can still be captured.
func (s *Server) Expire(authorizationID string) (err error) {
	s.locked(func() { err = s.expire(authorizationID) })
	return err
}

// ForceCapture takes an amount with no authorization. Nothing stops one, not even a cancelled card.
func (s *Server) ForceCapture(number string, amount int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.card(number)
	if c == nil {
		return errNoCard
	}
	s.post(c.IssuingCard, nil, sdk.IssuingTransactionTypeCapture, -amount)
	return nil
}

// Refund sends an amount back. A negative one reverses an earlier refund.
func (s *Server) Refund(authorizationID string, amount int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	a := s.authorization(authorizationID)
	if a == nil {
		return errNotOpen
	}
	s.post(a.Card, a, sdk.IssuingTransactionTypeRefund, amount)
	return nil
}
