package oauth_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"

	. "purser/app/apptest"
	"purser/app/base/guarded"
	"purser/app/base/secret"
	"purser/app/drive"
)

func signIn(t *testing.T, flow *drive.Authorization, consent drive.Fields) (code string, token *oauth2.Token) {
	t.Helper()
	code, err := flow.Allow(t.Context(), WithPassword(consent))
	Must(t, err)
	token, err = flow.Redeem(t.Context(), code)
	Must(t, err)
	return code, token
}

func refusedWith(t *testing.T, code string, err error) {
	t.Helper()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); !ok || refusal.ErrorCode != code {
		t.Fatalf("got %v, want %s", err, code)
	}
}

func isSignedOut(t *testing.T, agent *Agent) {
	t.Helper()
	refused := Status(t, agent.Try("get_skill_manifest", nil))
	Equal(t, "the status", refused.Status, http.StatusUnauthorized)
	Contains(t, refused.Challenge, `error="invalid_token"`, "resource_metadata=")
}

type registration struct {
	ClientID   string   `json:"client_id"`
	AuthMethod string   `json:"token_endpoint_auth_method"`
	GrantTypes []string `json:"grant_types"`
	Scope      string   `json:"scope"`
	Error      string   `json:"error"`
}

func register(t *testing.T, s *Server, body string) (answer registration) {
	t.Helper()
	response, err := s.Stranger().HTTP.Post(s.URL+"/oauth/register", "application/json", strings.NewReader(body))
	Must(t, err)
	defer response.Body.Close()
	Must(t, json.NewDecoder(response.Body).Decode(&answer))
	return answer
}

const plainClient = `{"client_name":"Cursor","redirect_uris":["http://localhost/callback"]}`

func TestDiscoveryStartsFromThe401UnderEitherLoopbackName(t *testing.T) {
	t.Parallel()
	s := Start(t)
	for _, origin := range []string{s.URL, "http://" + s.Address} {
		browser := drive.NewBrowser(origin, s.Transport)
		_, err := browser.Agent("").Send(t.Context(), []byte(`{}`))
		Equal(t, "the status", Status(t, err).Status, http.StatusUnauthorized)
		Contains(t, Status(t, err).Challenge, `resource_metadata="`+origin+`/.well-known/oauth-protected-resource/mcp"`, "payment:autopay")

		for _, place := range []string{"/.well-known/%s", "/.well-known/%s/mcp", "/mcp/.well-known/%s"} {
			Contains(t, s.Stranger().Get(origin+fmt.Sprintf(place, "oauth-protected-resource")).Body,
				`"resource":"`+origin+`/mcp"`, `"authorization_servers":["`+s.URL+`"]`, "wallet:read")
			Contains(t, s.Stranger().Get(origin+fmt.Sprintf(place, "oauth-authorization-server")).Body,
				`"issuer":"`+s.URL+`"`, `"token_endpoint_auth_methods_supported":["none"]`, `["S256"]`, "wallet:read")
		}
	}
	Equal(t, "where pages move to", s.Stranger().Get("http://"+s.Address+"/app").URL.String(), s.URL+"/app")
}

func TestABadAuthorizationRequestIsToldWhereItIsSafeTo(t *testing.T) {
	t.Parallel()
	s := Start(t)
	owner := s.SetUp("USD")
	with := func(name, value string) *drive.Page {
		link, _ := url.Parse(owner.Authorize("local").URL())
		query := link.Query()
		query.Set(name, value)
		return owner.Get(link.Path + "?" + query.Encode())
	}
	for _, tc := range [][3]string{
		{"code_challenge", "", "invalid_request"}, {"code_challenge_method", "plain", "invalid_request"},
		{"response_type", "token", "unsupported_response_type"},
		{"resource", "https://elsewhere.example/mcp", "invalid_target"}, {"resource", s.URL + "/other", "invalid_target"},
	} {
		Contains(t, with(tc[0], tc[1]).Header.Get("Location"), drive.Callback+"?error="+tc[2], "state=some-state", "iss="+url.QueryEscape(s.URL))
	}
	for _, resource := range []string{"", s.URL, s.URL + "/", strings.ToUpper(s.URL) + "/mcp/", "http://" + s.Address + "/mcp"} {
		Contains(t, with("resource", resource).Text(), "Connect Local agent")
	}
	for _, tc := range [][3]string{{"client_id", "client_gone", "add it again"}, {"redirect_uri", "https://elsewhere.example/cb", "not registered"}} {
		page := with(tc[0], tc[1])
		Equal(t, tc[0], page.Status, http.StatusBadRequest)
		Contains(t, page.Text(), tc[2])
	}
	Contains(t, owner.Click(owner.Authorize("local").URL(), "Deny").Header.Get("Location"), "error=access_denied", "iss=")
	Equal(t, "consent by cookie alone", owner.Try(owner.Authorize("local").URL(), "Allow", nil).Status, http.StatusForbidden)
}

