// Package sandbox is what the play-money providers share. Each acts as an
// outside party, with its own tables and transactions, so that the flows meet
// real uncertainty.
package sandbox

import (
	"context"
	"time"

	"purser/app/base/money"
	"purser/app/base/store"
)

// World is where sandbox providers live.
type World struct {
	DB *store.DB
	// Latency is how long a call that commits to something takes.
	Latency time.Duration
	// Notify tells the wallet, as a webhook would, that there is news for its Operation.
	Notify func(ctx context.Context, reference string)
}

// Commit runs fn in the provider's own transaction, with half the latency on
// the way there and half on the way back. A caller that gives up cannot know which half it was in.
func (w World) Commit(ctx context.Context, fn func(*store.Tx) error) error {
	if err := w.travel(ctx); err != nil {
		return err
	}
	result := w.Write(ctx, fn)
	if err := w.travel(ctx); err != nil {
		return err
	}
	return result
}

// Write runs fn in the provider's own transaction, at once. Nothing of the wallet's rides along.
func (w World) Write(ctx context.Context, fn func(*store.Tx) error) error {
	return w.DB.Write(store.WithRider(ctx, nil), fn)
}

func (w World) travel(ctx context.Context) error {
	if w.Latency == 0 {
		return ctx.Err()
	}
	select {
	case <-time.After(w.Latency / 2):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Price restates a price in US cents as the same figure in another currency,
// as the opening balance is, so that every wallet can afford the same things.
func Price(cents int64, currency money.Currency) money.Money {
	return money.Currency("USD").Of(cents).Restate(currency)
}
