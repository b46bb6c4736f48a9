package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"purser/app/base/guarded"
	"purser/app/base/money"
	"purser/app/base/store"
	"purser/app/core/operation"
	"purser/app/flow/browserpay"
	"purser/app/flow/checkout"
	"purser/app/flow/refund"
	"purser/app/flow/travel"
	"purser/app/provider/sandbox"
	"purser/app/provider/sandbox/airline"
	"purser/app/provider/sandbox/issuer"
	"purser/app/provider/sandbox/shop"
	"purser/app/provider/stripe"
	"purser/app/provider/ucp"
)

const (
	sandboxAirline     = "sandbox-air"
	ucpProfilePath     = "/ucp/platform.json"
	stripeCheckTimeout = 10 * time.Second
)

// Providers are the outside world, behind the flows' interfaces.
type Providers struct {
	// Supplier and Rail are nil where there is no travel.
	Supplier    travel.Supplier
	Rail        travel.Rail
	Issuer      browserpay.Issuer
	Platform    checkout.Platform
	RefunderFor func(kind operation.Kind, merchant string) refund.Provider
}

func (p *parts) wireProviders(ctx context.Context) error {
	switch key := p.settings.Stripe; {
	case p.Live && !key.Live():
		return errors.New("this database is live, so stripe.secret_key must be a live key; for a sandbox, name another file in the database setting")
	case !p.Live && key.Live():
		return errors.New("stripe.secret_key is a live key, but this database is a sandbox and stays one; to go live, name a new file in the database setting")
	}
	platform := ucp.Config{Trusted: p.trusted, Guarded: p.guarded, Now: p.db.Now, ProfileURL: cmp.Or(p.settings.UCP.ProfileURL, p.site.URL(ucpProfilePath))}
	p.providers.RefunderFor = func(operation.Kind, string) refund.Provider { return nil }
	if !p.Live {
		platform.Tokens = &ucp.Tokens{Key: p.Key.Derive("ucp")}
		platform.Trusted = guarded.Bounded(ucp.InProcess(p.site.String(), p.mux, http.DefaultTransport))
		p.wireSandbox(*platform.Tokens)
	}
	if p.settings.Stripe.SecretKey != "" {
		if err := p.wireStripe(ctx); err != nil {
			return err
		}
	}
	p.providers.Platform = ucp.NewClient(platform)
	if p.Intercept != nil {
		p.Intercept(&p.providers)
	}
	return ctx.Err()
}

// wireStripe has Stripe make the cards. An outage there must not keep owners from their wallets.
func (p *parts) wireStripe(ctx context.Context) error {
	if p.settings.BrowserPay.CredentialTTL > stripe.MaxCardLife {
		return fmt.Errorf("browser_pay.credential_ttl must be at most %gh with a Stripe key", stripe.MaxCardLife.Hours())
	}
	cards := stripe.New(stripe.Config{SecretKey: p.settings.Stripe.SecretKey, BaseURL: p.settings.Stripe.BaseURL, Log: p.Log})
	p.providers.Issuer = cards
	ctx, cancel := context.WithTimeout(ctx, stripeCheckTimeout)
	defer cancel()
	switch err := cards.Check(ctx); {
	case errors.Is(err, stripe.ErrUnreachable):
		p.Log.Warn("no card can be issued until Stripe answers", "error", err)
	case err != nil:
		return fmt.Errorf("stripe.secret_key: %w", err)
	}
	return nil
}

func (p *parts) wireSandbox(tokens ucp.Tokens) {
	world := sandbox.World{DB: p.db, Latency: p.settings.Sandbox.Latency, Notify: p.hearFromProvider}
	carrier, cards := &airline.Airline{World: world}, &issuer.Issuer{World: world, Key: p.Key.Derive("sandbox issuer")}
	p.shop = shop.New(shop.Config{World: world, Site: p.site, Currency: p.settings.Sandbox.Currency, Issuer: cards, Tokens: tokens, Log: p.Log})
	p.providers.Supplier, p.providers.Rail, p.providers.Issuer = carrier, carrier, cards
	p.providers.RefunderFor = func(kind operation.Kind, merchant string) refund.Provider {
		switch {
		case kind == operation.Payment, kind == operation.Tip:
			// A sandbox payee keeps no books, and always agrees.
			return func(ctx context.Context, _ string, _ refund.Purchase, _ money.Money) error {
				return world.Commit(ctx, func(*store.Tx) error { return nil })
			}
		case kind == operation.TravelOrder:
			return func(ctx context.Context, key string, bought refund.Purchase, amount money.Money) error {
				return p.providers.Rail.Refund(ctx, key, bought.PaymentID, amount)
			}
		case kind == operation.Checkout && merchant == checkout.SandboxShop:
			return func(ctx context.Context, key string, bought refund.Purchase, amount money.Money) error {
				return p.shop.Refund(ctx, key, bought.UCPOrderID, amount)
			}
		}
		return nil
	}
}

// hearFromProvider only makes an Operation due. If that is lost, polling finds the news later.
func (p *parts) hearFromProvider(ctx context.Context, operationID string) {
	_ = p.db.Write(store.WithRider(ctx, nil), func(tx *store.Tx) error { return operation.Wake(tx, operationID) })
}
