package oauth

import (
	"context"
	"net/url"
	"regexp"

	"purser/app/base/fault"
	"purser/app/base/weburl"
	"purser/app/core/client"
	"purser/app/core/identity"
	"purser/app/core/token"
)

var s256Challenge = regexp.MustCompile(`^[A-Za-z0-9_-]{43}$`)

// Request is an authorization request whose client and redirect URI are known to be good.
type Request struct {
	Client client.Client
	token.Authorization
	// Fault is what else is wrong with it, if anything. The client is told by redirect.
	Fault *fault.Error

	state, issuer string
}

// ParseRequest checks an authorization request. An error means that there is
// nowhere safe to redirect to, so the owner must be shown it.
func (s *Server) ParseRequest(ctx context.Context, query url.Values) (Request, error) {
	if query.Get("client_id") == "" {
		return Request{}, fault.New(invalidRequest, "The link has no client_id. Start again from the app that you are connecting.")
	}
	c, err := s.clients.Find(ctx, query.Get("client_id"), s.admit)
	if err != nil {
		return Request{}, err
	}
	redirectURI := query.Get("redirect_uri")
	if redirectURI == "" && len(c.RedirectURIs) == 1 {
		redirectURI = c.RedirectURIs[0]
	}
	if !c.Redirects(redirectURI) {
		return Request{}, fault.New(invalidRequest,
			"The redirect_uri %q is not registered for %s. If that client is in the config, add the URI to its redirect_uris.", redirectURI, c.Name)
	}

	asked := identity.ParseScopes(query.Get("scope"))
	if asked == 0 {
		asked = identity.AllScopes
	}
	request := Request{
		Client: c, state: query.Get("state"), issuer: s.site.String(),
		Authorization: token.Authorization{Scopes: asked & s.clients.MayHave(c.ID), RedirectURI: redirectURI, Challenge: query.Get("code_challenge")},
	}
	request.Fault, _ = fault.From(s.check(query, request))
	return request, nil
}

func (s *Server) check(query url.Values, request Request) error {
	if err := checkUnrepeated(query); err != nil {
		return err
	}
	switch {
	case query.Get("response_type") != "code":
		return fault.New("unsupported_response_type", "response_type must be code.")
	case query.Get("code_challenge_method") != "S256", !s256Challenge.MatchString(request.Challenge):
		return fault.New(invalidRequest, "PKCE is required: send a code_challenge with code_challenge_method S256.")
	case request.Scopes == 0:
		return fault.New("invalid_scope", "An unverified client cannot have payment:autopay. Ask for other scopes.")
	}
	return s.checkResource(query["resource"])
}

func checkUnrepeated(params url.Values) error {
	for name, values := range params {
		if len(values) > 1 && name != "resource" {
			return fault.New(invalidRequest, "%s is given more than once.", url.QueryEscape(name))
		}
	}
	return nil
}

// Grant is where to send the browser with a code.
func (r Request) Grant(code string) string { return r.respond(url.Values{"code": {code}}) }

// Refuse is where to send the browser with an error.
func (r Request) Refuse(refusal *fault.Error) string {
	return r.respond(url.Values{"error": {string(refusal.Code)}, "error_description": {refusal.Message}})
}

func (r Request) respond(params url.Values) string {
	params.Set("iss", r.issuer)
	if r.state != "" {
		params.Set("state", r.state)
	}
	return weburl.WithQuery(r.RedirectURI, params)
}
