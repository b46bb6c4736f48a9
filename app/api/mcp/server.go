// Package mcp is the way in for agents: a stateless MCP endpoint whose tools
// translate to and from the flows.
package mcp

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"purser/app/api/oauth"
	"purser/app/api/rules"
	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/base/weburl"
	"purser/app/core/spend"
	"purser/app/flow/transfer"
)

// MaxRequestBytes bounds one JSON-RPC message.
const MaxRequestBytes = 256 << 10

const instructions = "A wallet that spends its owner's money within their limits. Before the first purchase read " + rules.URI +
	", or call get_skill_manifest with include_rules true. Amounts are integers in minor units. " +
	"Give the user every approval link. After a timeout, read what you began; never start it again."

// Deps is what the endpoint works with.
type Deps struct {
	Name, Version string
	Site          weburl.Site
	MaxWait       time.Duration
	Log           *slog.Logger
	DB            *store.DB
	OAuth         *oauth.Server
	Spend         *spend.Service
	Transfers     *transfer.Flow
}

// Server is the endpoint.
type Server struct {
	Deps
	tools     []Tool
	resources []Resource
	transport http.Handler
}

// New builds the endpoint with every tool and resource.
func New(deps Deps) *Server {
	s := &Server{Deps: deps}
	s.tools = slices.Concat(s.guideTools(), s.walletTools(), s.paymentTools())
	s.resources = s.guideResources()

	hooks := &server.Hooks{}
	hooks.AddAfterListTools(s.hideTools)
	hooks.AddBeforeSubscribe(s.checkSubscribe)
	hooks.AddBeforeSubscriptionsListen(s.checkListen)
	hooks.AddOnError(s.auditUnrouted)
	library := server.NewMCPServer(s.Name, s.Version, server.WithTitle("Purser"), server.WithInstructions(instructions),
		server.WithToolCapabilities(false), server.WithResourceCapabilities(true, false),
		server.WithCacheHints(0, protocol.CacheScopePrivate), server.WithHooks(hooks))
	for _, tool := range s.tools {
		library.AddTool(tool.describe(), s.toolHandler(tool))
	}
	for _, resource := range s.resources {
		s.register(library, resource)
	}
	// The Host is checked for the whole site, against public_url alone.
	s.transport = server.NewStreamableHTTPServer(library, server.WithStateLess(true), server.WithDisableStreaming(true),
		server.WithDisableLocalhostProtection(true), server.WithMaxRequestBodyBytes(MaxRequestBytes), server.WithStreamableHTTPLogger(s.Log))
	return s
}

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
	return Refusal{Code: fault.Internal, Message: "The wallet could not finish this call, so its result is unknown. " +
		"Wait a moment, then read what you began or repeat this exact call; do not start a new purchase."}
}
