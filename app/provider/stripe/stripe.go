// Package stripe issues real single-use cards through Stripe Issuing. It learns
// what happened to them by polling, so Purser needs no public address.
package stripe

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"purser/app/flow/browserpay"
)

const (
	holdersPath        = "/v1/issuing/cardholders"
	cardsPath          = "/v1/issuing/cards"
	authorizationsPath = "/v1/issuing/authorizations"
	transactionsPath   = "/v1/issuing/transactions"
)

const (
	requestTimeout = 30 * time.Second
	// A rate-limited request waits up to firstBackoff, then twice as long each time: 13 s at most in all.
	firstBackoff = 100 * time.Millisecond
	maxBackoffs  = 7
)

// Config says how to reach Stripe.
type Config struct {
	SecretKey string
	// BaseURL is an origin with no path. Empty means Stripe's own.
	BaseURL string
	// HTTP and Log may be nil.
	HTTP *http.Client
	Log  *slog.Logger
}

// Issuer implements browserpay.Issuer.
//
// It calls stripe-go's backend and not its Client, which would link every
// service that Stripe has into the binary.
type Issuer struct {
	backend sdk.Backend
	key     string
	log     *slog.Logger
}

var _ browserpay.Issuer = (*Issuer)(nil)

// New sends nothing. Check tells whether the key works.
func New(config Config) *Issuer {
	client := *cmp.Or(config.HTTP, &http.Client{Timeout: requestTimeout})
	client.Transport = transport{next: cmp.Or(client.Transport, http.DefaultTransport), key: config.SecretKey}
	return &Issuer{key: config.SecretKey, log: cmp.Or(config.Log, slog.New(slog.DiscardHandler)), backend: sdk.GetBackendWithConfig(sdk.APIBackend, &sdk.BackendConfig{
		URL:             new(cmp.Or(config.BaseURL, sdk.APIURL)),
		HTTPClient:      &client,
		EnableTelemetry: new(false),
		// Its log quotes response bodies, and so card numbers.
		LeveledLogger: &sdk.LeveledLogger{Level: sdk.LevelNull},
		// Its retries sleep through a deadline, and leave out plain rate limits.
		MaxNetworkRetries: new(int64(0)),
	})}
}

// call sends a request about one object.
func (i *Issuer) call(ctx context.Context, method, path string, params sdk.ParamsContainer, into sdk.LastResponseSetter) error {
	params.GetParams().Context = ctx
	return i.send(ctx, func() error { return i.backend.Call(method, path, i.key, params, into) })
}

// send makes a request, and makes it again while Stripe is rate-limiting and ctx has time.
func (i *Issuer) send(ctx context.Context, request func() error) error {
	for backoffs := 0; ; backoffs++ {
		err := explain(ctx, request())
		if f, ok := errors.AsType[*failure](err); !ok || !f.rateLimited() || backoffs == maxBackoffs {
			// A refusal reaches whoever asked. Of anything else, they learn only that the result is unknown.
			if err != nil && (!ok || !f.definite()) && !errors.Is(err, context.Canceled) {
				i.log.Warn("a request to Stripe failed", "error", err)
			}
			return err
		}
		half := firstBackoff << backoffs / 2
		select {
		case <-time.After(half + rand.N(half)):
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		}
	}
}
