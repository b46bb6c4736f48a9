package weburl_test

import (
	"testing"

	"purser/app/base/weburl"
)

func TestCheckRedirect(t *testing.T) {
	for uri, allowed := range map[string]bool{
		"https://app.example/cb?x=1": true, "http://localhost:8787/callback": true, "http://[::1]/cb": true,
		"cursor://anysphere.cursor-mcp/oauth/callback": true, "com.example.app:/done": true,
		"javascript:alert(1)": false, "JavaScript:alert(1)": false, " javascript:alert(1)": false,
		"data:text/html,x": false, "file:///etc/hosts": false, "http://app.example/cb": false,
		"http://localhost.app.example/cb": false, "http://localhost@app.example/cb": false,
		"https://app.example/cb#": false, "/relative": false, "//app.example": false, "https:app.example": false, "": false,
	} {
		if err := weburl.CheckRedirect(uri); (err == nil) != allowed {
			t.Errorf("CheckRedirect(%q) = %v", uri, err)
		}
	}
}

func TestRedirectMatches(t *testing.T) {
	for _, tc := range []struct {
		registered, asked string
		want              bool
	}{
		{"http://localhost/callback", "http://localhost:53124/callback", true},
		{"http://127.0.0.1:1/cb", "http://127.0.0.1:2/cb", true},
		{"http://[::1]/cb", "http://[::1]:2/cb", true},
		{"http://127.0.0.1", "http://127.0.0.1:33418/", true},
		{"http://localhost/callback", "http://localhost:1/other", false},
		{"http://localhost/callback", "http://localhost:1/callback?x=1", false},
		{"http://localhost/callback", "http://127.0.0.1/callback", false},
		{"https://app.example/cb", "https://app.example:444/cb", false},
		{"https://app.example/cb", "https://app.example/cb/", false},
	} {
		if got := weburl.RedirectMatches(tc.registered, tc.asked); got != tc.want {
			t.Errorf("RedirectMatches(%q, %q) = %t", tc.registered, tc.asked, got)
		}
	}
}

func TestASiteKnowsItsNames(t *testing.T) {
	for _, tc := range []struct {
		site, host string
		want       bool
	}{
		{"http://localhost:8402", "LOCALHOST:8402", true},
		{"http://localhost:8402", "127.0.0.1:8402", true},
		{"http://localhost:8402", "[::1]:8402", true},
		{"http://localhost:8402", "localhost:9000", false},
		{"http://localhost:8402", "rebound.example:8402", false},
		{"HTTPS://Wallet.Example:443/", "wallet.example", true},
		{"https://wallet.example", "wallet.example:443", true},
		{"https://wallet.example", "localhost", false},
	} {
		site, err := weburl.ParseSite(tc.site)
		if err != nil {
			t.Fatal(err)
		}
		if _, got := site.Under(tc.host); got != tc.want {
			t.Errorf("%s under %s: %t", tc.site, tc.host, got)
		}
	}
}

func TestNormalFormKeepsALookAlikeHostApart(t *testing.T) {
	for raw, want := range map[string]string{
		"https://Inn.Example:443/a": "https://inn.example", "https://MÜNCHEN.example": "https://münchen.example", "https://İnn.example": "https://İnn.example",
	} {
		if u, err := weburl.Parse(raw); err != nil || weburl.Origin(u) != want {
			t.Errorf("%s gave %v, %v; want %s", raw, u, err, want)
		}
	}
}
