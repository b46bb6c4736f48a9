package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// CopyTo writes one snapshot of the database at from, which may be in use, to
// a private file. The copy gets the name to only once accept has passed it.
func CopyTo(from, to string, accept func(draft string) error) error {
	// A folder also takes whatever is written beside the draft, such as its log.
	folder, err := os.MkdirTemp(filepath.Dir(to), filepath.Base(to)+".*.partial")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	draft := filepath.Join(folder, filepath.Base(to))
	// SQLite keeps the mode of an empty file, and would give a new one 0644.
	if err := createPrivate(draft); err != nil {
		return err
	}
	err = visit(from, []string{"synchronous(FULL)"}, func(tx *Tx) error { return tx.Exec(`VACUUM INTO ?`, draft) })
	if err != nil {
		return fmt.Errorf("copy %s: %w", from, err)
	}
	if err := accept(draft); err != nil {
		return err
	}
	return rename(draft, to)
}

// restoring marks a copy that was accepted, and is about to take the database's place.
const restoring = ".restoring"

// Replace is CopyTo for a database that may exist, and whose Lock the caller holds.
// The earlier one is kept under the name that Replace returns.
func Replace(from, path string, accept func(draft string) error) (earlier string, err error) {
	if path, err = locate(path); err != nil {
		return "", err
	}
	if err = CopyTo(from, path+restoring, accept); err == nil {
		earlier, err = finishReplace(path)
	}
	if err != nil && earlier == "" {
		// Nothing has moved, so the next Lock must find nothing to finish.
		if left := os.Remove(path + restoring); !errors.Is(left, fs.ErrNotExist) {
			err = errors.Join(err, left)
		}
	}
	return earlier, err
}

// finishReplace moves the database aside for the copy that waits to replace it.
// It takes several renames, so it can be run again from wherever a kill stopped it.
func finishReplace(path string) (earlier string, err error) {
	aside, err := asideName(path)
	if err != nil {
		return "", err
	}
	// A log that stayed behind would be applied to the copy.
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if err := os.Rename(path+suffix, aside+suffix); err == nil {
			earlier = aside
		} else if !errors.Is(err, fs.ErrNotExist) {
			return earlier, err
		}
	}
	return earlier, rename(path+restoring, path)
}

// asideName is where the waiting copy puts the database. It fails if no copy waits.
func asideName(path string) (string, error) {
	waiting, err := os.Stat(path + restoring)
	if err != nil {
		return "", err
	}
	return path + ".replaced-" + waiting.ModTime().UTC().Format("20060102T150405.000"), nil
}

// rename also puts the new name on disk.
func rename(from, to string) error {
	if err := os.Rename(from, to); err != nil || runtime.GOOS == "windows" { // Windows cannot sync a folder
		return err
	}
	folder, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
