package oauth

import (
	"cmp"
	"net/http"
	"net/url"

	"purser/app/base/fault"
	"purser/app/core/token"
)

type tokenResponse struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int    `json:"expires_in"`
	RefreshToken string `json:"refresh_token"`
	Scope        string `json:"scope"`
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	pair, err := s.exchange(r)
	if err != nil {
		s.fail(w, err)
		return
	}
	writeJSON(w, http.StatusOK, tokenResponse{pair.Access, "Bearer", int(s.tokens.Lifetimes.Access.Seconds()), pair.Refresh, pair.Scopes.String()})
}

func (s *Server) exchange(r *http.Request) (token.Pair, error) {
	form, err := readForm(r, "grant_type")
	if err != nil {
		return token.Pair{}, err
	}
	// Some libraries put a public client's id in a Basic header.
	basicID, _, _ := r.BasicAuth()
	basicID, _ = url.QueryUnescape(basicID)
	clientID := cmp.Or(form.Get("client_id"), basicID)
	if clientID == "" {
		return token.Pair{}, fault.New(invalidRequest, "client_id is required.")
	}
	if _, err := s.clients.Known(r.Context(), clientID); err != nil {
		return token.Pair{}, err
	}
	if err := s.checkResource(form["resource"]); err != nil {
		return token.Pair{}, err
	}
	switch form.Get("grant_type") {
	case "authorization_code":
		return s.tokens.Redeem(r.Context(), clientID, form.Get("code"), form.Get("redirect_uri"), form.Get("code_verifier"))
	case "refresh_token":
		return s.tokens.Refresh(r.Context(), clientID, form.Get("refresh_token"))
	}
	return token.Pair{}, fault.New("unsupported_grant_type", "grant_type must be authorization_code or refresh_token.")
}

// revoke is RFC 7009.
func (s *Server) revoke(w http.ResponseWriter, r *http.Request) {
	form, err := readForm(r, "token")
	if err == nil {
		err = s.tokens.Revoke(r.Context(), form.Get("token"))
	}
	if err != nil {
		s.fail(w, err)
	}
}

func readForm(r *http.Request, required string) (url.Values, error) {
	if r.ParseForm() != nil || r.PostForm.Get(required) == "" {
		return nil, fault.New(invalidRequest, "%s is required, in a form-encoded body of at most %d KB.", required, maxBodyBytes>>10)
	}
	return r.PostForm, checkUnrepeated(r.PostForm)
}
