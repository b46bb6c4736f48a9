package ucp

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"

	"purser/app/provider/ucp/wire"
)

const versionParameter = "version"

// ProfileHandler serves the wallet's platform profile. A profile speaks for one
// release, so an older one is asked for with ?version=.
//
// It lists no payment handler: a platform's entry must cite a schema hosted under
// the handler's domain, and only a merchant that holds the key can take a token anyway.
func ProfileHandler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		version := cmp.Or(r.URL.Query().Get(versionParameter), wire.Current)
		if !slices.Contains(wire.Versions, version) {
			http.Error(w, "This wallet does not speak that release of UCP.", http.StatusNotFound)
			return
		}
		wire.NewProfile(version, "", "").ServeHTTP(w, r)
	})
}

// profileURL is where a merchant learns which release the wallet is speaking.
func (c *Client) profileURL(version string) string {
	u, err := url.Parse(c.config.ProfileURL)
	if err != nil || version == wire.Current {
		return c.config.ProfileURL
	}
	query := u.Query()
	query.Set(versionParameter, version)
	u.RawQuery = query.Encode()
	return u.String()
}
