package app

import (
	"context"

	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/link"
	"purser/app/core/mandate"
	"purser/app/core/operation"
	"purser/app/core/outbox"
	"purser/app/core/owner"
	"purser/app/core/token"
	"purser/app/flow/travel"
	"purser/app/provider/sandbox/shop"
)

// queues maps each kind of due work to the code that does it.
func (p *parts) queues() []*queue {
	flows := map[operation.Kind]func(context.Context, string) error{
		operation.Payment:          p.transfers.Advance,
		operation.Tip:              p.transfers.Advance,
		operation.BrowserPay:       p.browserPay.Advance,
		operation.WalletSetup:      p.browserPay.AdvanceSetup,
		operation.InstructionSetup: p.instructions.Advance,
		operation.Checkout:         p.checkouts.Advance,
		operation.Refund:           p.refunds.Advance,
	}
	if p.travel != nil {
		flows[operation.TravelOrder] = p.travel.Advance
	}
	queues := []*queue{{name: "links", due: link.Due, run: p.links.Expire}}
	for kind, advance := range flows {
		queues = append(queues, &queue{name: string(kind), run: advance, due: func(tx *store.Tx, limit int) ([]string, error) {
			return operation.Due(tx, kind, limit)
		}})
	}
	for _, recipient := range p.outbox.Names() {
		queues = append(queues, &queue{name: recipient, run: p.outbox.Deliver, due: func(tx *store.Tx, limit int) ([]string, error) {
			return outbox.Due(tx, recipient, limit)
		}})
	}
	return queues
}

// chores delete what has expired or is past its retention. Money records are kept.
func (p *parts) chores() []chore {
	keep := p.settings.Retention
	chores := []chore{
		once(owner.Prune), once(token.Prune), once(p.clients.Prune), once(mandate.ExpireUnused), once(shop.Prune), travel.PruneQuotes,
		func(tx *store.Tx) (int64, error) { return link.Prune(tx, keep.Abandoned) },
		func(tx *store.Tx) (int64, error) { return operation.Prune(tx, keep.Abandoned) },
		func(tx *store.Tx) (int64, error) { return mandate.Prune(tx, keep.Abandoned) },
		once(p.outbox.Prune),
	}
	if keep.Audit > 0 {
		chores = append(chores, func(tx *store.Tx) (int64, error) { return audit.Prune(tx, keep.Audit) })
	}
	return chores
}

// once adapts a chore whose table is small enough to do in one write.
func once(prune func(*store.Tx) error) chore {
	return func(tx *store.Tx) (int64, error) { return 0, prune(tx) }
}
