package store_test

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"purser/app/base/store"
)

func TestANewDatabaseIsPrivateAndWhereItsLinkLeads(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	_, source := open(t)
	create := func(path string) error {
		db, err := store.Open(path, schema, time.Now)
		if err != nil {
			return err
		}
		return db.Close()
	}
	restore := func(path string) error {
		_, err := store.Replace(source, path, func(string) error { return nil })
		return err
	}
	for name, fill := range map[string]func(link, target string) error{
		"created through a link":  func(link, _ string) error { return create(link) },
		"restored through a link": func(link, _ string) error { return restore(link) },
		"created in an empty file": func(_, target string) error {
			return cmp.Or(os.WriteFile(target, nil, 0o600), os.Chmod(target, 0o644), create(target))
		},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			link, target := filepath.Join(folder, "link.db"), filepath.Join(folder, "disk", "target.db")
			if err := cmp.Or(os.Mkdir(filepath.Dir(target), 0o700), os.Symlink("disk/target.db", link)); err != nil {
				t.Fatal(err)
			}
			lock, err := store.Lock(link)
			if err := cmp.Or(err, fill(link, target)); err != nil {
				t.Fatal(err)
			}
			defer lock.Close()
			if _, err := store.Lock(link); err == nil {
				t.Error("a second server got the lock")
			}
			if info, err := os.Stat(target); err != nil {
				t.Error(err)
			} else if info.Mode() != 0o600 {
				t.Errorf("the mode is %v", info.Mode())
			}
		})
	}
}

func TestACopyThatWasUpgradedLeavesNothingBesideIt(t *testing.T) {
	_, source := open(t)
	folder := t.TempDir()
	err := store.CopyTo(source, filepath.Join(folder, "copy.db"), func(draft string) error {
		db, err := store.Open(draft, schema, time.Now, `CREATE TABLE more (n)`)
		if err != nil {
			return err
		}
		return db.Close()
	})
	if files, _ := os.ReadDir(folder); err != nil || len(files) != 1 {
		t.Errorf("the folder holds %v: %v", files, err)
	}
}
