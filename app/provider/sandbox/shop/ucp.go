package shop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"

	"github.com/mark3labs/mcp-go/mcp"

	"purser/app/base/answer"
	"purser/app/base/money"
	"purser/app/base/weburl"
	"purser/app/provider/ucp"
	"purser/app/provider/ucp/wire"
)

const handlerID = "purser"

// request is one UCP call, from either transport.
type request struct {
	wire.Operation
	wire.Meta
	version, id string
	body        json.RawMessage
}

// operation is a UCP call that the shop answers.
type operation struct {
	wire.Operation
	summary string
	// input is the type of its body, if it has one.
	input  reflect.Type
	answer func(context.Context, request) (any, error)
}

func withBody[In, Out any](op wire.Operation, summary string, answer func(context.Context, request, In) (Out, error)) operation {
	return operation{op, summary, reflect.TypeFor[In](), func(ctx context.Context, r request) (any, error) {
		var input In
		if err := json.Unmarshal(r.body, &input); err != nil {
			return nil, badRequest("The " + op.Argument + " cannot be read: " + tidy(err.Error()))
		}
		return answer(ctx, r, input)
	}}
}

func (s *Shop) operations() []operation {
	return []operation{
		withBody(wire.SearchCatalog, "Search the catalog by words, category or price.", s.search),
		withBody(wire.LookupCatalog, "Look products up by their ids.", s.lookup),
		withBody(wire.GetProduct, "Read one product.", s.getProduct),
		withBody(wire.CreateCheckout, "Open a checkout.", s.createCheckout),
		withBody(wire.UpdateCheckout, "Replace a checkout's items, buyer and shipping.", s.updateCheckout),
		withBody(wire.CompleteCheckout, "Pay with the wallet's token and place the order.", s.completeCheckout),
		{wire.GetCheckout, "Read a checkout.", nil, s.getCheckout},
		{wire.CancelCheckout, "Cancel a checkout.", nil, s.cancelCheckout},
		{wire.GetOrder, "Read an order and its refunds.", nil, s.getOrder},
	}
}

// registerUCP gives each release endpoints of its own. UCP would have the shop learn
// the release from the platform's profile, but it fetches no URL that a stranger names.
func (s *Shop) registerUCP(mux *http.ServeMux) {
	mux.Handle("GET "+wire.ProfilePath, s.profile(wire.Current, true))
	for _, version := range wire.Versions {
		mux.Handle("GET "+wire.ProfilePath+"/"+version, s.profile(version, false))
		tools := s.mcpHandler(version)
		mux.Handle("POST "+endpoint(version)+"/mcp", tools)
		mux.Handle("GET "+endpoint(version)+"/mcp", tools)
		for _, op := range s.operations() {
			mux.Handle(op.Method+" "+endpoint(version)+op.Path, s.restHandler(version, op))
		}
	}
}

func endpoint(version string) string { return "/shop/ucp/" + version }

func (s *Shop) profile(version string, isRoot bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		site := s.Site
		if named, ours := site.Under(r.Host); ours {
			site = named
		}
		profile := wire.NewProfile(version, site.URL(endpoint(version)), site.URL(endpoint(version)+"/mcp"))
		profile.UCP.PaymentHandlers = ucp.Handlers(handlerID)
		if isRoot {
			profile.UCP.SupportedVersions = map[string]string{wire.Previous: site.URL(wire.ProfilePath + "/" + wire.Previous)}
		}
		profile.ServeHTTP(w, r)
	}
}

// rejection is a protocol error, as each transport numbers it.
type rejection struct {
	status, rpcCode int
	wire.Problem
}

func (r *rejection) Error() string { return r.Content }

func badRequest(content string) *rejection {
	return &rejection{http.StatusBadRequest, mcp.INVALID_PARAMS, wire.Problem{Code: "invalid_request", Content: content}}
}

var (
	errNoProfile = &rejection{http.StatusBadRequest, -32001, wire.Problem{Code: "invalid_profile_url", Content: "Name the platform's profile URL, in UCP-Agent or in meta."}}
	errKeyReused = &rejection{http.StatusConflict, -32000, wire.Problem{Code: "idempotency_conflict", Content: "This idempotency key was used for another request."}}
	errLost      = &rejection{http.StatusGatewayTimeout, mcp.INTERNAL_ERROR, wire.Problem{Code: "timeout", Content: "No result came back."}}
	errInternal  = &rejection{http.StatusInternalServerError, mcp.INTERNAL_ERROR, wire.Problem{Code: "internal_error", Content: "The shop could not finish this request."}}
)

// serve answers a request. A business's no is an answer like any other.
func (s *Shop) serve(ctx context.Context, op operation, r request) (any, *rejection) {
	if _, err := weburl.Parse(r.Agent.Profile); err != nil {
		return nil, errNoProfile
	}
	result, err := op.answer(ctx, r)
	if no, refused := answer.Refused(err); refused {
		return wire.Failure{
			UCP:      wire.Header{Version: r.version, Status: wire.Error},
			Messages: []wire.Message{{Type: wire.Error, Code: no.Code, Severity: wire.Unrecoverable, Content: no.Detail}},
		}, nil
	}
	if rejected, ok := errors.AsType[*rejection](err); ok {
		return nil, rejected
	}
	if err != nil {
		if ctx.Err() == nil {
			s.Log.Error("a UCP request to the shop failed", "operation", op.Name, "error", err)
		}
		return nil, errInternal
	}
	return result, nil
}

// currencyFor takes the context's currency as the hint that it is: one that is not real is ignored.
func currencyFor(context wire.Context, otherwise money.Currency) money.Currency {
	currency, _ := money.ParseCurrency(context.Currency)
	return cmp.Or(currency, otherwise)
}
