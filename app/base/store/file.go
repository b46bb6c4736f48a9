package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	applicationID = 0x50525352 // "PRSR"
	formatVersion = 1
)

// Lock claims the database for one server. Commands that only visit, beside a
// running server, do not take it. The system lifts it when the process ends.
func Lock(path string) (io.Closer, error) {
	// Two names for one file must meet at one lock.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	lock := flock.New(path+".lock", flock.SetPermissions(0o600))
	held, err := lock.TryLock()
	if err != nil {
		return nil, explainOpen(path, err)
	}
	if !held {
		return nil, fmt.Errorf("another server is already using the database %s: stop it, or give this one its own file with the database setting", path)
	}
	return lock, nil
}

// createPrivate makes the file with mode 0600, which SQLite copies to its log.
// It never opens an existing file: closing one drops SQLite's locks on it.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// adopt checks that the file is ours before anything is written to it, and
// gives an empty one its schema.
func adopt(writer *conn, schema string) error {
	tx := &Tx{conn: writer}
	var application, version, tables int
	err := tx.Row(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&application, &version, &tables)
	switch {
	case err != nil:
		return err
	case tables > 0 && application != applicationID:
		return errors.New("it belongs to another program; name a new file in the database setting")
	case version > formatVersion:
		return fmt.Errorf("it has format %d and this release reads up to %d; run the newer release that wrote it", version, formatVersion)
	}
	if err := tx.Exec("PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	// Writing the header every time finds a read-only file now, not at the first payment.
	script := fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d;", applicationID, formatVersion)
	if tables == 0 {
		script += schema
	}
	_, err = writer.raw.ExecContext(uninterrupted, "BEGIN IMMEDIATE;"+script+"\n;COMMIT")
	return err
}

// explainOpen adds the path, the user and the likely fix to an error from opening.
func explainOpen(path string, err error) error {
	path, _ = filepath.Abs(path)
	folder, user := filepath.Dir(path), os.Getuid()
	var fix string
	switch code := sqliteCode(err) & 0xff; {
	case errors.Is(err, fs.ErrNotExist):
		fix = fmt.Sprintf("; create the folder %s, or name another file in the database setting", folder)
	case code == sqlite3.SQLITE_NOTADB, code == sqlite3.SQLITE_CORRUPT:
		fix = "; restore a backup, or name a new file in the database setting"
	case code != 0, errors.As(err, new(*fs.PathError)):
		fix = fmt.Sprintf("; it must be a file that this user can write, in a folder that this user can write (chown -R %d %s), or name another file in the database setting", user, folder)
	}
	return fmt.Errorf("cannot open the database %s as user id %d: %w%s", path, user, err, fix)
}
