package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"purser/app/api/oauth"
	"purser/app/base/fault"
	"purser/app/base/label"
	"purser/app/base/pan"
	"purser/app/core/audit"
	"purser/app/core/identity"
)

// exchange is one HTTP request and its response. Handlers deep inside the
// library reach it through their context, to learn the caller and to set the status.
type exchange struct {
	http.ResponseWriter
	request *http.Request
	caller  identity.Caller
	oauth   *oauth.Server

	audited bool
	// needed is set when the call lacked a scope, and turns the status into 403.
	needed identity.Scopes
	// answered is set once the library's own response is to be dropped.
	answered bool
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

func (ex *exchange) WriteHeader(status int) {
	if ex.answered {
		return
	}
	if ex.needed != 0 {
		status = http.StatusForbidden
		ex.oauth.ChallengeForScopes(ex, ex.request, ex.needed)
	}
	ex.ResponseWriter.WriteHeader(status)
}

func (ex *exchange) Write(body []byte) (int, error) {
	if ex.answered {
		return len(body), nil
	}
	return ex.ResponseWriter.Write(body)
}

func (ex *exchange) Flush() { _ = http.NewResponseController(ex.ResponseWriter).Flush() }

// answer sends response in place of the library's.
func (ex *exchange) answer(response protocol.JSONRPCError) {
	ex.Header().Set("Content-Type", "application/json")
	ex.WriteHeader(http.StatusOK)
	_ = json.NewEncoder(ex).Encode(response)
	ex.answered = true
}

// Access is what a caller must have to use a tool or a resource.
type Access struct {
	Scopes identity.Scopes
	// Walletless is set where a search-only connection is welcome.
	Walletless bool
}

// perform checks access, runs fn and leaves the audit row. Nothing is answered until that row is on disk.
func (s *Server) perform(ex *exchange, action string, access Access, fn func(context.Context) error) (err error) {
	ex.audited = true
	defer func(start time.Time) { s.Observe(action, err, time.Since(start)) }(time.Now())
	// The library's context can be cancelled by any caller who reuses the JSON-RPC id; the request's cannot.
	ctx, act := audit.Begin(ex.request.Context(), s.DB,
		audit.Entry{WalletID: ex.caller.WalletID, ConnectionID: ex.caller.ConnectionID, Action: action})
	err = ex.caller.Require(access.Scopes)
	if err == nil && !access.Walletless {
		err = ex.caller.RequireWallet()
	}
	if err == nil {
		err = fn(ctx)
	}
	if missing, ok := errors.AsType[identity.ScopeError](err); ok {
		ex.needed = missing.Needed
	}
	if auditErr := act.End(ctx, err); auditErr != nil {
		return auditErr
	}
	return err
}

// auditUnrouted records the calls and reads that the library refused before any handler saw them.
func (s *Server) auditUnrouted(ctx context.Context, id any, method protocol.MCPMethod, message any, cause error) {
	ex := exchangeOf(ctx)
	if ex.audited || method != protocol.MethodToolsCall && method != protocol.MethodResourcesRead {
		return
	}
	unrouted := fault.New(fault.NotFound, "no such tool or resource")
	err := s.perform(ex, string(method), Access{Walletless: true}, func(ctx context.Context) error {
		// The name is the agent's own text, so it is the subject and not the action.
		if call, ok := message.(*protocol.CallToolRequest); ok {
			audit.About(ctx, pan.Mask(label.Cut(call.Params.Name, 24)))
		}
		return unrouted
	})
	if !errors.Is(err, unrouted) {
		s.Log.Error("a refused call was not audited", "error", err)
	}
	// The library's own answer lacks the URI, which the protocol asks for.
	if read, ok := message.(*protocol.ReadResourceRequest); ok && errors.Is(cause, server.ErrResourceNotFound) {
		ex.answer(s.rpcRefusal(ctx, id, read.Params.URI, errNoResource).response)
	}
}

// listTools describes what the caller's scopes allow. Each call checks again.
func (s *Server) listTools(ctx context.Context, _ any, _ *protocol.ListToolsRequest, result *protocol.ListToolsResult) {
	result.Tools = result.Tools[:0]
	for _, tool := range s.tools {
		if exchangeOf(ctx).caller.Scopes.Has(tool.Scopes) {
			result.Tools = append(result.Tools, tool.describe())
		}
	}
}
