// Package mcp is the way in for agents: a stateless MCP endpoint whose tools
// translate to and from the flows.
package mcp

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"purser/app/api/oauth"
	"purser/app/api/rules"
	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/base/weburl"
	"purser/app/core/spend"
	"purser/app/flow/browserpay"
	"purser/app/flow/checkout"
	"purser/app/flow/instruction"
	"purser/app/flow/refund"
	"purser/app/flow/transfer"
	"purser/app/flow/travel"
)

// MaxRequestBytes bounds one JSON-RPC message.
const MaxRequestBytes = 256 << 10

// instructions lead with what prevents harm, as Codex shows its model only about 245 characters of them.
const instructions = "A wallet with limits that its owner sets. Amounts are integers in minor units. Give the user every approval link. " +
	"After a timeout, read what you began; never start it again. First call get_skill_manifest with include_rules true, or read " + rules.URI + "."

// Deps is what the endpoint works with.
type Deps struct {
	Name, Version string
	Site          weburl.Site
	// Sandbox is false for a live database, which lists no tool that has no provider.
	Sandbox    bool
	MaxWait    time.Duration
	MaxWaiters int
	Log        *slog.Logger
	DB         *store.DB
	OAuth      *oauth.Server
	Spend      *spend.Service
	Transfers  *transfer.Flow
	// Travel is nil where there is no supplier.
	Travel       *travel.Flow
	BrowserPay   *browserpay.Flow
	Instructions *instruction.Flow
	Checkouts    *checkout.Flow
	Refunds      *refund.Flow
	// Observe is told of each call's outcome and duration.
	Observe func(action string, result error, took time.Duration)
}

// Server is the endpoint.
type Server struct {
	Deps
	tools     []Tool
	resources []Resource
	transport http.Handler
	waiters   atomic.Int64
}

// New builds the endpoint with every tool and resource.
func New(deps Deps) *Server {
	s := &Server{Deps: deps}
	s.tools = slices.Concat(s.guideTools(), s.walletTools(), s.paymentTools(), s.travelTools(),
		s.browserPayTools(), s.instructionTools(), s.checkoutTools(), s.refundTools())
	s.resources = slices.Concat(s.guideResources(), s.travelResources())

	hooks := &server.Hooks{}
	hooks.AddAfterListTools(s.listTools)
	hooks.AddBeforeSubscribe(s.checkSubscribe)
	hooks.AddBeforeSubscriptionsListen(s.checkListen)
	hooks.AddOnError(s.auditUnrouted)
	library := server.NewMCPServer(s.Name, s.Version, server.WithTitle("Purser"), server.WithInstructions(instructions),
		server.WithToolCapabilities(false), server.WithResourceCapabilities(true, false), server.WithPromptCapabilities(false), server.WithLogging(),
		server.WithCacheHints(0, protocol.CacheScopePrivate), server.WithHooks(hooks))
	for _, tool := range s.tools {
		library.AddTool(protocol.Tool{Name: tool.Name}, s.toolHandler(tool))
	}
	for _, resource := range s.resources {
		s.register(library, resource)
	}
	// The Host is checked for the whole site, against public_url alone.
	s.transport = server.NewStreamableHTTPServer(library, server.WithStateLess(true), server.WithDisableStreaming(true),
		server.WithDisableLocalhostProtection(true), server.WithMaxRequestBodyBytes(MaxRequestBytes), server.WithStreamableHTTPLogger(s.Log))
	return s
}

// Tools lists every tool of this deployment.
func (s *Server) Tools() []Tool { return s.tools }

// Resources lists every resource of this deployment.
func (s *Server) Resources() []Resource { return s.resources }

// Waiters counts the long-polls under way.
func (s *Server) Waiters() int64 { return s.waiters.Load() }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if origin := r.Header.Get("Origin"); origin != "" {
		if from, err := weburl.Parse(origin); err != nil || !s.Site.Owns(from) {
			http.Error(w, "Requests from other sites' pages are refused.", http.StatusForbidden)
			return
		}
	}
	caller, ok := s.OAuth.Authenticate(w, r)
	if !ok {
		return
	}
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "This endpoint is stateless, and takes only POST.", http.StatusMethodNotAllowed)
		return
	}
	// There are no sessions, and a made-up id must not tie two callers together.
	r.Header.Del(server.HeaderKeySessionID)
	w.Header().Set("Cache-Control", "no-store")
	ex := &exchange{ResponseWriter: w, request: r, caller: caller, oauth: s.OAuth}
	s.transport.ServeHTTP(ex, r.WithContext(context.WithValue(r.Context(), exchangeKey{}, ex)))
}

// Refusal is an error as agents see it.
type Refusal struct {
	Code    fault.Code `json:"code"`
	Message string     `json:"message"`
	LinkURL string     `json:"link_url,omitempty"`
}

// refusal keeps an internal error's text from the agent.
func (s *Server) refusal(ctx context.Context, err error) Refusal {
	if safe, ok := fault.From(err); ok {
		return Refusal{safe.Code, safe.Message, s.Site.URL(safe.Link)}
	}
	if ctx.Err() == nil {
		s.Log.Error("an agent's call failed", "error", err)
	}
	if store.IsFull(err) {
		return Refusal{Code: "storage_full", Message: "The wallet's disk is full, so it could not record this call. Tell the user. " +
			"Once there is room, read what you began or repeat this exact call; do not start a new purchase."}
	}
	return Refusal{Code: fault.Internal, Message: "The wallet could not finish this call, so its result is unknown. " +
		"Wait a moment, then read what you began or repeat this exact call; do not start a new purchase."}
}
