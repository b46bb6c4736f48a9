// Package oauth is the OAuth 2.1 server: discovery, registration, tokens and
// challenges. The consent page itself is one of the owner's pages.
package oauth

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"purser/app/base/fault"
	"purser/app/base/throttle"
	"purser/app/base/weburl"
	"purser/app/core/client"
	"purser/app/core/token"
)

// Paths that other packages serve or link to.
const (
	ResourcePath  = "/mcp"
	AuthorizePath = "/oauth/authorize"

	tokenPath            = "/oauth/token"
	registerPath         = "/oauth/register"
	revokePath           = "/oauth/revoke"
	resourceMetadataPath = "/.well-known/oauth-protected-resource"
	serverMetadataPath   = "/.well-known/oauth-authorization-server"
)

const (
	maxBodyBytes       = 64 << 10
	registrationBurst  = 100
	registrationRefill = 2 * time.Second
)

// Error codes of RFC 6749 and its extensions that arise here.
const (
	invalidRequest fault.Code = "invalid_request"
	invalidTarget  fault.Code = "invalid_target"
)

// Server serves the protocol's endpoints.
type Server struct {
	site          weburl.Site
	clients       *client.Registry
	tokens        *token.Service
	log           *slog.Logger
	registrations *throttle.Throttle
}

// New returns the server for site.
func New(site weburl.Site, clients *client.Registry, tokens *token.Service, log *slog.Logger) *Server {
	return &Server{site: site, clients: clients, tokens: tokens, log: log, registrations: throttle.New(registrationBurst, registrationRefill)}
}

// Register adds the endpoints to mux.
func (s *Server) Register(mux *http.ServeMux) {
	// Clients look for each document in any of three places.
	for path, handler := range map[string]http.HandlerFunc{resourceMetadataPath: s.resourceMetadata, serverMetadataPath: s.serverMetadata} {
		for _, place := range []string{path, path + ResourcePath, ResourcePath + path} {
			mux.Handle("GET "+place, handler)
		}
	}
	for path, handler := range map[string]http.HandlerFunc{tokenPath: s.token, registerPath: s.register, revokePath: s.revoke} {
		mux.Handle("POST "+path, http.MaxBytesHandler(handler, maxBodyBytes))
	}
}

// checkResource accepts any spelling of this server's MCP endpoint or origin, and no resource at all.
func (s *Server) checkResource(resources []string) error {
	for _, resource := range resources {
		if resource != "" && !s.isResource(resource) {
			return fault.New(invalidTarget, "resource must be %s.", s.site.URL(ResourcePath))
		}
	}
	return nil
}

func (s *Server) isResource(resource string) bool {
	u, err := weburl.Parse(resource)
	if err != nil || !s.site.Owns(u) {
		return false
	}
	path := strings.TrimRight(u.Path, "/")
	return path == "" || path == ResourcePath
}

type errorBody struct {
	Error       fault.Code `json:"error"`
	Description string     `json:"error_description"`
}

func (s *Server) fail(w http.ResponseWriter, err error) {
	refusal, ok := fault.From(err)
	status := http.StatusBadRequest
	switch {
	case !ok:
		s.log.Error("an OAuth request failed", "error", err)
		refusal, status = fault.New("server_error", "The server could not finish the request. Try again."), http.StatusInternalServerError
	case refusal.Code == client.Unknown, refusal.Code == token.Invalid:
		status = http.StatusUnauthorized
	case refusal.Code == throttle.TooManyAttempts:
		w.Header().Set("Retry-After", "2")
		status = http.StatusTooManyRequests
	}
	writeJSON(w, status, errorBody{refusal.Code, refusal.Message})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