func TestACodeIsBoundToItsRequestAndAReplayRevokes(t *testing.T) {
	t.Parallel()
	s := Start(t)
	owner := s.SetUp("USD")
	flow := owner.Authorize("local")
	code, token := signIn(t, flow, nil)
	for want, spoil := range map[string][]func(*drive.Authorization){
		"invalid_grant": {
			func(a *drive.Authorization) { a.Verifier = oauth2.GenerateVerifier() },
			func(a *drive.Authorization) { a.RedirectURL = "http://localhost:2/callback" },
			func(a *drive.Authorization) { a.ClientID = "cursor" },
		},
		"invalid_client": {func(a *drive.Authorization) { a.ClientID = "client_gone" }},
	} {
		for _, change := range spoil {
			thief := *flow
			change(&thief)
			_, err := thief.Redeem(t.Context(), code)
			refusedWith(t, want, err)
		}
	}
	agent := owner.Using(token.AccessToken)
	agent.Balance()

	_, err := flow.Redeem(t.Context(), code)
	refusedWith(t, "invalid_grant", err)
	isSignedOut(t, agent)
	_, err = flow.Refresh(t.Context(), token.RefreshToken)
	refusedWith(t, "invalid_grant", err)

	late, err := flow.Allow(t.Context(), WithPassword(nil))
	Must(t, err)
	s.Skip(2 * time.Minute)
	_, err = flow.Redeem(t.Context(), late)
	refusedWith(t, "invalid_grant", err)
}

func TestRefreshesShareASuccessorUntilTheGraceEnds(t *testing.T) {
	t.Parallel()
	s := Start(t)
	owner := s.SetUp("USD")
	flow := owner.Authorize("local")
	_, first := signIn(t, flow, nil)
	rotated := make([]*oauth2.Token, 8)
	AtOnce(len(rotated), func(i int) { rotated[i], _ = flow.Refresh(t.Context(), first.RefreshToken) })
	for _, token := range rotated {
		Equal(t, "a new refresh token, the same for all", token != nil && token.RefreshToken == rotated[0].RefreshToken && token.RefreshToken != first.RefreshToken, true)
		owner.Using(token.AccessToken).Balance()
	}

	s.Skip(61 * time.Second)
	latest, err := flow.Refresh(t.Context(), rotated[0].RefreshToken)
	Must(t, err)
	_, err = flow.Refresh(t.Context(), first.RefreshToken)
	refusedWith(t, "invalid_grant", err)
	isSignedOut(t, owner.Using(latest.AccessToken))
	_, err = flow.Refresh(t.Context(), latest.RefreshToken)
	refusedWith(t, "invalid_grant", err)
}

func TestOnlyOurOwnLiveTokensAreAccepted(t *testing.T) {
	t.Parallel()
	s := Start(t)
	owner := s.SetUp("USD")
	flow := owner.Authorize("local")
	_, token := signIn(t, flow, nil)
	key := []byte(secret.Key(Query[[]byte](s, `SELECT secret FROM installation`)).Derive("access"))
	resigned := func(method jwt.SigningMethod, key any, claim string, value any) *Agent {
		claims := jwt.MapClaims{}
		_, _, err := jwt.NewParser().ParseUnverified(token.AccessToken, claims)
		Must(t, err)
		claims[claim] = value
		signed, err := jwt.NewWithClaims(method, claims).SignedString(key)
		Must(t, err)
		return owner.Using(signed)
	}
	resigned(jwt.SigningMethodHS256, key, "jti", "the control").Balance()
	isSignedOut(t, resigned(jwt.SigningMethodHS256, key, "aud", "https://elsewhere.example/mcp"))
	isSignedOut(t, resigned(jwt.SigningMethodHS256, key, "iss", "https://elsewhere.example"))
	isSignedOut(t, resigned(jwt.SigningMethodHS256, []byte("another key, of the same length.."), "jti", ""))
	isSignedOut(t, resigned(jwt.SigningMethodHS512, key, "jti", ""))
	isSignedOut(t, resigned(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "jti", ""))
	isSignedOut(t, owner.Using(token.RefreshToken))

	s.Skip(time.Hour)
	isSignedOut(t, owner.Using(token.AccessToken))
	for _, kind := range []func(*oauth2.Token) string{
		func(token *oauth2.Token) string { return token.AccessToken }, func(token *oauth2.Token) string { return token.RefreshToken },
	} {
		_, token := signIn(t, flow, nil)
		page, err := owner.Post(t.Context(), "/oauth/revoke", url.Values{"token": {kind(token)}})
		Must(t, errors.Join(err, page.Err()))
		isSignedOut(t, owner.Using(token.AccessToken))
	}
}

