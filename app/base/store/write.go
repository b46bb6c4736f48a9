package store

import (
	"context"
	"errors"
	"fmt"

	"purser/app/base/fault"
)

// maxBatch bounds how long the first job of a batch waits for its commit.
const maxBatch = 256

// PruneBatch is how many rows one write should delete, so that payments never wait long behind it.
const PruneBatch = 500

// ErrClosed is returned for work that arrives after Close.
var ErrClosed = errors.New("the database is closed")

type job struct {
	run   func(*Tx) error
	rider func(*Tx) error
	tx    *Tx
	err   error
	done  chan struct{}
}

type riderKey struct{}

// WithRider returns a context whose successful writes each end by running
// rider, in the same transaction.
func WithRider(ctx context.Context, rider func(*Tx) error) context.Context {
	return context.WithValue(ctx, riderKey{}, rider)
}

// Write runs fn atomically and returns once its effects are on disk. If fn
// returns an error, nothing that it did is kept. fn must not call Write or the
// network: every other writer waits for it.
func (db *DB) Write(ctx context.Context, fn func(*Tx) error) error {
	rider, _ := ctx.Value(riderKey{}).(func(*Tx) error)
	j := &job{run: fn, rider: rider, done: make(chan struct{})}
	select {
	case db.jobs <- j:
	case <-db.closing:
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
	// Giving up now could hide a commit, so the context no longer counts.
	<-j.done
	return j.err
}

func (db *DB) writeLoop() {
	defer close(db.closed)
	for {
		select {
		case first := <-db.jobs:
			batch := db.gather(first)
			db.answer(batch, db.commit(batch))
		case <-db.closing:
			return
		}
	}
}

// gather takes only the jobs that are waiting now. If it took those that arrive
// while it runs, every caller would join one batch, and all would idle through its fsync.
func (db *DB) gather(first *job) []*job {
	batch := []*job{first}
	for len(batch) < maxBatch {
		select {
		case next := <-db.jobs:
			batch = append(batch, next)
		default:
			return batch
		}
	}
	return batch
}

// commit runs a batch as one transaction.
func (db *DB) commit(batch []*job) error {
	control := &Tx{conn: db.writer}
	err := control.Exec("BEGIN IMMEDIATE")
	for i := 0; err == nil && i < len(batch); i++ {
		err = db.runJob(control, batch[i])
	}
	if err == nil {
		err = control.Exec("COMMIT")
	}
	if err != nil {
		db.writer.rollback()
		return fmt.Errorf("write to the database: %w", err)
	}
	return nil
}

// runJob runs j under its own savepoint. It returns only errors that doom the batch.
func (db *DB) runJob(control *Tx, j *job) error {
	if err := control.Exec("SAVEPOINT job"); err != nil {
		return err
	}
	j.tx = db.newTx(db.writer)
	j.err = fault.Recovered(j.call)
	if j.tx.broken != nil {
		return j.tx.broken
	}
	if j.err != nil {
		if err := control.Exec("ROLLBACK TO job"); err != nil {
			return err
		}
	}
	return control.Exec("RELEASE job")
}

func (j *job) call() error {
	if err := j.run(j.tx); err != nil || j.rider == nil {
		return err
	}
	return j.rider(j.tx)
}

func (db *DB) answer(batch []*job, batchErr error) {
	for _, j := range batch {
		if batchErr != nil {
			j.err = batchErr
		}
		if j.err == nil {
			for _, fn := range j.tx.onCommit {
				fn()
			}
			db.notifier.fire(j.tx.changed)
		}
		close(j.done)
	}
}
