package stripetest

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	sdk "github.com/stripe/stripe-go/v85"

	"purser/app/base/pan"
)

// card keeps the secrets apart from what every answer shows.
type card struct {
	*sdk.IssuingCard
	number, cvc string
	// maxPayments is 0 for a card with no lifecycle control.
	maxPayments int64
}

// Card is what a test may want to know of a card.
type Card struct {
	ID, Number, SecurityCode string
	Active                   bool
	// Limit is in Stripe's units.
	Limit int64
}

// Cards lists every card ever made, oldest first.
func (s *Server) Cards() []Card {
	s.mu.Lock()
	defer s.mu.Unlock()
	cards := make([]Card, len(s.cards))
	for i, c := range s.cards {
		cards[i] = Card{ID: c.ID, Number: c.number, SecurityCode: c.cvc, Active: c.Status == sdk.IssuingCardStatusActive}
		if limits := c.SpendingControls.SpendingLimits; len(limits) > 0 {
			cards[i].Limit = limits[0].Amount
		}
	}
	return cards
}

// Holders lists the name of every cardholder, oldest first.
func (s *Server) Holders() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var names []string
	for _, holder := range s.holders {
		names = append(names, holder.Name)
	}
	return names
}

func (s *Server) createHolder(r *http.Request) reply {
	name := r.FormValue("name")
	if name == "" || utf8.RuneCountInString(name) > 24 || strings.ContainsAny(name, "0123456789<>@#") {
		return invalid(http.StatusBadRequest, "", "The name must have 1 to 24 characters, with no numbers or special characters.")
	}
	address := func(part string) string { return r.FormValue("billing[address][" + part + "]") }
	for _, part := range []string{"line1", "city", "postal_code", "country"} {
		if address(part) == "" {
			return invalid(http.StatusBadRequest, sdk.ErrorCodeParameterMissing, "Missing required param: billing[address]["+part+"].")
		}
	}
	holder := &sdk.IssuingCardholder{
		ID: s.newID("ich"), Name: name, PhoneNumber: r.FormValue("phone_number"), Metadata: metadata(r), Requirements: &sdk.IssuingCardholderRequirements{},
		Individual: &sdk.IssuingCardholderIndividual{FirstName: r.FormValue("individual[first_name]"), LastName: r.FormValue("individual[last_name]")},
		Billing: &sdk.IssuingCardholderBilling{Address: &sdk.Address{
			Line1: address("line1"), City: address("city"), State: address("state"), PostalCode: address("postal_code"), Country: address("country"),
		}},
	}
	if s.needsTerms {
		holder.Requirements.PastDue = []string{"individual.card_issuing.user_terms_acceptance.ip", "individual.card_issuing.user_terms_acceptance.date"}
	}
	s.holders = append(s.holders, holder)
	return ok(holder)
}

func (s *Server) updateHolder(r *http.Request) reply {
	holder := s.holder(r.PathValue("id"))
	if holder == nil {
		return missing(http.StatusNotFound, r.PathValue("id"))
	}
	const terms = "individual[card_issuing][user_terms_acceptance]"
	if net.ParseIP(r.FormValue(terms+"[ip]")) != nil && integer(r, terms+"[date]") > 0 {
		holder.Requirements.PastDue = nil
	}
	return ok(holder)
}

func (s *Server) createCard(r *http.Request) reply {
	holder := s.holder(r.FormValue("cardholder"))
	status := sdk.IssuingCardStatus(cmp.Or(r.FormValue("status"), "inactive"))
	switch {
	case holder == nil:
		return missing(http.StatusBadRequest, r.FormValue("cardholder"))
	case !slices.Contains(s.currencies, r.FormValue("currency")):
		return invalid(http.StatusBadRequest, "", "This account cannot issue cards in "+r.FormValue("currency")+".")
	case r.FormValue("currency") == "eur" && holder.PhoneNumber == "":
		return invalid(http.StatusBadRequest, "", "A cardholder needs a phone number for cards in the EU.")
	case status == sdk.IssuingCardStatusActive && (holder.Individual.FirstName == "" || holder.Individual.LastName == "" || holder.Requirements.PastDue != nil):
		return invalid(http.StatusBadRequest, "", "The cardholder has requirements that are past due.")
	}
	controls := &sdk.IssuingCardSpendingControls{}
	for i := 0; ; i++ {
		field := fmt.Sprintf("spending_controls[spending_limits][%d]", i)
		if !r.Form.Has(field + "[amount]") {
			break
		}
		controls.SpendingLimits = append(controls.SpendingLimits, &sdk.IssuingCardSpendingControlsSpendingLimit{
			Amount: integer(r, field+"[amount]"), Interval: sdk.IssuingCardSpendingControlsSpendingLimitInterval(r.FormValue(field + "[interval]")),
		})
	}
	now, digits := time.Now(), fmt.Sprintf("400000999%06d", len(s.cards))
	c := &card{
		IssuingCard: &sdk.IssuingCard{
			ID: s.newID("ic"), Created: now.Unix(), Cardholder: holder, Status: status, Brand: "Visa", ExpMonth: int64(now.Month()), ExpYear: int64(now.Year() + 3),
			Currency: sdk.Currency(r.FormValue("currency")), SpendingControls: controls, Metadata: metadata(r),
		},
		number: digits + string(pan.CheckDigit(digits)), cvc: strconv.Itoa(731 + len(s.cards)%200),
		maxPayments: integer(r, "lifecycle_controls[cancel_after][payment_count]"),
	}
	s.cards = append(s.cards, c)
	return ok(c.IssuingCard)
}

func (s *Server) getCard(r *http.Request) reply {
	c := s.card(r.PathValue("id"))
	if c == nil {
		return missing(http.StatusNotFound, r.PathValue("id"))
	}
	shown := *c.IssuingCard
	for field, values := range r.Form {
		if strings.HasPrefix(field, "expand[") && slices.Contains(values, "number") {
			shown.Number = c.number
		}
		if strings.HasPrefix(field, "expand[") && slices.Contains(values, "cvc") {
			shown.CVC = c.cvc
		}
	}
	return ok(shown)
}

func (s *Server) updateCard(r *http.Request) reply {
	c := s.card(r.PathValue("id"))
	if c == nil {
		return missing(http.StatusNotFound, r.PathValue("id"))
	}
	if c.Status == sdk.IssuingCardStatusCanceled {
		return invalid(http.StatusBadRequest, "", "A canceled card cannot be changed.")
	}
	c.Status = cmp.Or(sdk.IssuingCardStatus(r.FormValue("status")), c.Status)
	return ok(c.IssuingCard)
}

func (s *Server) holder(id string) *sdk.IssuingCardholder {
	return find(s.holders, func(h *sdk.IssuingCardholder) bool { return h.ID == id })
}

func (s *Server) card(idOrNumber string) *card {
	return find(s.cards, func(c *card) bool { return c.ID == idOrNumber || c.number == idOrNumber })
}

func find[T any](all []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i]
	}
	return nil
}

func metadata(r *http.Request) map[string]string {
	fields := map[string]string{}
	for field := range r.Form {
		if name, found := strings.CutPrefix(field, "metadata["); found {
			fields[strings.TrimSuffix(name, "]")] = r.FormValue(field)
		}
	}
	return fields
}

// integer is 0 for a field that is absent. Checking the form of a request is stripe-mock's job.
func integer(r *http.Request, field string) int64 {
	value, _ := strconv.ParseInt(r.FormValue(field), 10, 64)
	return value
}
