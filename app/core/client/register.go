package client

import (
	"cmp"
	"context"

	"purser/app/base/fault"
	"purser/app/base/id"
	"purser/app/base/label"
	"purser/app/base/weburl"
)

// Metadata is the part of a registration or a metadata document that Purser
// keeps. Grants, auth methods and scopes that it lacks are dropped, not refused.
type Metadata struct {
	ClientID     string   `json:"client_id"`
	ClientName   string   `json:"client_name"`
	RedirectURIs []string `json:"redirect_uris"`
}

// BadRedirect refuses metadata whose redirect URIs cannot be used.
const BadRedirect fault.Code = "invalid_redirect_uri"

const (
	maxRedirects  = 20
	maxNameLength = 80
)

func (m Metadata) client(clientID string) (Client, error) {
	if len(m.RedirectURIs) == 0 || len(m.RedirectURIs) > maxRedirects {
		return Client{}, fault.New(BadRedirect, "redirect_uris must list 1 to %d URIs.", maxRedirects)
	}
	for i, uri := range m.RedirectURIs {
		if err := weburl.CheckRedirect(uri); err != nil {
			return Client{}, fault.New(BadRedirect, "redirect_uris[%d] %s.", i, err)
		}
	}
	name := cmp.Or(label.Cut(m.ClientName, maxNameLength), "Unnamed client")
	return Client{ID: clientID, Name: name, RedirectURIs: m.RedirectURIs}, nil
}

// Register stores a dynamic registration. Such a client is unverified for ever.
func (r *Registry) Register(ctx context.Context, metadata Metadata) (Client, error) {
	c, err := metadata.client(id.New("client"))
	if err != nil {
		return Client{}, err
	}
	return c, r.save(ctx, c)
}
