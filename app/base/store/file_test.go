package store_test

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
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
			noNews := func(news string) { t.Error(news) }
			lock, err := store.Lock(link, noNews)
			if err := cmp.Or(err, fill(link, target)); err != nil {
				t.Fatal(err)
			}
			defer lock.Close()
			if _, err := store.Lock(link, noNews); err == nil {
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

var replacedAt = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)

func TestLockFinishesAReplaceFromWhereverItWasKilled(t *testing.T) {
	suffixes := []string{"", "-wal", "-shm"}
	for moved := range len(suffixes) + 1 {
		folder := t.TempDir()
		path := filepath.Join(folder, "a.db")
		err := cmp.Or(os.WriteFile(path+".restoring", []byte("new"), 0o600), os.Chtimes(path+".restoring", replacedAt, replacedAt))
		want := map[string]string{"a.db": "new", "a.db.lock": ""}
		for i, suffix := range suffixes {
			name, aside := "a.db"+suffix, "a.db.replaced-20300102T030405.000"+suffix
			if want[aside] = "old" + suffix; i < moved {
				name = aside
			}
			err = cmp.Or(err, os.WriteFile(filepath.Join(folder, name), []byte(want[aside]), 0o600))
		}
		var told string
		lock, lockErr := store.Lock(path, func(news string) { told = news })
		if err := cmp.Or(err, lockErr); err != nil {
			t.Fatal(err)
		}
		_ = lock.Close()
		if !strings.Contains(told, "a.db.replaced-20300102T030405.000") {
			t.Errorf("killed after %d renames, it told %q", moved, told)
		}
		if got := contents(t, folder); !maps.Equal(got, want) {
			t.Errorf("killed after %d renames, the folder holds %q", moved, got)
		}
	}
}

func TestAReplaceThatCannotBeginLeavesNothingToFinish(t *testing.T) {
	_, source := open(t)
	folder := t.TempDir()
	name := "a.db"
	if err := os.WriteFile(filepath.Join(folder, name), []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	inTheWay := filepath.Join(folder, "a.db.replaced-20300102T030405.000")
	_, err := store.Replace(source, filepath.Join(folder, name), func(draft string) error {
		return cmp.Or(os.Chtimes(draft, replacedAt, replacedAt), os.Mkdir(inTheWay, 0o700))
	})
	if err == nil || os.Remove(inTheWay) != nil {
		t.Fatalf("got %v, want a failure to move the database aside", err)
	}
	if got := contents(t, folder); !maps.Equal(got, map[string]string{name: "old"}) {
		t.Errorf("the folder holds %q", slices.Collect(maps.Keys(got)))
	}
}

func contents(t *testing.T, folder string) map[string]string {
	t.Helper()
	files, err := os.ReadDir(folder)
	found := map[string]string{}
	for _, file := range files {
		content, readErr := os.ReadFile(filepath.Join(folder, file.Name()))
		found[file.Name()], err = string(content), cmp.Or(err, readErr)
	}
	if err != nil {
		t.Fatal(err)
	}
	return found
}
