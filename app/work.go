package app

import (
	"context"

	"purser/app/base/store"
	"purser/app/core/link"
	"purser/app/core/operation"
	"purser/app/core/outbox"
	"purser/app/core/owner"
	"purser/app/core/token"
)

// queues maps each kind of due work to the code that does it.
func (p *parts) queues() []*queue {
	flows := map[operation.Kind]func(context.Context, string) error{
		operation.Payment: p.transfers.Advance,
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

// chores delete what has expired.
func (p *parts) chores() []chore { return []chore{owner.Prune, token.Prune, p.clients.Prune} }
