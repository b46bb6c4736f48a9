package store_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"purser/app/base/store"
)

const schema = `CREATE TABLE numbers (n INTEGER PRIMARY KEY) STRICT;`

func open(t *testing.T) (*store.DB, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a b?#%.db")
	db, err := store.Open(path, schema, time.Now)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return db, path
}

func insert(tx *store.Tx, n int) error { return tx.Exec(`INSERT INTO numbers VALUES (?)`, n) }

func numbers(t *testing.T, db *store.DB) []int {
	t.Helper()
	all, err := store.Get(t.Context(), db, func(tx *store.Tx) ([]int, error) {
		return store.All(tx, store.Column[int], `SELECT n FROM numbers ORDER BY n`)
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestAFailedJobLeavesNoTraceAndSparesItsBatch(t *testing.T) {
	db, _ := open(t)
	var want []int
	var writers sync.WaitGroup
	for n := range 600 {
		if n%4 == 0 {
			want = append(want, n)
		}
		writers.Go(func() {
			committed := false
			err := db.Write(t.Context(), func(tx *store.Tx) error {
				tx.OnCommit(func() { committed = true })
				if err := insert(tx, n); err != nil {
					return err
				}
				switch n % 4 {
				case 1:
					return errors.New("the job's own error")
				case 2:
					return insert(tx, n)
				case 3:
					panic("a bug")
				}
				return nil
			})
			if ok := n%4 == 0; ok != (err == nil) || ok != committed || (n%4 == 2) != store.IsDuplicate(err) {
				t.Errorf("job %d: committed %t, error %v", n, committed, err)
			}
		})
	}
	writers.Wait()
	if got := numbers(t, db); !slices.Equal(got, want) {
		t.Errorf("stored %v, want %v", got, want)
	}
}

func TestAnIgnoredSQLErrorStillFailsTheWrite(t *testing.T) {
	db, _ := open(t)
	err := db.Write(t.Context(), func(tx *store.Tx) error {
		_ = insert(tx, 1)
		_ = tx.Exec(`SELECT abs(-9223372036854775807 - 1)`)
		_ = insert(tx, 2)
		return nil
	})
	if err == nil {
		t.Fatal("the write succeeded")
	}
	if err := db.Write(t.Context(), func(tx *store.Tx) error { return insert(tx, 3) }); err != nil {
		t.Fatal(err)
	}
	if got := numbers(t, db); !slices.Equal(got, []int{3}) {
		t.Errorf("stored %v, want only the later write", got)
	}
}

func TestARiderCommitsWithItsWriteOrNotAtAll(t *testing.T) {
	db, _ := open(t)
	ctx := store.WithRider(t.Context(), func(tx *store.Tx) error { return insert(tx, 100) })
	if err := db.Write(ctx, func(tx *store.Tx) error { return insert(tx, 1) }); err != nil {
		t.Fatal(err)
	}
	if err := db.Write(ctx, func(tx *store.Tx) error { return insert(tx, 2) }); !store.IsDuplicate(err) {
		t.Fatalf("the second rider gave %v", err)
	}
	if got := numbers(t, db); !slices.Equal(got, []int{1, 100}) {
		t.Errorf("stored %v", got)
	}
}

func TestAwaitSeesTheCommitThatWokeIt(t *testing.T) {
	db, _ := open(t)
	for n := range 50 {
		var writer sync.WaitGroup
		writer.Go(func() {
			if err := db.Write(t.Context(), func(tx *store.Tx) error {
				tx.Changed("numbers")
				return insert(tx, n)
			}); err != nil {
				t.Error(err)
			}
		})
		// The context ends first, or the last read would hide a missed change.
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		_, seen, err := store.Await(ctx, db, "numbers", time.Hour, func(tx *store.Tx) (int, error) {
			return store.Column[int](tx.Row(`SELECT count(*) FROM numbers WHERE n = ?`, n))
		}, func(count int) bool { return count == 1 })
		cancel()
		writer.Wait()
		if !seen || err != nil {
			t.Fatalf("write %d: seen %t, %v", n, seen, err)
		}
	}
}

func TestTheFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no file modes")
	}
	_, path := open(t)
	for _, name := range []string{path, path + "-wal"} {
		if info, err := os.Stat(name); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestOpenExplainsWhatIsWrong(t *testing.T) {
	folder := t.TempDir()
	sqliteFile := func(name, script string) string {
		path := filepath.Join(folder, name)
		raw, err := sql.Open("sqlite", path)
		if err != nil {
			t.Fatal(err)
		}
		defer raw.Close()
		if _, err := raw.ExecContext(t.Context(), script); err != nil {
			t.Fatal(err)
		}
		return path
	}
	text := filepath.Join(folder, "notes.txt")
	if err := os.WriteFile(text, []byte(strings.Repeat("not a database\n", 20)), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, cause := range map[string]string{
		filepath.Join(folder, "missing", "purser.db"): "create the folder",
		filepath.Join(text, "purser.db"):              "chown",
		text:                                          "restore a backup",
		sqliteFile("other.db", "CREATE TABLE theirs (x)"):  "another program",
		sqliteFile("newer.db", "PRAGMA user_version = 99"): "newer release",
	} {
		_, err := store.Open(path, schema, time.Now)
		for _, want := range []string{path, fmt.Sprint("user id ", os.Getuid()), cause} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("opening %s gave %v, want %q in it", path, err, want)
			}
		}
	}
}
