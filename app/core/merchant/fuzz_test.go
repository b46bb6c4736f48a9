package merchant_test

import (
	"net/netip"
	"regexp"
	"testing"

	"purser/app/base/fault"
	"purser/app/base/weburl"
	"purser/app/core/merchant"
)

// A merchant is a plain ASCII host, which its own origin leads back to.
func FuzzAt(f *testing.F) {
	for _, raw := range []string{"https://Shop.Example.com:443/a#b", "https://аpple.example./", "http://localhost:8402/shop/../app", "http://localhost:8402/shop", "https://a.example\\@b.example"} {
		f.Add(raw)
	}
	site, err := weburl.ParseSite("http://localhost:8402")
	if err != nil {
		f.Fatal(err)
	}
	directory, host := merchant.Directory{Site: site, HasShop: true}, regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)+$`)
	f.Fuzz(func(t *testing.T, raw string) {
		name, origin, err := directory.At(raw)
		if err != nil {
			if !fault.Is(err, merchant.InvalidURL) {
				t.Errorf("%q gave %v", raw, err)
			}
			return
		}
		again, sameOrigin, err := directory.At(origin + "/shop")
		if _, notAddress := netip.ParseAddr(name); again != name || sameOrigin != origin || notAddress == nil || name != merchant.SandboxShop && !host.MatchString(name) {
			t.Errorf("%q is %q at %q, which is %q at %q: %v", raw, name, origin, again, sameOrigin, err)
		}
	})
}
