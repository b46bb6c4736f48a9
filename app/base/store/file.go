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

// Lock claims the database for one server. Commands that only visit, beside a
// running server, do not take it. The system lifts it when the process ends.
// Lock also finishes a Replace that was killed, or a server would start on an empty file, and tells of that.
func Lock(path string, tell func(news string)) (io.Closer, error) {
	// Two names for one file must meet at one lock.
	target, err := locate(path)
	if err != nil {
		return nil, err
	}
	lock := flock.New(target+".lock", flock.SetPermissions(0o600))
	held, err := lock.TryLock()
	if err != nil {
		return nil, explainOpen(path, err)
	}
	if !held {
		return nil, fmt.Errorf("another server is already using the database %s: stop it, or give this one its own file with the database setting", path)
	}
	if aside, err := asideName(target); !errors.Is(err, fs.ErrNotExist) {
		if _, err := finishReplace(target); err != nil {
			return nil, errors.Join(fmt.Errorf("finish the interrupted restore of %s: %w", path, err), lock.Close())
		}
		tell(fmt.Sprintf("An earlier restore was interrupted, and has now been finished. Any database that it replaced is %s.", aside))
	}
	return lock, nil
}

// maxLinks ends a loop of symbolic links.
const maxLinks = 40

// locate follows symbolic links to the file that path names, which need not exist yet.
func locate(path string) (string, error) {
	for range maxLinks {
		// A link's ".." starts from where its folder really is.
		folder, name := filepath.Split(path)
		if folder, err := filepath.EvalSymlinks(folder); err == nil {
			path = filepath.Join(folder, name)
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Dir(path) + string(filepath.Separator) + target
		}
		path = target
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is a folder, or something else that is not a file; name the database file itself", path)
	}
	return path, nil
}

// createPrivate makes the file with mode 0600, which SQLite copies to its log.
// It never opens an existing file: closing one drops SQLite's locks on it.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		return file.Close()
	}
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	// An empty one was made beforehand, perhaps for a container to mount.
	info, err := os.Stat(path)
	if err != nil || info.Size() > 0 || info.Mode().Perm() == 0o600 {
		return err
	}
	return os.Chmod(path, 0o600)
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
