// Package stripetest is a stateful stand-in for Stripe Issuing, on loopback. It
// follows Stripe's documentation, and writes its answers with stripe-go's types.
// A test plays the merchant through its methods, and can make it misbehave.
package stripetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	sdk "github.com/stripe/stripe-go/v85"
)

// The secret keys that a Server accepts. LiveKey is in parts so that no scanner takes it for a real one.
const (
	Key     = "sk_test_stripetestOnly"
	LiveKey = "sk_" + "live_stripetestOnly"
)

// Server is one Stripe account. Its methods are safe for concurrent use.
type Server struct {
	// URL is the base URL to give the issuer.
	URL string

	mu             sync.Mutex
	routes         *http.ServeMux
	serial         int
	pageSize       int
	limitsLag      bool
	needsTerms     bool
	currencies     []string
	faults         []*fault
	stored         map[string]stored
	holders        []*sdk.IssuingCardholder
	cards          []*card
	authorizations []*sdk.IssuingAuthorization
	transactions   []*sdk.IssuingTransaction
}

// reply is an answer on its way out.
type reply struct {
	status int
	body   []byte
}

// stored is what an idempotency key replays.
type stored struct {
	request string
	reply
}

// New starts a Server that stops with the test.
func New(t testing.TB) *Server {
	s := &Server{routes: http.NewServeMux(), pageSize: 100, currencies: []string{"usd", "eur", "gbp"}, stored: map[string]stored{}}
	for pattern, handle := range map[string]func(*http.Request) reply{
		"POST /v1/issuing/cardholders":      s.createHolder,
		"GET /v1/issuing/cardholders":       s.listHolders,
		"POST /v1/issuing/cardholders/{id}": s.updateHolder,
		"POST /v1/issuing/cards":            s.createCard,
		"GET /v1/issuing/cards":             s.listCards,
		"GET /v1/issuing/cards/{id}":        s.getCard,
		"POST /v1/issuing/cards/{id}":       s.updateCard,
		"GET /v1/issuing/authorizations":    s.listAuthorizations,
		"GET /v1/issuing/transactions":      s.listTransactions,

		"POST /v1/test_helpers/issuing/authorizations":                    s.helpAuthorize,
		"POST /v1/test_helpers/issuing/authorizations/{id}/{action}":      s.helpSettle,
		"POST /v1/test_helpers/issuing/transactions/create_force_capture": s.helpForceCapture,
		"POST /v1/test_helpers/issuing/transactions/{id}/refund":          s.helpRefund,
		"/": func(*http.Request) reply { return invalid(http.StatusNotFound, "", "No such route.") },
	} {
		s.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { handle(r).write(w) })
	}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// serve has Stripe's layers in Stripe's order: the key, the rate limiter, idempotency, the API.
func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if err := r.ParseForm(); err != nil {
		invalid(http.StatusBadRequest, "", "The form cannot be read.").write(w)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Request-Id", s.newID("req"))
	if key := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); key != Key && key != LiveKey {
		invalid(http.StatusUnauthorized, "", "Invalid API Key provided: "+key[:min(8, len(key))]+"********"+key[max(0, len(key)-4):]).write(w)
		return
	}
	f := s.nextFault(r)
	if f.refusal.status != 0 {
		f.refusal.write(w)
		return
	}

	key, request := r.Header.Get("Idempotency-Key"), r.URL.Path+"?"+r.Form.Encode()
	result, replayed := s.stored[key]
	switch {
	case !replayed:
		result = stored{request, s.execute(r, f)}
		if key != "" && r.Method == http.MethodPost {
			s.stored[key] = result
		}
	case result.request != request:
		result.reply = problem(http.StatusBadRequest, sdk.ErrorTypeIdempotency, "", "This idempotency key was used with other parameters.")
	default:
		w.Header().Set("Idempotent-Replayed", "true")
	}
	if f.lose {
		// Half an answer, since net/http sends a request again by itself when it gets none.
		w.Header().Set("Content-Length", fmt.Sprint(len(result.body)))
		result.body = result.body[:len(result.body)/2]
	}
	result.write(w)
}

func (s *Server) execute(r *http.Request, f fault) reply {
	recorder := httptest.NewRecorder()
	if !f.skip {
		s.routes.ServeHTTP(recorder, r)
	}
	if f.crash {
		return problem(http.StatusInternalServerError, sdk.ErrorTypeAPI, "", "Something went wrong.")
	}
	return reply{recorder.Code, recorder.Body.Bytes()}
}

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s_%06d", prefix, s.serial)
}

func (r reply) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // a client that has gone is the test's to notice
}

func ok(value any) reply {
	body, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return reply{http.StatusOK, body}
}

func problem(status int, kind sdk.ErrorType, code sdk.ErrorCode, message string) reply {
	return reply{status, ok(map[string]*sdk.Error{"error": {Type: kind, Code: code, Msg: message}}).body}
}

func invalid(status int, code sdk.ErrorCode, message string) reply {
	return problem(status, sdk.ErrorTypeInvalidRequest, code, message)
}

func missing(status int, id string) reply {
	return invalid(status, sdk.ErrorCodeResourceMissing, fmt.Sprintf("No such object: '%s'", id))
}
