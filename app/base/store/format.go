package store

import (
	"errors"
	"fmt"
	"strings"
)

const applicationID = 0x50525352 // "PRSR"

// formatAfter numbers formats from 1. Each migration leads to the next.
func formatAfter(migrations []string) int { return 1 + len(migrations) }

// readFormat returns the file's format, or 0 if it is empty. It refuses one that is not ours to read.
func readFormat(tx *Tx, newest int) (int, error) {
	var application, format, tables int
	err := tx.Row(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&application, &format, &tables)
	switch {
	case err != nil:
		return 0, err
	case tables > 0 && application != applicationID:
		return 0, errors.New("it belongs to another program")
	case format > newest:
		return 0, fmt.Errorf("it has format %d and this release reads up to %d; run the newer release that wrote it", format, newest)
	case tables == 0:
		return 0, nil
	}
	return format, nil
}

// adopt gives an empty file the schema, and backs up and migrates an older one. Either is one transaction.
func adopt(writer *conn, path, schema string, migrations []string) error {
	tx, newest := &Tx{conn: writer}, formatAfter(migrations)
	format, err := readFormat(tx, newest)
	if err != nil {
		return err
	}
	script, migrating := schema, format > 0 && format < newest
	if format > 0 {
		script = strings.Join(migrations[format-1:], "\n;")
	}
	if migrating {
		// A copy from an earlier try is replaced: the file may have been used since.
		err = CopyTo(path, fmt.Sprintf("%s.format-%d", path, format), func(string) error { return nil })
		if err != nil {
			return fmt.Errorf("back it up before its upgrade: %w", err)
		}
	}
	// Foreign keys are off so that a migration can rebuild a table. Writing
	// the header every time finds a read-only file now, not at the first payment.
	defer writer.rollback()
	_, err = writer.raw.ExecContext(uninterrupted, fmt.Sprintf(`PRAGMA journal_mode = WAL; PRAGMA foreign_keys = OFF;
		BEGIN IMMEDIATE; PRAGMA application_id = %d; PRAGMA user_version = %d; %s`, applicationID, newest, script))
	if err == nil && migrating {
		err = Faults(tx, orphans)
	}
	if err != nil {
		return err
	}
	_, err = writer.raw.ExecContext(uninterrupted, "COMMIT; PRAGMA foreign_keys = ON")
	return err
}
