package stripetest

import (
	"net/http"

	sdk "github.com/stripe/stripe-go/v85"
)

// These are Stripe's test helpers, so that a test written for its test mode also runs here.

func (s *Server) helpAuthorize(r *http.Request) reply {
	c := s.card(r.FormValue("card"))
	if c == nil {
		return missing(http.StatusBadRequest, r.FormValue("card"))
	}
	return ok(s.authorize(c, integer(r, "amount")))
}

func (s *Server) helpSettle(r *http.Request) reply {
	id, err := r.PathValue("id"), errNotOpen
	switch r.PathValue("action") {
	case "capture":
		err = s.capture(id, integer(r, "capture_amount"), r.FormValue("close_authorization") != "false")
	case "reverse":
		err = s.reverse(id, integer(r, "reverse_amount"))
	case "expire":
		err = s.expire(id)
	}
	if err != nil {
		return invalid(http.StatusBadRequest, "", err.Error())
	}
	shown := struct {
		*sdk.IssuingAuthorization
		Transactions []transactionView `json:"transactions"`
	}{IssuingAuthorization: s.authorization(id)}
	for _, t := range s.transactions {
		if t.Authorization == shown.IssuingAuthorization {
			shown.Transactions = append(shown.Transactions, view(t))
		}
	}
	return ok(shown)
}

func (s *Server) helpForceCapture(r *http.Request) reply {
	c := s.card(r.FormValue("card"))
	if c == nil {
		return missing(http.StatusBadRequest, r.FormValue("card"))
	}
	return ok(view(s.post(c.IssuingCard, nil, sdk.IssuingTransactionTypeCapture, -integer(r, "amount"))))
}

func (s *Server) helpRefund(r *http.Request) reply {
	t := find(s.transactions, func(t *sdk.IssuingTransaction) bool { return t.ID == r.PathValue("id") })
	if t == nil {
		return missing(http.StatusNotFound, r.PathValue("id"))
	}
	return ok(view(s.post(t.Card, t.Authorization, sdk.IssuingTransactionTypeRefund, integer(r, "refund_amount"))))
}
