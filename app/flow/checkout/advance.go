package checkout

import (
	"context"
	"time"

	"purser/app/base/answer"
	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/operation"
	"purser/app/core/spend"
)

// Advance moves a checkout as far as it can go now.
func (f *Flow) Advance(ctx context.Context, operationID string) error {
	return operation.Run(ctx, f.DB, operationID, f.step)
}

func (f *Flow) step(tx *store.Tx, op *operation.Operation, c *state) (call, error) {
	switch c.Task {
	case sending:
		return f.send(c), nil
	case checking:
		return f.check(c), nil
	case completing:
		return f.askAboutCompletion(op, c), nil
	case following:
		return f.follow(c), nil
	case cancelling:
		return f.cancel(c), nil
	case watching:
		return f.watch(op, c), nil
	}
	if op.Final() {
		op.DueAt = time.Time{}
		return nil, nil
	}
	refusal, err := f.wait(tx, op, c)
	if err == nil && refusal != nil {
		err = f.abandon(tx, op, c, refusal)
	}
	return f.carryOn(tx, op, c, err)
}

// carryOn takes up a task that the last step made due at once.
func (f *Flow) carryOn(tx *store.Tx, op *operation.Operation, c *state, err error) (call, error) {
	if err != nil || c.Task == "" || op.DueAt.IsZero() || op.DueAt.After(tx.Now) {
		return nil, err
	}
	return f.step(tx, op, c)
}

// wait looks at a checkout that waits for the agent or the owner.
func (f *Flow) wait(tx *store.Tx, op *operation.Operation, c *state) (*fault.Error, error) {
	if op.At(operation.RedirectUser) {
		return f.authorize(tx, op, c)
	}
	if op.Overdue(tx.Now) {
		return spend.ErrAbandoned, nil
	}
	op.DueAt = op.Next.ExpiresAt
	if supplied, err := spend.Supplied(tx, op); !supplied {
		return nil, err
	}
	return nil, f.present(tx, op, c)
}

// send creates or updates the session. No money is involved, so giving up needs no review.
func (f *Flow) send(c *state) call {
	return func(ctx context.Context) step {
		var session Session
		var failure error
		if c.Session.ID == "" {
			session, failure = f.Platform.Create(ctx, f.seller(c), c.Key, c.Draft)
		} else {
			session, failure = f.Platform.Update(ctx, f.seller(c), c.Key, c.Session.ID, c.Draft)
		}
		return func(tx *store.Tx, op *operation.Operation, c *state) (call, error) {
			if no, refused := answer.Refused(failure); refused && c.Session.ID != "" && no.Code != string(fault.NotFound) {
				// Only the change was turned down, so the agent can mend it.
				refusal := explain(failure, unpaid)
				f.askForInput(tx, op, c, c.Changed, operation.Message{Code: string(refusal.Code), Text: refusal.Message})
				return nil, nil
			}
			if failure != nil {
				return f.unanswered(tx, op, c, failure)
			}
			c.hear(op, session)
			return f.carryOn(tx, op, c, f.present(tx, op, c))
		}
	}
}

// unanswered handles a no, or silence, while no payment is out.
func (f *Flow) unanswered(tx *store.Tx, op *operation.Operation, c *state, failure error) (call, error) {
	if _, refused := answer.Refused(failure); refused || !f.Spend.AskAgain(tx, op, c.Since) {
		return f.carryOn(tx, op, c, f.abandon(tx, op, c, explain(failure, unpaid)))
	}
	tell(op, operation.Message{Code: "merchant_slow", Text: "The merchant has not answered yet, and the wallet is asking again. Nothing has been charged."})
	return nil, nil
}

// tell changes what a polling agent reads, once, without changing when the checkout is due.
func tell(op *operation.Operation, message operation.Message) {
	if due := op.DueAt; op.Messages[0].Code != message.Code {
		poll(op, message)
		op.DueAt = due
	}
}

// follow reads a checkout that was handed to the owner.
func (f *Flow) follow(c *state) call {
	return func(ctx context.Context) step {
		session, failure := f.Platform.Get(ctx, f.seller(c), c.Session.ID)
		return func(tx *store.Tx, op *operation.Operation, c *state) (call, error) {
			switch {
			case c.Task != following: // it was cancelled meanwhile
			case failure == nil && (session.Status == Completed || session.Status == Canceled):
				return f.concluded(tx, op, c, session)
			case failure == nil && session.Status == ReadyForComplete && session.HandlerID != "" && session.Total.Minor > 0:
				// Ready again is also the merchant's word that it did not use an earlier payment.
				if c.hear(op, session); c.Received {
					return f.reconfirm(tx, op, c, notCharged(tx, op))
				}
				return f.carryOn(tx, op, c, f.present(tx, op, c))
			case op.Overdue(tx.Now):
				c.begin(tx, op, cancelling, "The checkout was not finished in time. Asking the merchant to cancel.")
			default:
				c.followLater(tx, op)
			}
			return f.carryOn(tx, op, c, nil)
		}
	}
}

// cancel tells the merchant. For a checkout that has already failed, that is a courtesy.
func (f *Flow) cancel(c *state) call {
	return func(ctx context.Context) step {
		session, failure := f.Platform.Cancel(ctx, f.seller(c), c.Key, c.Session.ID)
		if failure != nil {
			session, failure = f.Platform.Get(ctx, f.seller(c), c.Session.ID)
		}
		return func(tx *store.Tx, op *operation.Operation, c *state) (call, error) {
			over := failure == nil && (session.Status == Completed || session.Status == Canceled)
			switch {
			case op.Final() && over && session.Status == Completed && c.Received:
				// It turned the payment down, and has placed the order after all.
				return f.concluded(tx, op, c, session)
			case op.Final():
				if c.Task, op.DueAt = "", (time.Time{}); over {
					c.hear(op, session)
				}
				return nil, nil
			case over:
				return f.concluded(tx, op, c, session)
			case c.Received:
				// The merchant still holds the wallet's payment, so this is an unknown completion.
				c.Task = completing
				return nil, f.stillUnknown(tx, op, c)
			}
			c.Task = ""
			op.Fail(fault.New("handoff_unfinished", "The wallet paid nothing, and has stopped following this checkout. Whether the owner finished it at the merchant is not known."))
			return nil, nil
		}
	}
}
