package checkout_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/flow/checkout"
	"purser/app/provider/ucp"
	"purser/app/provider/ucp/wire"
)

// merchant sells tea for $11.00 over REST on loopback. A test bends it through edit.
type merchant struct {
	mu sync.Mutex
	stall
}

// stall is the merchant's one checkout, and how it behaves.
type stall struct {
	wire.Checkout
	// keys are those of the completions that arrived.
	keys    []string
	refunds []wire.Adjustment
	// on replaces what a call does, by its name: create, update, get, complete, cancel or order.
	on map[string]func(*stall) reply
}

// reply is an answer other than the checkout.
type reply http.HandlerFunc

func dropped(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func raw(status int, body string) reply {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// always is a call that does nothing but answer so.
func always(r reply) func(*stall) reply { return func(*stall) reply { return r } }

func (s *stall) price(total wire.Amount) {
	subtotal := []wire.Total{{Type: wire.TotalSubtotal, Amount: total}}
	s.LineItems = []wire.Line{{ID: "l1", Item: wire.Item{ID: "tea", Title: "Tea", Price: total}, Quantity: 1, Totals: subtotal}}
	s.Totals = []wire.Total{subtotal[0], {Type: wire.TotalGrand, Amount: total}}
}

func (s *stall) place() { s.Status, s.Order = checkout.Completed, wire.Confirmation{ID: "o1"} }

func (s *stall) act(name string) reply {
	switch {
	case s.on[name] != nil:
		return s.on[name](s)
	case name == "complete":
		s.place()
	case name == "cancel" && s.Status != checkout.Completed:
		s.Status = checkout.Canceled
	}
	return nil
}

func (m *merchant) edit(change func(*stall)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.stall)
}

func (m *merchant) on(name string, do func(*stall) reply) { m.edit(func(s *stall) { s.on[name] = do }) }

// completions counts the requests to pay, and how many different ones there were.
func (m *merchant) completions() (sent, distinct int) {
	m.edit(func(s *stall) { sent, distinct = len(s.keys), len(slices.Compact(slices.Clone(s.keys))) })
	return sent, distinct
}

func (m *merchant) serve(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		var answer reply
		m.edit(func(s *stall) {
			if name == "complete" {
				s.keys = append(s.keys, r.Header.Get("Idempotency-Key"))
			}
			if answer = s.act(name); answer != nil {
				return
			}
			body, _ := json.Marshal(s.Checkout)
			if name == "order" {
				body, _ = json.Marshal(wire.Order{ID: "o1", Currency: s.Currency, Totals: s.Totals, Adjustments: s.refunds})
			}
			answer = raw(http.StatusOK, string(body))
		})
		answer(w, r)
	}
}

// visit lists a new merchant in a new wallet's config.
func visit(t *testing.T) (*shopper, *merchant) {
	t.Helper()
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	m := &merchant{}
	m.stall = stall{on: map[string]func(*stall) reply{}, Checkout: wire.Checkout{
		UCP: wire.NewHeader(wire.Current, wire.CapabilityCheckout), ID: "c1", Status: checkout.ReadyForComplete, Currency: "USD", ContinueURL: server.URL + "/finish",
	}}
	m.UCP.PaymentHandlers = ucp.Handlers("h1")
	m.price(11_00)
	mux.Handle(wire.ProfilePath, wire.NewProfile(wire.Current, server.URL, ""))
	for name, pattern := range map[string]string{
		"create": "POST /checkout-sessions", "update": "PUT /checkout-sessions/c1", "get": "GET /checkout-sessions/c1",
		"complete": "POST /checkout-sessions/c1/complete", "cancel": "POST /checkout-sessions/c1/cancel", "order": "GET /orders/o1",
	} {
		mux.Handle(pattern, m.serve(name))
	}
	return goShopping(t, "tea-stall", fmt.Sprintf("MERCHANTS=[{id: tea-stall, name: Tea Stall, url: '%s'}]", server.URL)), m
}

// approve confirms a checkout, which at an outside merchant always asks the owner, and approves it.
func (s *shopper) approve(op mcp.Envelope) mcp.Envelope {
	s.T.Helper()
	op = s.complete(op)
	Equal(s.T, "the state", State(op), "REDIRECT_USER final_review")
	s.owner.Do(Link(s.T, op), "Approve", nil)
	return op
}

// inReview waits for the completion to go unanswered, and then for the owner to be asked.
func (s *shopper) inReview(op mcp.Envelope) mcp.Envelope {
	s.T.Helper()
	s.reaches(op, "POLL_OPERATION completing")
	s.Skip(pastReview)
	op = s.reaches(op, unknown)
	s.agent.HasMoney(opening-11_00, 11_00)
	return op
}

// later moves the clock on until the wallet, which looks ever more rarely, has heard the news.
func (s *shopper) later(what string, heard func() bool) {
	s.T.Helper()
	Eventually(s.T, what, func() bool {
		s.Skip(time.Minute)
		return heard()
	})
}
