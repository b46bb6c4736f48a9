package ucp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"purser/app/base/answer"
	"purser/app/base/guarded"
	"purser/app/base/weburl"
	"purser/app/flow/checkout"
	"purser/app/provider/ucp/wire"
)

// The codes of the noes that the client finds for itself. Any other is the merchant's.
const (
	NotUCP             = "not_a_ucp_merchant"
	NotPublic          = "not_a_public_address"
	NotFound           = "not_found"
	VersionUnsupported = "version_unsupported"
	NotOffered         = "capabilities_incompatible"
	Rejected           = "rejected"
)

const (
	profileLifetime = 5 * time.Minute
	maxKnown        = 256
)

// business is what the wallet and a merchant have in common.
type business struct {
	version, transport string
	endpoint           *url.URL
	capabilities       []string
	staleAt            time.Time
}

func (b business) offers(capability string) bool { return slices.Contains(b.capabilities, capability) }

func (c *Client) discover(ctx context.Context, merchant checkout.Merchant) (business, error) {
	c.mu.Lock()
	b, ok := c.known[merchant]
	c.mu.Unlock()
	if ok && c.config.Now().Before(b.staleAt) {
		return b, nil
	}
	b, err := c.negotiate(ctx, merchant)
	if err != nil {
		return business{}, err
	}
	b.staleAt = c.config.Now().Add(profileLifetime)

	c.mu.Lock()
	defer c.mu.Unlock()
	for other := range c.known {
		if len(c.known) < maxKnown {
			break
		}
		delete(c.known, other)
	}
	c.known[merchant] = b
	return b, nil
}

// negotiate picks the newest release that both speak.
func (c *Client) negotiate(ctx context.Context, merchant checkout.Merchant) (business, error) {
	home, err := weburl.Parse(merchant.URL)
	if err != nil {
		return business{}, &answer.No{Code: NotUCP, Detail: "The merchant has no web address to ask."}
	}
	profile, err := c.fetchProfile(ctx, merchant, weburl.Origin(home)+wire.ProfilePath)
	if err != nil {
		return business{}, err
	}
	for _, version := range wire.Versions {
		if profile.Version == version {
			return common(profile)
		}
		if link, ok := profile.SupportedVersions[version]; ok {
			leaf, err := c.fetchProfile(ctx, merchant, link)
			if err != nil {
				return business{}, err
			}
			if leaf.Version == version {
				return common(leaf)
			}
		}
	}
	return business{}, &answer.No{Code: VersionUnsupported, Detail: fmt.Sprintf("The merchant speaks UCP %s, and the wallet speaks %s.",
		clean(profile.Version, maxCodeRunes), strings.Join(wire.Versions, " and "))}
}

func (c *Client) fetchProfile(ctx context.Context, merchant checkout.Merchant, link string) (wire.Header, error) {
	notUCP := func(why string) (wire.Header, error) {
		return wire.Header{}, &answer.No{Code: NotUCP, Detail: "This is not a UCP merchant: its profile " + why + "."}
	}
	target, ok := parseLink(link)
	if !ok {
		return notUCP("has no usable address")
	}
	status, body, err := exchange(ctx, c.via(merchant, target), http.MethodGet, target.String(), http.Header{}, nil)
	_, oversized := errors.AsType[*http.MaxBytesError](err)
	var profile wire.Profile
	switch {
	case err != nil && !oversized:
		return wire.Header{}, unreached(err)
	case isPassing(status):
		return wire.Header{}, fmt.Errorf("the merchant's profile answered HTTP %d", status)
	case status != http.StatusOK:
		return notUCP(fmt.Sprintf("answered HTTP %d", status))
	case oversized:
		return notUCP("is too large")
	case json.Unmarshal(body, &profile) != nil, profile.UCP.Version == "":
		return notUCP("cannot be read")
	}
	return profile.UCP, nil
}

// common reads a profile of a release that the wallet speaks. REST is preferred, being the plainer.
func common(profile wire.Header) (business, error) {
	b := business{version: profile.Version}
	for name := range wire.NewProfile(b.version, "", "").UCP.Capabilities {
		if slices.ContainsFunc(profile.Capabilities[name], func(e wire.Entity) bool { return e.Version == b.version && isBound(name, e) }) {
			b.capabilities = append(b.capabilities, name)
		}
	}
	for _, transport := range []string{wire.REST, wire.MCP} {
		for _, service := range profile.Services[wire.Shopping] {
			endpoint, ok := parseLink(service.Endpoint)
			if ok && service.Transport == transport && service.Version == b.version && isBound(wire.Shopping, service) {
				b.transport, b.endpoint = transport, endpoint
				return b, nil
			}
		}
	}
	return business{}, &answer.No{Code: NotOffered, Detail: "The merchant offers shopping over neither REST nor MCP."}
}

// isBound is UCP's authority binding: a schema must be hosted by the owner of the entity's name.
func isBound(name string, entity wire.Entity) bool {
	if entity.Schema == "" {
		return true
	}
	schema, ok := parseLink(entity.Schema)
	if !ok || schema.Scheme != "https" {
		return false
	}
	labels := strings.Split(strings.TrimSuffix(strings.ToLower(schema.Hostname()), "."), ".")
	slices.Reverse(labels)
	return len(labels) >= 2 && strings.HasPrefix(name+".", strings.Join(labels, ".")+".")
}

// via trusts only the origin that the operator wrote down, not wherever its profile points.
func (c *Client) via(merchant checkout.Merchant, target *url.URL) *http.Client {
	if isOwnOrigin(merchant, target) {
		return c.config.Trusted
	}
	return c.config.Guarded
}

func isOwnOrigin(merchant checkout.Merchant, target *url.URL) bool {
	home, err := weburl.Parse(merchant.URL)
	return merchant.Configured && err == nil && originOf(target) == weburl.Origin(home)
}

func originOf(u *url.URL) string { return u.Scheme + "://" + weburl.Host(u.Scheme, u.Host) }

// unreached tells a request that certainly went nowhere from one that may have arrived.
func unreached(err error) error {
	if errors.Is(err, guarded.ErrRefused) {
		return &answer.No{Code: NotPublic, Detail: "The merchant is not at a public HTTPS address."}
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return &answer.No{Code: NotFound, Detail: "The merchant's host name does not exist."}
	}
	return cleanError{err}
}
