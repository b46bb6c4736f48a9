package drive

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"
)

// Callback is a redirect URI of the pre-registered clients. Nothing listens there, or needs to.
const Callback = "http://localhost:1/callback"

// Authorization is one run of the authorization code flow.
type Authorization struct {
	oauth2.Config
	Verifier string
	browser  *Browser
}

// Authorize begins the flow for a client. With no scopes, it asks for all that it may have.
func (b *Browser) Authorize(clientID string, scopes ...string) *Authorization {
	return &Authorization{browser: b, Verifier: oauth2.GenerateVerifier(), Config: oauth2.Config{
		ClientID: clientID, Scopes: scopes, RedirectURL: Callback,
		Endpoint: oauth2.Endpoint{AuthURL: b.Site + "/oauth/authorize", TokenURL: b.Site + "/oauth/token", AuthStyle: oauth2.AuthStyleInParams},
	}}
}

// URL is the consent page.
func (a *Authorization) URL() string {
	return a.AuthCodeURL("some-state", oauth2.S256ChallengeOption(a.Verifier), oauth2.SetAuthURLParam("resource", a.browser.Site+"/mcp"))
}

// Allow fills in the consent page, and returns the code.
func (a *Authorization) Allow(ctx context.Context, consent Fields) (string, error) {
	page, err := a.browser.Submit(ctx, a.URL(), "Allow", consent)
	if err != nil {
		return "", err
	}
	location := page.Header.Get("Location")
	answer, err := url.Parse(location)
	if err != nil || !strings.HasPrefix(location, a.RedirectURL) || !answer.Query().Has("code") {
		return "", fmt.Errorf("consent gave no code (%d): %s %s", page.Status, location, page.Text())
	}
	return answer.Query().Get("code"), nil
}

// Redeem trades the code for tokens.
func (a *Authorization) Redeem(ctx context.Context, code string) (*oauth2.Token, error) {
	return a.Exchange(a.withClient(ctx), code, oauth2.VerifierOption(a.Verifier))
}

// Refresh rotates a refresh token.
func (a *Authorization) Refresh(ctx context.Context, refreshToken string) (*oauth2.Token, error) {
	return a.TokenSource(a.withClient(ctx), &oauth2.Token{RefreshToken: refreshToken}).Token()
}

// Connect runs the whole flow, and returns the agent.
func (a *Authorization) Connect(ctx context.Context, consent Fields) (*Agent, error) {
	code, err := a.Allow(ctx, consent)
	if err != nil {
		return nil, err
	}
	token, err := a.Redeem(ctx, code)
	if err != nil {
		return nil, err
	}
	return a.browser.Agent(token.AccessToken), nil
}

// Agent returns an agent on the browser's site. It shares none of the browser's cookies.
func (b *Browser) Agent(token string) *Agent {
	return &Agent{Endpoint: b.Site + "/mcp", Token: token, HTTP: &http.Client{Transport: b.HTTP.Transport}}
}

func (a *Authorization) withClient(ctx context.Context) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, a.browser.Agent("").HTTP)
}
