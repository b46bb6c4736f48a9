package shop

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"

	"purser/app/provider/ucp/wire"
)

var agentProfile = regexp.MustCompile(`(?:^|[,;]\s*)profile="([^"]*)"`)

func (s *Shop) restHandler(version string, op operation) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var result any
		call, rejected := readREST(r, version, op.Operation)
		if rejected == nil {
			result, rejected = s.serve(r.Context(), op, call)
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		if _, isCheckout := result.(wire.Checkout); rejected != nil {
			result = rejected.Problem
			w.WriteHeader(rejected.status)
		} else if isCheckout && op.Operation == wire.CreateCheckout {
			w.WriteHeader(http.StatusCreated)
		}
		_ = json.NewEncoder(w).Encode(result)
	}
}

func readREST(r *http.Request, version string, op wire.Operation) (request, *rejection) {
	call := request{Operation: op, version: version, id: r.PathValue("id"), Meta: wire.Meta{IdempotencyKey: r.Header.Get("Idempotency-Key")}}
	if match := agentProfile.FindStringSubmatch(r.Header.Get("UCP-Agent")); match != nil {
		call.Agent.Profile = match[1]
	}
	var err error
	switch call.body, err = io.ReadAll(r.Body); {
	case err != nil:
		return call, badRequest("The request is too large, or was cut short.")
	case r.Header.Get("Request-Id") == "":
		return call, badRequest("Every request needs a Request-Id header.")
	case op.Keyed && call.IdempotencyKey == "":
		return call, badRequest("This request needs an Idempotency-Key header.")
	}
	return call, nil
}
