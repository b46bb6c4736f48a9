package store

import (
	"database/sql"
	"errors"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// ErrNoRows is what Scan returns when a query finds nothing.
var ErrNoRows = sql.ErrNoRows

// Tx is one read or one write job. Times are bound and scanned as Unix
// milliseconds, with NULL for the zero time.
type Tx struct {
	// Now is the clock, read once for the whole transaction.
	Now time.Time

	conn     *conn
	changed  []string
	onCommit []func()
	broken   error
}

func (db *DB) newTx(c *conn) *Tx {
	return &Tx{Now: db.Now().UTC().Truncate(time.Millisecond), conn: c}
}

// Changed wakes whoever watches topic, once the transaction has committed.
func (tx *Tx) Changed(topic string) { tx.changed = append(tx.changed, topic) }

// OnCommit runs fn after the commit, on the writer. It must not block.
func (tx *Tx) OnCommit(fn func()) { tx.onCommit = append(tx.onCommit, fn) }

// Exec runs a statement.
func (tx *Tx) Exec(query string, args ...any) error {
	_, err := tx.Count(query, args...)
	return err
}

// Count runs a statement and returns how many rows it changed.
func (tx *Tx) Count(query string, args ...any) (int64, error) {
	statement, err := tx.prepare(query)
	if err != nil {
		return 0, err
	}
	result, err := statement.ExecContext(uninterrupted, bind(args)...)
	if err != nil {
		return 0, tx.note(err)
	}
	return result.RowsAffected()
}

// Row is one result row.
type Row interface{ Scan(into ...any) error }

type scanFunc func(into ...any) error

func (f scanFunc) Scan(into ...any) error { return f(targets(into)...) }

// Row runs a query for its first row.
func (tx *Tx) Row(query string, args ...any) Row {
	return scanFunc(func(into ...any) error {
		statement, err := tx.prepare(query)
		if err != nil {
			return err
		}
		return tx.note(statement.QueryRowContext(uninterrupted, bind(args)...).Scan(into...))
	})
}

// Each runs a query and visits its rows one at a time, until visit fails.
func Each(tx *Tx, visit func(Row) error, query string, args ...any) error {
	statement, err := tx.prepare(query)
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(uninterrupted, bind(args)...)
	if err != nil {
		return tx.note(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(scanFunc(rows.Scan)); err != nil {
			return err
		}
	}
	return tx.note(rows.Err())
}

// All runs a query and scans each row.
func All[T any](tx *Tx, scan func(Row) (T, error), query string, args ...any) ([]T, error) {
	all := []T{}
	err := Each(tx, func(row Row) error {
		item, err := scan(row)
		all = append(all, item)
		return err
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
}

// Column scans a row of one column.
func Column[T any](row Row) (T, error) {
	var value T
	err := row.Scan(&value)
	return value, err
}

// Missing replaces ErrNoRows with the caller's own word for it.
func Missing(err, instead error) error {
	if errors.Is(err, ErrNoRows) {
		return instead
	}
	return err
}

// IsDuplicate reports whether err is a unique constraint refusing a row.
func IsDuplicate(err error) bool {
	code := sqliteCode(err)
	return code == sqlite3.SQLITE_CONSTRAINT_UNIQUE || code == sqlite3.SQLITE_CONSTRAINT_PRIMARYKEY
}

// IsFull reports whether err comes from a disk that takes no more. A quota shows as a failed write.
func IsFull(err error) bool {
	code := sqliteCode(err)
	return code == sqlite3.SQLITE_FULL || code == sqlite3.SQLITE_IOERR_WRITE || code == sqlite3.SQLITE_IOERR_SHMSIZE
}

func (tx *Tx) prepare(query string) (*sql.Stmt, error) {
	if tx.broken != nil {
		return nil, tx.broken
	}
	statement, err := tx.conn.prepare(query)
	return statement, tx.note(err)
}

// note remembers an error that may have ended the transaction, so that nothing
// more runs in it even if the caller ignores the error.
func (tx *Tx) note(err error) error {
	if code := sqliteCode(err); code != 0 && code&0xff != sqlite3.SQLITE_CONSTRAINT {
		tx.broken = err
	}
	return err
}

func sqliteCode(err error) int {
	if cause, ok := errors.AsType[*sqlite.Error](err); ok {
		return cause.Code()
	}
	return 0
}
