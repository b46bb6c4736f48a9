// Package merchant says who a URL or a typed name stands for. Mandates match on
// that, never on a name that an agent supplies.
package merchant

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"purser/app/base/fault"
	"purser/app/base/weburl"
)

const (
	// SandboxShop is how this deployment's own shop is matched and shown.
	SandboxShop = "sandbox-shop"
	// InvalidURL refuses a URL that names no merchant.
	InvalidURL fault.Code = "invalid_merchant_url"

	maxListed = 50
)

var (
	domainName = regexp.MustCompile(`^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z][a-z0-9-]{0,61}[a-z0-9]$`)
	errBadURL  = fault.New(InvalidURL, "The merchant's URL must start with https://, have a domain name, and hold no user name or password.")
)

// Directory knows this deployment's own merchants.
type Directory struct {
	Site weburl.Site
	// HasShop is set where the sandbox shop is served.
	HasShop bool
	// IDs are the payees that are known by an id instead of a host.
	IDs []string
}

// At returns the merchant at a URL, as its host in ASCII, and its origin.
func (d Directory) At(raw string) (merchant, origin string, err error) {
	raw, _, _ = strings.Cut(raw, "#")
	// Browsers leave a stray % in a path, which url.Parse refuses. Nothing here needs decoding.
	u, err := weburl.Parse(strings.ReplaceAll(raw, "%", "%25"))
	if err != nil {
		return "", "", errBadURL
	}
	if d.HasShop && d.Site.Owns(u) && strings.HasPrefix(path.Clean(u.Path)+"/", "/shop/") {
		return SandboxShop, d.Site.String(), nil
	}
	host := strings.TrimSuffix(weburl.ASCIIHost(u), ".")
	if u.Scheme != "https" || len(host) > 253 || !domainName.MatchString(host) {
		return "", "", errBadURL
	}
	return host, strings.TrimSuffix("https://"+host+":"+u.Port(), ":"), nil
}

// List reads merchants as people and agents name them: by id, host or URL.
func (d Directory) List(typed []string) ([]string, error) {
	var merchants []string
	for _, name := range typed {
		merchant, ok := d.named(name)
		if !ok {
			return nil, fault.New(fault.Invalid, "merchants: %q is not a host such as shop.example.com, or one of: %s.", name, strings.Join(d.IDs, ", "))
		}
		if !slices.Contains(merchants, merchant) {
			merchants = append(merchants, merchant)
		}
	}
	if len(merchants) > maxListed {
		return nil, fault.New(fault.Invalid, "merchants: list at most %d.", maxListed)
	}
	return merchants, nil
}

func (d Directory) named(name string) (string, bool) {
	if i := slices.IndexFunc(d.IDs, func(id string) bool { return strings.EqualFold(id, name) }); i >= 0 {
		return d.IDs[i], true
	}
	if !strings.Contains(name, "://") {
		name = "https://" + name
	}
	merchant, _, err := d.At(name)
	return merchant, err == nil
}
