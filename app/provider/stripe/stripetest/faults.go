package stripetest

import (
	"net/http"
	"strings"

	sdk "github.com/stripe/stripe-go/v85"
)

// Routes that a fault can be aimed at. A route is any prefix of "METHOD /path".
const (
	AnyRequest = ""
	Writes     = "POST "
	Reads      = "GET "
)

// fault is what goes wrong with the next few requests on a route.
type fault struct {
	route string
	left  int
	// refusal is sent before the request reaches the API.
	refusal reply
	// skip leaves the work undone, crash stores a 500 as its result, and lose cuts the answer short.
	skip, crash, lose bool
}

// LoseAnswers carries out the next count requests on a route, and breaks off their answers.
func (s *Server) LoseAnswers(route string, count int) {
	s.add(fault{route: route, left: count, lose: true})
}

// RateLimit answers the next count requests on a route with 429.
func (s *Server) RateLimit(route string, count int) {
	s.Refuse(route, count, http.StatusTooManyRequests, sdk.ErrorCodeRateLimit, "Too many requests.")
}

// Refuse answers the next count requests on a route with an error, and does not carry them out.
func (s *Server) Refuse(route string, count, status int, code sdk.ErrorCode, message string) {
	s.add(fault{route: route, left: count, refusal: invalid(status, code, message)})
}

// FailBefore ends the next count requests on a route in a 500 that their idempotency keys replay. Nothing is done.
func (s *Server) FailBefore(route string, count int) {
	s.add(fault{route: route, left: count, skip: true, crash: true})
}

// FailAfter is FailBefore, except that the work is done.
func (s *Server) FailAfter(route string, count int) {
	s.add(fault{route: route, left: count, crash: true})
}

// Recover drops the faults that have yet to happen.
func (s *Server) Recover() { s.locked(func() { s.faults = nil }) }

// ForgetKeys drops every idempotency key, as Stripe does after a day.
func (s *Server) ForgetKeys() { s.locked(func() { clear(s.stored) }) }

// LagLimits makes spending limits overlook earlier spending, as Stripe's can for 30 seconds.
func (s *Server) LagLimits() { s.locked(func() { s.limitsLag = true }) }

// RequireTerms gives no card to a new cardholder who has not accepted the bank's terms, as some US programs do.
func (s *Server) RequireTerms() { s.locked(func() { s.needsTerms = true }) }

// SetPageSize makes lists give at most so many objects at a time.
func (s *Server) SetPageSize(size int) { s.locked(func() { s.pageSize = size }) }

// AllowCurrency lets cards be made in a lower-case currency beside usd, eur and gbp.
func (s *Server) AllowCurrency(code string) {
	s.locked(func() { s.currencies = append(s.currencies, code) })
}

func (s *Server) add(f fault) { s.locked(func() { s.faults = append(s.faults, &f) }) }

func (s *Server) locked(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fn()
}

func (s *Server) nextFault(r *http.Request) fault {
	for _, f := range s.faults {
		if f.left > 0 && strings.HasPrefix(r.Method+" "+r.URL.Path, f.route) {
			f.left--
			return *f
		}
	}
	return fault{}
}
