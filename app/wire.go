package app

import (
	"context"
	"net/http"
	"slices"
	"time"

	"purser/app/api/oauth"
	"purser/app/base/config"
	"purser/app/base/guarded"
	"purser/app/base/store"
	"purser/app/base/weburl"
	"purser/app/core/client"
	"purser/app/core/control"
	"purser/app/core/link"
	"purser/app/core/merchant"
	"purser/app/core/outbox"
	"purser/app/core/owner"
	"purser/app/core/spend"
	"purser/app/core/token"
	"purser/app/flow/browserpay"
	"purser/app/flow/checkout"
	"purser/app/flow/instruction"
	"purser/app/flow/refund"
	"purser/app/flow/transfer"
	"purser/app/flow/travel"
	"purser/app/provider/sandbox/shop"
)

// providerWait is how long a tool call waits for a provider before it says so. Clients hang up at 60 s.
const providerWait = 25 * time.Second

// parts is every service, built from the settings.
type parts struct {
	Options
	store.Installation
	settings config.Config
	site     weburl.Site
	db       *store.DB
	// mux is filled in last. The wallet's own requests to its shop go straight to it.
	mux *http.ServeMux
	// trusted reaches addresses in the config; guarded, those that outsiders choose.
	trusted, guarded *http.Client
	metrics          *metrics

	clients *client.Registry
	tokens  *token.Service
	owners  *owner.Service
	outbox  *outbox.Outbox
	links   *link.Service
	spend   *spend.Service
	control *control.Service

	providers Providers
	// shop is nil on a live database.
	shop      *shop.Shop
	directory merchant.Directory

	transfers    *transfer.Flow
	travel       *travel.Flow
	browserPay   *browserpay.Flow
	instructions *instruction.Flow
	checkouts    *checkout.Flow
	refunds      *refund.Flow
}

func wire(ctx context.Context, db *store.DB, site weburl.Site, settings config.Config, options Options) (*parts, error) {
	installation, err := db.Install(ctx, settings.Stripe.Live())
	if err != nil {
		return nil, err
	}
	p := &parts{
		Options: options, Installation: installation, settings: settings, site: site, db: db, mux: http.NewServeMux(),
		trusted: guarded.Bounded(http.DefaultTransport), guarded: guarded.NewClient(options.Guard), metrics: newMetrics(settings.Metrics.Listen != ""),
	}
	if err := p.wireProviders(ctx); err != nil {
		return nil, err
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
	p.tokens = token.NewService(p.db, p.clients, p.Key, p.site.String(), p.site.URL(oauth.ResourcePath), token.Lifetimes{
		Code: o.CodeTTL, Access: o.AccessTokenTTL, Refresh: o.RefreshTokenTTL, RefreshGrace: o.RefreshGrace, Personal: o.PersonalTokenTTL,
	})
	p.owners = owner.NewService(p.db, p.Key.Derive("owner"), p.site, p.settings.Owner.SessionTTL)
}

func (p *parts) wireCore() {
	p.outbox = &outbox.Outbox{DB: p.db, HTTP: p.trusted, Log: p.Log, Recipients: map[string]outbox.Recipient{}}
	for _, hook := range p.settings.Webhooks {
		p.outbox.Recipients[outbox.ToClient(hook.ClientID)] = outbox.Webhook{URL: hook.URL, Secret: hook.Secret}
	}
	ntfy := p.settings.Ntfy
	for _, topic := range ntfy.Topics {
		p.outbox.Recipients[outbox.ToOwner(owner.NameKey(topic.Owner))] = outbox.Ntfy{Server: ntfy.Server, Topic: topic.Topic, Token: ntfy.Token, Site: p.site}
	}
	limits := p.settings.Limits
	p.links = &link.Service{DB: p.db, Outbox: p.outbox}
	p.spend = &spend.Service{
		Links: p.links, Outbox: p.outbox, MaxOpenOrders: limits.OpenOrders, MaxOpenOperations: limits.OpenOperations,
		ReviewAfter: limits.ReviewAfter, WatchFor: limits.WatchFor,
		ApprovalWindow: p.settings.Approval.Window, RejectOnTimeout: p.settings.Approval.OnTimeout == "reject",
	}
	p.control = &control.Service{
		Clients: p.clients, Tokens: p.tokens, Links: p.links, Live: p.Live, TestCards: p.settings.Stripe.SecretKey == "",
		OpeningBalance: p.settings.Sandbox.Opening, InvitationTTL: p.settings.Owner.LinkTTL,
	}
}

func (p *parts) wireFlows() {
	limits, cards, currency := p.settings.Limits, p.settings.BrowserPay, p.settings.Sandbox.Currency
	merchants, tipped := p.settings.Merchants, p.settings.TipRecipients
	if p.Live {
		merchants, tipped = slices.DeleteFunc(slices.Clone(merchants), func(m config.Payee) bool { return m.URL == "" }), nil
	}
	p.directory = merchant.Directory{Site: p.site, HasShop: !p.Live, IDs: convert(slices.Concat(merchants, tipped), func(m config.Payee) string { return m.ID })}
	if p.providers.Supplier != nil {
		p.directory.IDs = append(p.directory.IDs, sandboxAirline)
		p.travel = &travel.Flow{DB: p.db, Spend: p.spend, Supplier: p.providers.Supplier, Rail: p.providers.Rail, Merchant: sandboxAirline, Currency: currency}
	}
	payee := func(c config.Payee) transfer.Payee { return transfer.Payee{ID: c.ID, Name: c.Name} }
	p.transfers = &transfer.Flow{
		DB: p.db, Spend: p.spend, ConfirmWindow: limits.ConfirmWindow, Merchants: convert(merchants, payee), TipRecipients: convert(tipped, payee),
	}
	p.browserPay = &browserpay.Flow{
		DB: p.db, Spend: p.spend, Issuer: p.providers.Issuer, Merchants: p.directory, Enabled: cards.Enabled, TestCards: p.control.TestCards,
		PublicKeys: cards.Keys, RequireEncryption: cards.RequireEncryption, CredentialTTL: cards.CredentialTTL, ReportWindow: cards.ReportWindow, MaxWait: providerWait,
	}
	p.instructions = &instruction.Flow{DB: p.db, Spend: p.spend, Merchants: p.directory}
	p.checkouts = &checkout.Flow{
		DB: p.db, Spend: p.spend, Platform: p.providers.Platform, Configured: p.ucpMerchants(merchants), Directory: p.directory,
		Currency: currency, ConfirmWindow: limits.ConfirmWindow, MaxWait: providerWait,
	}
	p.refunds = &refund.Flow{DB: p.db, Spend: p.spend, ProviderFor: p.providers.RefunderFor, ConfirmWindow: limits.ConfirmWindow}
}

func (p *parts) ucpMerchants(payees []config.Payee) []checkout.Merchant {
	var merchants []checkout.Merchant
	for _, payee := range payees {
		if payee.ID == checkout.SandboxShop {
			payee.URL = p.site.String()
		}
		if u, err := weburl.Parse(payee.URL); err == nil {
			merchants = append(merchants, checkout.Merchant{ID: payee.ID, Name: payee.Name, URL: weburl.Origin(u), Configured: true})
		}
	}
	return merchants
}

func convert[From, To any](from []From, one func(From) To) []To {
	to := make([]To, len(from))
	for i, item := range from {
		to[i] = one(item)
	}
	return to
}
