package merchant_test

import (
	"testing"

	"purser/app/base/weburl"
	"purser/app/core/merchant"
)

func TestAURLStandsForItsHost(t *testing.T) {
	site, err := weburl.ParseSite("https://wallet.example.com")
	if err != nil {
		t.Fatal(err)
	}
	directory := merchant.Directory{Site: site, HasShop: true}
	for url, want := range map[string]string{
		" HTTPS://Shop.Example.com.:443/50%off?a=%#b ": "shop.example.com",
		"https://ｓｈｏｐ.example。com":                     "shop.example.com",
		"https://İnn.example":                          "xn--inn-8dc.example",
		"https://straße.example":                       "xn--strae-oqa.example",
		"https://wallet.example.com/shop/checkout/1":   merchant.SandboxShop,
		"https://wallet.example.com/shopping":          "wallet.example.com",
		"https://sandbox-shop":                         "",
		`https://shop.example.com\@evil.example`:       "",
		"https://shop%2eexample.com":                   "",
		"https://[2001:db8::1]":                        "",
	} {
		if got, _, err := directory.At(url); got != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q, %v; want %q", url, got, err, want)
		}
	}
}