func TestARegisteredClientNeverAutoPays(t *testing.T) {
	t.Parallel()
	s := Start(t)
	owner := s.SetUp("USD")
	granted := register(t, s, `{"client_name":"Cursor","scope":"payment:autopay openid","token_endpoint_auth_method":"client_secret_post",
		"grant_types":["authorization_code","client_credentials"],"logo_uri":7,
		"redirect_uris":["cursor://anysphere.cursor-mcp/oauth/callback","https://app.example/cb","http://localhost:8787/callback"]}`)
	Equal(t, "what was granted", []string{granted.AuthMethod, strings.Join(granted.GrantTypes, " ")}, []string{"none", "authorization_code refresh_token"})

	flow := owner.Authorize(granted.ClientID)
	Contains(t, owner.Get(flow.URL()).Text(), "Unverified", "a program on this device, at localhost:1", "pre-registered client id")
	_, token := signIn(t, flow, AutoPay("100", "", ""))
	Equal(t, "the scope", token.Extra("scope"), any(granted.Scope))
	Equal(t, "it names auto-pay", strings.Contains(granted.Scope, "autopay"), false)
	Equal(t, "a payment", State(owner.Using(token.AccessToken).Pay(1)), "REDIRECT_USER auto_pay_not_granted")

	for _, uri := range []string{"javascript:alert(1)", "data:text/html,x", "file:///tmp/x", "http://app.example/cb"} {
		Equal(t, uri, register(t, s, `{"redirect_uris":["`+uri+`"]}`).Error, "invalid_redirect_uri")
	}
	Equal(t, "nonsense", register(t, s, `[`).Error, "invalid_client_metadata")
}

func TestAClientDroppedFromTheConfigLosesAutoPay(t *testing.T) {
	t.Parallel()
	s := Start(t)
	agent := s.SetUp("USD").Connect(AutoPay("100", "", ""))
	s.Restart("CLIENTS=[]")
	Equal(t, "a payment", State(agent.Pay(1)), "REDIRECT_USER auto_pay_not_granted")
}

func TestUnusedRegistrationsAreBoundedAndUsedOnesKept(t *testing.T) {
	t.Parallel()
	s := Start(t, "OAUTH_MAX_UNUSED_REGISTRATIONS=2")
	owner := s.SetUp("USD")
	known := func(clientID string) bool { return owner.Get(owner.Authorize(clientID).URL()).Status == http.StatusOK }
	used := register(t, s, plainClient).ClientID
	signIn(t, owner.Authorize(used), nil)
	first, second, third := register(t, s, plainClient).ClientID, register(t, s, plainClient).ClientID, register(t, s, plainClient).ClientID
	Equal(t, "known", [4]bool{known(used), known(first), known(second), known(third)}, [4]bool{true, false, true, true})
	s.Skip(24 * time.Hour)
	Equal(t, "known a day later", [2]bool{known(used), known(third)}, [2]bool{true, false})

	throttled := false
	for i := 0; i < 300 && !throttled; i++ {
		throttled = register(t, s, `{}`).Error == "too_many_attempts"
	}
	Equal(t, "a flood is throttled", throttled, true)
}

func TestAMetadataDocumentIsVerifiedOnlyAtATrustedOrigin(t *testing.T) {
	t.Parallel()
	var fetches atomic.Int32
	var down atomic.Bool
	publish := func() *httptest.Server {
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if fetches.Add(1); down.Load() {
				w.WriteHeader(http.StatusBadGateway)
			}
			_, _ = io.WriteString(w, `{"client_id":"https://`+r.Host+`/client.json","client_name":"Assistant",
				"token_endpoint_auth_method":"private_key_jwt","redirect_uris":["http://localhost/callback"]}`)
		}))
		t.Cleanup(server.Close)
		return server
	}
	trusted, other := publish(), publish()
	s := Start(t, "OAUTH_TRUSTED_ORIGINS="+trusted.URL)
	owner := s.SetUp("USD")
	consent := func(clientID string) string { return owner.Get(owner.Authorize(clientID).URL()).Text() }
	Contains(t, consent(trusted.URL+"/client.json"), "not reachable at a public address", `"local"`)
	Equal(t, "requests that passed the guard", fetches.Load(), 0)

	s.Options.Guard = guarded.Policy{Allow: netip.Addr.IsLoopback, TLS: trusted.Client().Transport.(*http.Transport).TLSClientConfig}
	s.Restart()
	Contains(t, consent(trusted.URL+"/copy.json"), "not its own URL")
	for clientID, want := range map[string]string{
		trusted.URL + "/client.json": "SUCCEEDED payment_succeeded", other.URL + "/client.json": "REDIRECT_USER auto_pay_not_granted",
	} {
		_, token := signIn(t, owner.Authorize(clientID), AutoPay("5", "", ""))
		Equal(t, clientID, State(owner.Using(token.AccessToken).Pay(1)), want)
	}
	Equal(t, "fetches, with the cache", fetches.Load(), 3)

	down.Store(true)
	s.Skip(72 * time.Hour)
	Contains(t, consent(trusted.URL+"/client.json"), "Connect Assistant", "Verified")
	Equal(t, "fetches, once stale", fetches.Load(), 4)
}
