// Package store is the SQLite file: one writer that commits in groups, a pool
// of readers, and a notifier that fires after each commit.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // registers the driver
)

const readerCount = 4

// DB is an open database. It is safe for concurrent use.
type DB struct {
	// Now is the clock. Code inside a transaction uses Tx.Now instead.
	Now func() time.Time

	writePool, readPool *sql.DB
	writer              *conn
	readers             chan *conn
	jobs                chan *job
	closing, closed     chan struct{}
	notifier            notifier
}

// Open opens the database at path. A new one runs schema; an older one, the migrations that it lacks.
func Open(path, schema string, now func() time.Time, migrations ...string) (*DB, error) {
	path, err := locate(path)
	if err != nil {
		return nil, err
	}
	db := &DB{
		Now:      now,
		readers:  make(chan *conn, readerCount),
		jobs:     make(chan *job),
		closing:  make(chan struct{}),
		closed:   make(chan struct{}),
		notifier: notifier{watchers: map[string]map[chan struct{}]struct{}{}, stopped: make(chan struct{})},
	}
	if err := db.open(path, schema, migrations); err != nil {
		return nil, errors.Join(explainOpen(path, err), db.closePools())
	}
	go db.writeLoop()
	return db, nil
}

func (db *DB) open(path, schema string, migrations []string) (err error) {
	if err := createPrivate(path); err != nil {
		return err
	}
	// Rarer checkpoints copy a busy page once instead of four times. The size limit shrinks the log again after a long read.
	db.writePool, err = openPool(path, "synchronous(FULL)", "recursive_triggers(1)", "temp_store(MEMORY)", "wal_autocheckpoint(4000)", "journal_size_limit(67108864)")
	if err != nil {
		return err
	}
	if db.readPool, err = openPool(path, "query_only(1)", "temp_store(MEMORY)"); err != nil {
		return err
	}
	db.writer = &conn{pool: db.writePool}
	if err := adopt(db.writer, path, schema, migrations); err != nil {
		return err
	}
	for range readerCount {
		db.readers <- &conn{pool: db.readPool}
	}
	return nil
}

func openPool(path string, pragmas ...string) (*sql.DB, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	dsn := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"),
		RawQuery: url.Values{"_pragma": append([]string{"busy_timeout(5000)"}, pragmas...)}.Encode(),
	}
	return sql.Open("sqlite", dsn.String())
}

// Trace has fn told of each statement that is run from now on. It must come before any other use.
func (db *DB) Trace(fn func(query string)) {
	db.writer.trace = fn
	for range readerCount {
		reader := <-db.readers
		reader.trace = fn
		db.readers <- reader
	}
}

// Read runs fn on one consistent snapshot.
func (db *DB) Read(ctx context.Context, fn func(*Tx) error) (err error) {
	var reader *conn
	select {
	case reader = <-db.readers:
	case <-db.closing:
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { db.readers <- reader }()

	tx := db.newTx(reader)
	if err := tx.Exec("BEGIN"); err != nil {
		return fmt.Errorf("begin a read: %w", err)
	}
	defer reader.rollback()
	return fn(tx)
}

// Get is Read for a function that returns a value.
func Get[T any](ctx context.Context, db *DB, fn func(*Tx) (T, error)) (T, error) {
	return withResult(ctx, db.Read, fn)
}

// Put is Write for a function that returns a value.
func Put[T any](ctx context.Context, db *DB, fn func(*Tx) (T, error)) (T, error) {
	return withResult(ctx, db.Write, fn)
}

func withResult[T any](ctx context.Context, run func(context.Context, func(*Tx) error) error, fn func(*Tx) (T, error)) (T, error) {
	var result, zero T
	err := run(ctx, func(tx *Tx) (err error) {
		result, err = fn(tx)
		return err
	})
	if err != nil {
		return zero, err
	}
	return result, nil
}

// Close finishes the transactions under way and closes the file.
func (db *DB) Close() error {
	close(db.closing)
	<-db.closed
	for range readerCount {
		(<-db.readers).close()
	}
	return db.closePools()
}

func (db *DB) closePools() error {
	var errs []error
	if db.writer != nil {
		db.writer.close()
	}
	// The writer closes last, so that it folds the log back into the file.
	for _, pool := range []*sql.DB{db.readPool, db.writePool} {
		if pool != nil {
			errs = append(errs, pool.Close())
		}
	}
	return errors.Join(errs...)
}
