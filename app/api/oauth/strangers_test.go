package oauth_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	. "purser/app/apptest"
	"purser/app/base/guarded"
)

func TestOnlyAClickSendsTheBrowserToAStrangersAddress(t *testing.T) {
	t.Parallel()
	s := Start(t)
	owner := s.SetUp("USD")
	for uri, redirected := range map[string]bool{
		"https://app.example/cb": false, "HTTPS://app.example/cb": false, "some-browser:https://app.example/cb": false, "http://localhost:9/cb": true,
	} {
		flow := owner.Authorize(register(t, s, `{"redirect_uris":["`+uri+`"]}`).ClientID)
		flow.RedirectURL = uri
		page := owner.Get(flow.AuthCodeURL("without-pkce"))
		Equal(t, "a redirect to "+uri, page.Status == http.StatusSeeOther, redirected)
		Contains(t, page.Text()+page.Header.Get("Location"), "PKCE")
	}
}

func TestAFloodOfMetadataDocumentsIsThrottledButNotATrustedOne(t *testing.T) {
	t.Parallel()
	publish := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `{"client_id":"https://`+r.Host+r.URL.Path+`","client_name":"Assistant","redirect_uris":["http://localhost/callback"]}`)
	})
	trusted, other := httptest.NewTLSServer(publish), httptest.NewTLSServer(publish)
	t.Cleanup(trusted.Close)
	t.Cleanup(other.Close)
	s := Start(t, "OAUTH_TRUSTED_ORIGINS="+trusted.URL)
	s.Options.Guard = guarded.Policy{Allow: netip.Addr.IsLoopback, TLS: trusted.Client().Transport.(*http.Transport).TLSClientConfig}
	s.Restart()
	owner := s.SetUp("USD")
	consent := func(site string, document int) string {
		return owner.Get(owner.Authorize(fmt.Sprintf("%s/%d.json", site, document)).URL()).Text()
	}

	throttled := false
	for i := 0; i < 300 && !throttled; i++ {
		throttled = strings.Contains(consent(other.URL, i), "Too many attempts")
	}
	Equal(t, "a flood is throttled", throttled, true)
	Contains(t, consent(other.URL, 0), "Connect Assistant")
	Contains(t, consent(trusted.URL, 0), "Connect Assistant")
}
