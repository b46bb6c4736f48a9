package config

import (
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"purser/app/base/money"
	"purser/app/base/weburl"
)

var plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// problems collects every impossible value, so that one start reports them all.
type problems []error

func (p *problems) add(key string, err error) {
	if err != nil {
		*p = append(*p, fmt.Errorf("setting %s: %w", key, err))
	}
}

func (p *problems) require(key string, ok bool, rule string) {
	if !ok {
		p.add(key, errors.New(rule))
	}
}

func (p *problems) positive(key string, duration time.Duration) {
	p.require(key, duration > 0, "must be longer than zero")
}

// uniqueID checks one list item's id against those seen before it.
func (p *problems) uniqueID(key, id string, seen map[string]bool) {
	p.require(key, plainName.MatchString(id), "must be 1 to 64 letters, digits, dots, dashes or underscores")
	p.require(key, !seen[id], strconv.Quote(id)+" is listed twice")
	seen[id] = true
}

// check refuses impossible values, and puts the others into normal form.
func (c *Config) check() error {
	var p problems
	_, port, err := net.SplitHostPort(c.Listen)
	_, portErr := strconv.ParseUint(port, 10, 16)
	p.require("listen", err == nil && portErr == nil, "must be a host and port, such as 127.0.0.1:8402")
	if c.PublicURL != "" {
		_, err := weburl.ParseSite(c.PublicURL)
		p.add("public_url", err)
	}
	p.require("database", c.Database != "" && c.Database != ":memory:", "must name a file")
	p.require("server_name", plainName.MatchString(c.ServerName), "must be 1 to 64 letters, digits, dots, dashes or underscores")
	p.positive("sweep_interval", c.SweepInterval)
	p.positive("owner.session_ttl", c.Owner.SessionTTL)
	p.positive("owner.link_ttl", c.Owner.LinkTTL)

	c.Approval.OnTimeout = strings.ToLower(c.Approval.OnTimeout)
	p.positive("approval.window", c.Approval.Window)
	p.require("approval.on_timeout", c.Approval.OnTimeout == "reject" || c.Approval.OnTimeout == "expire", "must be reject or expire")

	p.require("limits.open_orders", c.Limits.OpenOrders > 0, "must be at least 1")
	p.positive("limits.confirm_window", c.Limits.ConfirmWindow)
	p.require("limits.max_wait", c.Limits.MaxWait > 0 && c.Limits.MaxWait <= time.Minute, "must be longer than zero and at most 60s")

	c.checkClients(&p)
	c.checkPayees(&p)
	c.checkWebhooks(&p)
	c.OAuth.check(&p)
	c.Sandbox.check(&p)
	return errors.Join(p...)
}

func (c *Config) checkClients(p *problems) {
	seen := map[string]bool{}
	for i, client := range c.Clients {
		key := fmt.Sprintf("clients[%d]", i)
		p.uniqueID(key+".id", client.ID, seen)
		p.require(key+".name", client.Name != "", "must be given")
		p.require(key+".redirect_uris", len(client.RedirectURIs) > 0, "must list at least one URI")
		for j, uri := range client.RedirectURIs {
			p.add(fmt.Sprintf("%s.redirect_uris[%d]", key, j), weburl.CheckRedirect(uri))
		}
	}
}

func (c *Config) checkPayees(p *problems) {
	seen := map[string]bool{}
	checkList := func(list string, payees []Payee) {
		for i, payee := range payees {
			key := fmt.Sprintf("%s[%d]", list, i)
			p.uniqueID(key+".id", payee.ID, seen)
			p.require(key+".name", payee.Name != "", "must be given")
		}
	}
	checkList("merchants", c.Merchants)
	checkList("tip_recipients", c.TipRecipients)
}

func (c *Config) checkWebhooks(p *problems) {
	seen := map[string]bool{}
	for i := range c.Webhooks {
		hook, key := &c.Webhooks[i], fmt.Sprintf("webhooks[%d]", i)
		p.require(key+".client_id", hook.ClientID != "" && !seen[hook.ClientID], "must name a client that has no other webhook")
		seen[hook.ClientID] = true
		p.add(key+".url", checkOutboundURL(hook.URL))
		p.add(key+".secret_file", readSecret(&hook.Secret, hook.SecretFile))
		p.require(key+".secret", hook.Secret != "", "must be given, here or in secret_file")
	}
}

func checkOutboundURL(raw string) error {
	u, err := weburl.Parse(raw)
	if err == nil && u.Scheme != "https" && !weburl.IsLocalNetwork(u) {
		return errors.New("must start with https:// unless it is on a local network")
	}
	return err
}

func readSecret(secret *string, path string) error {
	if path == "" {
		return nil
	}
	if *secret != "" {
		return errors.New("must not be set together with the secret itself")
	}
	text, err := os.ReadFile(path)
	*secret = strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	return err
}

func (o *OAuth) check(p *problems) {
	for i, origin := range o.TrustedOrigins {
		if !strings.Contains(origin, "://") {
			origin = "https://" + origin
		}
		key := fmt.Sprintf("oauth.trusted_origins[%d]", i)
		site, err := weburl.ParseSite(origin)
		p.add(key, err)
		p.require(key, err != nil || site.IsHTTPS(), "must start with https://")
		o.TrustedOrigins[i] = site.String()
	}
	p.positive("oauth.code_ttl", o.CodeTTL)
	p.require("oauth.access_token_ttl", o.AccessTokenTTL >= time.Second, "must be at least 1s")
	p.positive("oauth.refresh_token_ttl", o.RefreshTokenTTL)
	p.positive("oauth.personal_token_ttl", o.PersonalTokenTTL)
	p.positive("oauth.registration_ttl", o.RegistrationTTL)
	p.require("oauth.max_unused_registrations", o.MaxUnusedRegistrations > 0, "must be at least 1")
}

func (s *Sandbox) check(p *problems) {
	var err error
	if s.Currency, err = money.ParseCurrency(string(s.Currency)); err != nil {
		p.add("sandbox.currency", err)
		return
	}
	s.Opening, err = money.Parse(s.OpeningBalance, s.Currency)
	p.add("sandbox.opening_balance", err)
}
