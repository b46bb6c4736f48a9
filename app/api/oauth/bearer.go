package oauth

import (
	"fmt"
	"net/http"
	"strings"

	"purser/app/base/fault"
	"purser/app/core/identity"
	"purser/app/core/token"
)

// Authenticate returns the caller behind a request's bearer token. If there is
// none, it answers the request itself with the challenge that starts OAuth.
func (s *Server) Authenticate(w http.ResponseWriter, r *http.Request) (identity.Caller, bool) {
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		// Asking for every scope at once spares a step-up, which many clients cannot do.
		s.challenge(w, r, "", identity.AllScopes)
		s.fail(w, fault.New(token.Invalid, "Authorize by OAuth, or send a personal token as Authorization: Bearer."))
		return identity.Caller{}, false
	}
	caller, err := s.tokens.Authenticate(r.Context(), strings.TrimSpace(bearer))
	if fault.Is(err, token.Invalid) {
		s.challenge(w, r, token.Invalid, identity.AllScopes)
	}
	if err != nil && r.Context().Err() == nil {
		s.fail(w, err)
	}
	return caller, err == nil
}

// ChallengeForScopes sets the header of a 403, naming all that the call needs.
func (s *Server) ChallengeForScopes(w http.ResponseWriter, r *http.Request, needed identity.Scopes) {
	s.challenge(w, r, identity.InsufficientScope, needed)
}

func (s *Server) challenge(w http.ResponseWriter, r *http.Request, code fault.Code, scopes identity.Scopes) {
	named, _ := s.site.Under(r.Host)
	params := fmt.Sprintf("resource_metadata=%q, scope=%q", named.URL(resourceMetadataPath+ResourcePath), scopes)
	if code != "" {
		params = fmt.Sprintf("error=%q, %s", code, params)
	}
	w.Header().Set("WWW-Authenticate", "Bearer "+params)
}
