package app

import (
	"context"
	"net/http"

	"purser/app/api/oauth"
	"purser/app/base/config"
	"purser/app/base/guarded"
	"purser/app/base/secret"
	"purser/app/base/store"
	"purser/app/base/weburl"
	"purser/app/core/client"
	"purser/app/core/control"
	"purser/app/core/link"
	"purser/app/core/outbox"
	"purser/app/core/owner"
	"purser/app/core/spend"
	"purser/app/core/token"
	"purser/app/flow/transfer"
)

// parts is every service, built from the settings.
type parts struct {
	Options
	settings config.Config
	site     weburl.Site
	db       *store.DB
	key      secret.Key
	// trusted reaches addresses in the config; guarded, those that outsiders choose.
	trusted, guarded *http.Client

	clients *client.Registry
	tokens  *token.Service
	owners  *owner.Service
	outbox  *outbox.Outbox
	links   *link.Service
	spend   *spend.Service
	control *control.Service

	transfers *transfer.Flow
}

func wire(ctx context.Context, db *store.DB, site weburl.Site, settings config.Config, options Options) (*parts, error) {
	key, err := db.RootKey(ctx)
	if err != nil {
		return nil, err
	}
	p := &parts{
		Options: options, settings: settings, site: site, db: db, key: key,
		trusted: guarded.Bounded(http.DefaultTransport), guarded: guarded.NewClient(options.Guard),
	}
	p.wireIdentity()
	p.wireCore()
	p.wireFlows()
	return p, nil
}

func (p *parts) wireIdentity() {
	o := p.settings.OAuth
	p.clients = &client.Registry{
		DB: p.db, TrustedOrigins: o.TrustedOrigins, Guarded: p.guarded, UnusedTTL: o.RegistrationTTL, MaxUnused: o.MaxUnusedRegistrations,
		Configured: convert(p.settings.Clients, func(c config.Client) client.Client {
			return client.Client{ID: c.ID, Name: c.Name, RedirectURIs: c.RedirectURIs}
		}),
	}
	p.tokens = token.NewService(p.db, p.clients, p.key, p.site.String(), p.site.URL(oauth.ResourcePath), token.Lifetimes{
		Code: o.CodeTTL, Access: o.AccessTokenTTL, Refresh: o.RefreshTokenTTL, RefreshGrace: o.RefreshGrace, Personal: o.PersonalTokenTTL,
	})
	p.owners = owner.NewService(p.db, p.key.Derive("owner"), p.site, p.settings.Owner.SessionTTL)
}

func (p *parts) wireCore() {
	p.outbox = &outbox.Outbox{DB: p.db, HTTP: p.trusted, Log: p.Log, Recipients: map[string]outbox.Recipient{}}
	for _, hook := range p.settings.Webhooks {
		p.outbox.Recipients[outbox.ToClient(hook.ClientID)] = outbox.Webhook{URL: hook.URL, Secret: hook.Secret}
	}
	p.links = &link.Service{DB: p.db, Outbox: p.outbox}
	p.spend = &spend.Service{
		Links: p.links, MaxOpenOrders: p.settings.Limits.OpenOrders,
		ApprovalWindow: p.settings.Approval.Window, RejectOnTimeout: p.settings.Approval.OnTimeout == "reject",
	}
	p.control = &control.Service{
		Clients: p.clients, Tokens: p.tokens, Links: p.links,
		OpeningBalance: p.settings.Sandbox.Opening, InvitationTTL: p.settings.Owner.LinkTTL,
	}
}

func (p *parts) wireFlows() {
	payee := func(c config.Payee) transfer.Payee { return transfer.Payee{ID: c.ID, Name: c.Name} }
	p.transfers = &transfer.Flow{
		DB: p.db, Spend: p.spend, ConfirmWindow: p.settings.Limits.ConfirmWindow,
		Merchants: convert(p.settings.Merchants, payee), TipRecipients: convert(p.settings.TipRecipients, payee),
	}
}

func convert[From, To any](from []From, one func(From) To) []To {
	to := make([]To, len(from))
	for i, item := range from {
		to[i] = one(item)
	}
	return to
}
