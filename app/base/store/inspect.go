package store

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

// maxFaults bounds what one check reports.
const maxFaults = 20

const orphans = `SELECT format('a row of %s points to a missing row of %s', "table", parent) FROM pragma_foreign_key_check`

// Inspect runs fn on one snapshot of a database in the newest format, beside
// any server that is using it. It changes nothing.
func Inspect(path string, migrations []string, fn func(*Tx) error) error {
	// Checking a large file's indexes reads back and forth, which the usual 2 MB cache makes slow.
	return visit(path, []string{"query_only(1)", "cache_size(-32000)"}, func(tx *Tx) error {
		if err := tx.Exec("BEGIN"); err != nil {
			return err
		}
		defer tx.conn.rollback()
		switch format, err := readFormat(tx, formatAfter(migrations)); {
		case err != nil:
			return fmt.Errorf("cannot read %s: %w", path, err)
		case format == 0:
			return fmt.Errorf("%s is empty", path)
		case format < formatAfter(migrations):
			return fmt.Errorf("%s has the older format %d; use the release that wrote it, or serve it once with this one, which upgrades it", path, format)
		}
		return fn(tx)
	})
}

// visit gives fn a connection of its own to an existing file.
func visit(path string, pragmas []string, fn func(*Tx) error) error {
	path, err := locate(path)
	if err != nil {
		return err
	}
	if _, err := os.Stat(path); err != nil {
		return err
	}
	pool, err := openPool(path, pragmas...)
	if err != nil {
		return err
	}
	c := &conn{pool: pool}
	err = fn(&Tx{Now: time.Now(), conn: c})
	c.close()
	return errors.Join(err, pool.Close())
}

// VerifyFile checks the file's pages, indexes and constraints.
func VerifyFile(tx *Tx) error {
	return errors.Join(Faults(tx, `SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check <> 'ok'`), Faults(tx, orphans))
}

// Faults runs a query whose every row describes a fault, and returns the first few as an error.
func Faults(tx *Tx, query string) error {
	found, err := All(tx, Column[string], query+` LIMIT ?`, maxFaults)
	if err != nil || len(found) == 0 {
		return err
	}
	return errors.New(strings.Join(found, "\n"))
}
