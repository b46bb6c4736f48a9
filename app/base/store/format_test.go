package store_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"purser/app/base/store"
)

func TestAnOlderFileIsBackedUpAndThenMigratedWholeOrNotAtAll(t *testing.T) {
	path := filepath.Join(t.TempDir(), "old.db")
	use := func(path string, migrations []string, query string) (string, error) {
		db, err := store.Open(path, `CREATE TABLE parents (id INTEGER PRIMARY KEY); CREATE TABLE children (parent REFERENCES parents);
			INSERT INTO parents VALUES (7); INSERT INTO children VALUES (7)`, time.Now, migrations...)
		if err != nil {
			return "", err
		}
		defer db.Close()
		return store.Put(t.Context(), db, func(tx *store.Tx) (string, error) { return store.Column[string](tx.Row(query)) })
	}
	check := func(want, path string, migrations []string, query string) {
		t.Helper()
		if got, err := use(path, migrations, query); !strings.Contains(fmt.Sprint(got, " ", err), want) {
			t.Errorf("%q after %q gave %q, %v; want %q", query, migrations, got, err, want)
		}
	}
	const rebuild = `CREATE TABLE new (id INTEGER PRIMARY KEY, name); INSERT INTO new SELECT id, 'one' FROM parents;
		DROP TABLE parents; ALTER TABLE new RENAME TO parents -- a comment`
	const rename = `UPDATE parents SET name = name || ', two'`

	check("7", path, nil, `SELECT * FROM parents`)
	check("syntax error", path, []string{rebuild, "NONSENSE"}, `SELECT 1`)
	check("points to a missing row", path, []string{"DELETE FROM parents"}, `SELECT 1`)
	check("7", path, nil, `SELECT * FROM parents`)
	if err := store.Inspect(path, []string{rebuild}, nil); err == nil || !strings.Contains(err.Error(), "older format 1") {
		t.Errorf("a visit to an older file gave %v", err)
	}

	check("one", path, []string{rebuild}, `SELECT name FROM parents`)
	check("one, two", path, []string{rebuild, rename}, `SELECT name FROM parents`)
	check("FOREIGN KEY", path, []string{rebuild, rename}, `DELETE FROM parents RETURNING id`)
	check("newer release", path, []string{rebuild}, `SELECT 1`)
	check("7", path+".format-1", nil, `SELECT * FROM parents`)
	check("one <nil>", path+".format-2", []string{rebuild}, `SELECT name FROM parents`)
}
