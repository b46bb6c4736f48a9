package app_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"purser/app"
	. "purser/app/apptest"
)

// run runs a command on the database, and returns its error as text.
func run(ctx context.Context, t *testing.T, database string, args ...string) string {
	t.Helper()
	settings := filepath.Join(t.TempDir(), "settings.yaml")
	Must(t, os.WriteFile(settings, fmt.Appendf(nil, "database: %q", database), 0o600))
	root := app.Commands(app.Assets{Schema: ReadFile(t, "schema.sql"), Defaults: ReadFile(t, "config.example.yaml")})
	root.SetArgs(append(args, "--config", settings))
	return fmt.Sprint(root.ExecuteContext(ctx))
}

func namesIn(t *testing.T, folder string) string {
	t.Helper()
	files, err := os.ReadDir(folder)
	Must(t, err)
	var names []string
	for _, file := range files {
		names = append(names, file.Name())
	}
	return strings.Join(names, " ")
}

func TestAnInterruptedCommandStopsAndLeavesNothing(t *testing.T) {
	t.Parallel()
	s, folder := Start(t), t.TempDir()
	s.SetUp("USD")
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	Contains(t, run(interrupted, t, s.Database, "verify"), "interrupted")
	Contains(t, run(interrupted, t, s.Database, "backup", filepath.Join(folder, "backup.db")), "no backup was made: interrupted")
	Contains(t, run(interrupted, t, filepath.Join(folder, "new.db"), "restore", s.Database), "nothing was restored: interrupted")
	Equal(t, "what is left", namesIn(t, folder), "new.db.lock")
}

func TestAFolderIsNeverTakenForADatabase(t *testing.T) {
	t.Parallel()
	s, parent := Start(t), t.TempDir()
	s.SetUp("USD")
	folder := filepath.Join(parent, "data")
	Must(t, os.Mkdir(folder, 0o700))
	for _, args := range [][]string{{"restore", s.Database}, {"backup", filepath.Join(parent, "backup.db")}, {"verify"}, {"recover", "Admin"}, {"serve"}} {
		Contains(t, run(t.Context(), t, folder, args...), folder+" is a folder")
	}
	Equal(t, "what is beside it", namesIn(t, parent), "data")
}

func TestAHeadThatIsMistypedIsNeitherPassedNorCalledTampering(t *testing.T) {
	t.Parallel()
	s, zeros := Start(t), strings.Repeat("0", 64)
	for head, want := range map[string]string{
		"":                               "--head must be",
		"0:0000":                         "--head must be",
		zeros:                            "--head must be",
		"audit head   0:" + zeros + "\n": "<nil>",
		"0:A" + zeros[1:]:                "faults in the audit chain",
	} {
		Contains(t, run(t.Context(), t, s.Database, "verify", "--head", head), want)
	}
}
