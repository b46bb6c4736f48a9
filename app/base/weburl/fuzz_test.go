package weburl_test

import (
	"net/url"
	"regexp"
	"slices"
	"testing"

	"purser/app/base/weburl"
)

// Whatever matches a registered URI goes to its host and path, and takes a query where a browser will send it.
func FuzzRedirectMatches(f *testing.F) {
	for _, asked := range []string{"http://localhost:9/callback", "http://localhost.example/callback", "http://localhost:1@a.example/callback", "HTTP://localhost:/callback", "app://x/callback"} {
		f.Add(asked)
	}
	loopback := regexp.MustCompile(`^(?i:http)://localhost(:\d*)?/callback$`)
	f.Fuzz(func(t *testing.T, asked string) {
		if weburl.RedirectMatches("http://localhost/callback", asked) && !loopback.MatchString(asked) {
			t.Errorf("%q matches the loopback URI", asked)
		}
		if weburl.RedirectMatches("https://a.example/callback", asked) && asked != "https://a.example/callback" {
			t.Errorf("%q matches the HTTPS URI", asked)
		}
		if weburl.CheckRedirect(asked) != nil {
			return
		}
		if sent, err := url.Parse(weburl.WithQuery(asked, url.Values{"code": {"a&b"}})); err != nil || !slices.Contains(sent.Query()["code"], "a&b") {
			t.Errorf("%q does not carry its code: %v", asked, err)
		}
	})
}
