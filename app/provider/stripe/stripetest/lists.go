package stripetest

import (
	"cmp"
	"net/http"
	"slices"

	sdk "github.com/stripe/stripe-go/v85"
)

// entry is an object that a list's filter let through.
type entry struct {
	id    string
	value any
}

// transactionView shows references as ids, as Stripe does unless asked to expand them.
type transactionView struct {
	*sdk.IssuingTransaction
	Card          string  `json:"card"`
	Authorization *string `json:"authorization"`
}

func view(t *sdk.IssuingTransaction) transactionView {
	v := transactionView{IssuingTransaction: t, Card: t.Card.ID}
	if t.Authorization != nil {
		v.Authorization = &t.Authorization.ID
	}
	return v
}

func (s *Server) listHolders(r *http.Request) reply {
	var entries []entry
	for _, holder := range s.holders {
		entries = append(entries, entry{holder.ID, holder})
	}
	return s.page(r, entries)
}

func (s *Server) listCards(r *http.Request) reply {
	if id := r.FormValue("cardholder"); id != "" && s.holder(id) == nil {
		return missing(http.StatusBadRequest, id)
	}
	var entries []entry
	for _, c := range s.cards {
		if matches(r, "cardholder", c.Cardholder.ID) && c.Created >= integer(r, "created[gte]") {
			entries = append(entries, entry{c.ID, c.IssuingCard})
		}
	}
	return s.page(r, entries)
}

func (s *Server) listAuthorizations(r *http.Request) reply {
	var entries []entry
	for _, a := range s.authorizations {
		if matches(r, "card", a.Card.ID) {
			entries = append(entries, entry{a.ID, a})
		}
	}
	return s.page(r, entries)
}

func (s *Server) listTransactions(r *http.Request) reply {
	var entries []entry
	for _, t := range s.transactions {
		if matches(r, "card", t.Card.ID) {
			entries = append(entries, entry{t.ID, view(t)})
		}
	}
	return s.page(r, entries)
}

func matches(r *http.Request, filter, value string) bool {
	return !r.Form.Has(filter) || r.FormValue(filter) == value
}

// page answers with a part of entries, newest first.
func (s *Server) page(r *http.Request, entries []entry) reply {
	if id := r.FormValue("card"); id != "" && s.card(id) == nil {
		return missing(http.StatusBadRequest, id)
	}
	slices.Reverse(entries)
	if after := r.FormValue("starting_after"); after != "" {
		i := slices.IndexFunc(entries, func(e entry) bool { return e.id == after })
		if i < 0 {
			return missing(http.StatusBadRequest, after)
		}
		entries = entries[i+1:]
	}
	size := min(len(entries), s.pageSize, int(cmp.Or(integer(r, "limit"), 10)))
	data := make([]any, size)
	for i := range data {
		data[i] = entries[i].value
	}
	return ok(struct {
		Object  string `json:"object"`
		Data    []any  `json:"data"`
		HasMore bool   `json:"has_more"`
	}{"list", data, size < len(entries)})
}
