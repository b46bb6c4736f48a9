package config

import (
	"crypto/rsa"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"purser/app/base/money"
	"purser/app/base/seal"
	"purser/app/base/weburl"
)

var (
	plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	stripeKey = regexp.MustCompile(`^[sr]k_(live|test)_\w+$`)
	ntfyTopic = regexp.MustCompile(`^[\w-]{1,64}$`)
)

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

func (p *problems) address(key, address string) {
	_, port, err := net.SplitHostPort(address)
	_, portErr := strconv.ParseUint(port, 10, 16)
	p.require(key, err == nil && portErr == nil, "must be a host and port, such as 127.0.0.1:8402")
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
	p.address("listen", c.Listen)
	if c.Metrics.Listen != "" {
		p.address("metrics.listen", c.Metrics.Listen)
	}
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
	p.positive("limits.review_after", c.Limits.ReviewAfter)
	p.require("limits.watch_for", c.Limits.WatchFor > c.Limits.ReviewAfter, "must be longer than limits.review_after")
	p.require("limits.open_operations", c.Limits.OpenOperations >= c.Limits.OpenOrders, "must be at least limits.open_orders")
	p.require("limits.waiters", c.Limits.Waiters > 0, "must be at least 1")
	p.positive("retention.abandoned", c.Retention.Abandoned)
	if c.UCP.ProfileURL != "" {
		p.add("ucp.profile_url", checkOutboundURL(c.UCP.ProfileURL))
	}

	c.BrowserPay.check(&p)
	c.Stripe.check(&p)
	c.Ntfy.check(&p)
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
			if payee.URL != "" {
				p.require(key+".url", list == "merchants" && payee.ID != "sandbox-shop", "is only for an outside merchant")
				p.add(key+".url", checkOutboundURL(payee.URL))
			}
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

func (b *BrowserPay) check(p *problems) {
	p.positive("browser_pay.credential_ttl", b.CredentialTTL)
	p.positive("browser_pay.report_window", b.ReportWindow)
	b.Keys = map[string]*rsa.PublicKey{}
	for i, public := range b.PublicKeys {
		key := fmt.Sprintf("browser_pay.public_keys[%d]", i)
		p.require(key+".client_id", public.ClientID != "" && b.Keys[public.ClientID] == nil, "must name a client that has no other key")
		var err error
		b.Keys[public.ClientID], err = seal.ReadPublicKey(public.File)
		p.add(key+".file", err)
	}
}

func (s *Stripe) check(p *problems) {
	p.add("stripe.secret_key_file", readSecret(&s.SecretKey, s.SecretKeyFile))
	p.require("stripe.secret_key", s.SecretKey == "" || stripeKey.MatchString(s.SecretKey), "must be a secret or restricted key, which starts with sk_ or rk_ and then live_ or test_")
	p.add("stripe.base_url", checkOutboundURL(s.BaseURL))
}

func (n *Ntfy) check(p *problems) {
	if n.Server != "" || len(n.Topics) > 0 {
		p.add("ntfy.server", checkOutboundURL(n.Server))
	}
	p.add("ntfy.token_file", readSecret(&n.Token, n.TokenFile))
	owners, topics := map[string]bool{}, map[string]bool{}
	for i, t := range n.Topics {
		key := fmt.Sprintf("ntfy.topics[%d]", i)
		p.require(key+".owner", t.Owner != "" && !owners[strings.ToLower(t.Owner)], "must name an owner who has no other topic")
		p.require(key+".topic", ntfyTopic.MatchString(t.Topic) && !topics[t.Topic], "must be 1 to 64 letters, digits, dashes or underscores, and no other owner's")
		owners[strings.ToLower(t.Owner)], topics[t.Topic] = true, true
	}
}

func (s *Sandbox) check(p *problems) {
	p.require("sandbox.latency", s.Latency <= 20*time.Second, "must be at most 20s")
	var err error
	if s.Currency, err = money.ParseCurrency(string(s.Currency)); err != nil {
		p.add("sandbox.currency", err)
		return
	}
	s.Opening, err = money.Parse(s.OpeningBalance, s.Currency)
	p.add("sandbox.opening_balance", err)
}
