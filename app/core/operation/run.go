package operation

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"purser/app/base/store"
)

// callTimeout bounds the wait for a provider. Past it the answer is unknown, not no.
const callTimeout = 30 * time.Second

// Step decides what happens next to an Operation and its flow's state, inside a
// transaction. It returns a call to make, or nil once it has set when the
// Operation is next due.
type Step[State any] func(tx *store.Tx, op *Operation, state *State) (Call[State], error)

// Call asks a provider, and returns the step that records the answer. It runs
// outside any transaction, and only once the step before it is on disk.
type Call[State any] func(ctx context.Context) Step[State]

// Run advances an Operation from step until no call is left to make. While a
// call is out the Operation stays due, so a restart takes it up again.
func Run[State any](ctx context.Context, db *store.DB, operationID string, step Step[State]) error {
	for {
		call, err := store.Put(ctx, db, func(tx *store.Tx) (Call[State], error) {
			op, err := loadDue(tx, operationID)
			if errors.Is(err, ErrNotFound) { // it ended and was pruned since it was found due
				return nil, nil
			}
			if err != nil {
				return nil, err
			}
			state, err := StateOf[State](op)
			if err != nil {
				return nil, err
			}
			call, err := step(tx, op, state)
			if err != nil {
				return nil, err
			}
			if call != nil {
				op.DueAt = tx.Now
			}
			return call, op.SaveWith(tx, state)
		})
		if err != nil || call == nil {
			return err
		}
		bounded, cancel := context.WithTimeout(ctx, callTimeout)
		step = call(bounded)
		cancel()
		if ctx.Err() != nil {
			return ctx.Err() // stopping is no silence of the provider's
		}
	}
}

// StateOf decodes the flow's state from op.
func StateOf[State any](op *Operation) (*State, error) {
	state := new(State)
	if op.State == nil {
		return state, nil
	}
	return state, json.Unmarshal(op.State, state)
}

// SaveWith is Save, with the flow's state.
func (o *Operation) SaveWith(tx *store.Tx, state any) (err error) {
	if o.State, err = json.Marshal(state); err != nil {
		return err
	}
	return o.Save(tx)
}

// Stateless adapts the step of a flow that has no state and no provider.
func Stateless(step func(*store.Tx, *Operation) error) Step[struct{}] {
	return func(tx *store.Tx, op *Operation, _ *struct{}) (Call[struct{}], error) {
		if op.Final() {
			op.DueAt = time.Time{}
			return nil, nil
		}
		return nil, step(tx, op)
	}
}
