package bridge

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"purser/app/api/oauth"
	"purser/app/base/secret"
	"purser/app/base/weburl"
)

// ClientID is the pre-registered client for programs on the owner's own machine.
const ClientID = "local"

const callbackPath = "/callback"

// authServer is what discovery found.
type authServer struct {
	oauth2.Config
	issuer, resource string
}

// discover follows RFC 9728, then RFC 8414. A wallet is its own authorization
// server, so nothing that names another site is followed.
func (g *grant) discover(ctx context.Context) (authServer, error) {
	var resource struct {
		Resource string    `json:"resource"`
		Servers  [1]string `json:"authorization_servers"`
	}
	if err := g.fetch(ctx, "/.well-known/oauth-protected-resource"+oauth.ResourcePath, &resource); err != nil {
		return authServer{}, err
	}
	var server struct {
		Issuer    string `json:"issuer"`
		Authorize string `json:"authorization_endpoint"`
		Token     string `json:"token_endpoint"`
	}
	if err := g.fetch(ctx, "/.well-known/oauth-authorization-server", &server); err != nil {
		return authServer{}, err
	}
	for _, named := range []string{resource.Resource, resource.Servers[0], server.Issuer, server.Authorize, server.Token} {
		if u, err := weburl.Parse(named); err != nil || !g.site.Owns(u) {
			return authServer{}, fmt.Errorf("the server at %s names another address, %q; give the bridge the server's public_url", g.site, named)
		}
	}
	return authServer{issuer: server.Issuer, resource: resource.Resource, Config: oauth2.Config{
		ClientID: ClientID, Endpoint: oauth2.Endpoint{AuthURL: server.Authorize, TokenURL: server.Token, AuthStyle: oauth2.AuthStyleInParams},
	}}, nil
}

func (g *grant) fetch(ctx context.Context, path string, document any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, g.site.URL(path), nil)
	if err != nil {
		return err
	}
	response, err := g.client.Do(request)
	if err != nil {
		return unreachable(g.site, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxMessageBytes))
	if err != nil || response.StatusCode != http.StatusOK || json.Unmarshal(body, document) != nil {
		return fmt.Errorf("reading %s: %w", request.URL, statusError(response.Status, body))
	}
	return nil
}

// signIn runs the authorization code flow, with the answer coming to a loopback port.
func (s authServer) signIn(ctx context.Context, show func(link string)) (*oauth2.Token, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s.RedirectURL = "http://" + listener.Addr().String() + callbackPath
	state, verifier, resource := rand.Text(), oauth2.GenerateVerifier(), oauth2.SetAuthURLParam("resource", s.resource)

	answers := make(chan url.Values, 1)
	callback := &http.Server{Handler: s.callback(state, answers), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = callback.Serve(listener) }()
	defer func() {
		// Long enough to finish the page, but not to wait on a browser's spare connections.
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = callback.Shutdown(ctx)
	}()

	show(s.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), resource))
	select {
	case answer := <-answers:
		if answer.Has("error") {
			return nil, fmt.Errorf("the sign-in ended with %s: %s", answer.Get("error"), answer.Get("error_description"))
		}
		return s.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(verifier), resource)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// callback passes on the first answer to this sign-in. Any page can reach the
// port, so a request that is not one ends nothing.
func (s authServer) callback(state string, answers chan<- url.Values) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := r.URL.Query()
		if r.URL.Path != callbackPath || !secret.Equal(answer.Get("state"), state) || answer.Get("iss") != s.issuer {
			http.Error(w, "This is not the answer to the sign-in that the bridge began.", http.StatusBadRequest)
			return
		}
		outcome := "Purser's bridge has your answer."
		if answer.Has("error") {
			outcome = "The agent was not connected."
		}
		fmt.Fprintln(w, outcome, "You can close this tab.")
		select {
		case answers <- answer:
		default:
		}
	})
}
