package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"purser/app/base/store"
	"purser/app/core/control"
)

// piped stands for standard output or input, by which a backup gets out of a container and back in.
const piped = "-"

func (c *cli) backup(cmd *cobra.Command, args []string) error {
	settings, err := c.existing()
	if err != nil {
		return err
	}
	copyTo := func(path string) error {
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s already exists, and a backup replaces nothing; name a new file", path)
		}
		return store.CopyTo(settings.Database, path, func(draft string) error { return verifyUntil(cmd.Context(), os.Stderr, draft, "") })
	}
	if args[0] == piped {
		err = withScratchFile(settings.Database, func(path string) error {
			if err := copyTo(path); err != nil {
				return err
			}
			return writeOut(path)
		})
	} else {
		err = copyTo(args[0])
	}
	if err != nil {
		return fmt.Errorf("no backup was made: %w", err)
	}
	fmt.Fprintln(os.Stderr, "Backed up. The copy holds the wallet's signing key, so keep it private.")
	return nil
}

func (c *cli) restore(cmd *cobra.Command, args []string) error {
	settings, err := c.config()
	if err != nil {
		return err
	}
	lock, err := store.Lock(settings.Database, func(news string) { fmt.Println(news) })
	if err != nil {
		return err
	}
	defer lock.Close()
	var earlier string
	copyFrom := func(path string) (err error) {
		earlier, err = store.Replace(path, settings.Database, func(draft string) error {
			if err := c.freezeRestored(draft); err != nil {
				return err
			}
			return verifyUntil(cmd.Context(), os.Stdout, draft, "")
		})
		return err
	}
	if args[0] == piped {
		err = withScratchFile(settings.Database, func(path string) error {
			if err := readIn(path); err != nil {
				return err
			}
			return copyFrom(path)
		})
	} else {
		err = copyFrom(args[0])
	}
	if err != nil && earlier != "" {
		return fmt.Errorf("the restore stopped after it had moved the database to %s, and the next start finishes it: %w", earlier, err)
	}
	if err != nil {
		return fmt.Errorf("nothing was restored: %w", err)
	}
	// The whole path shows a restore that was run in the wrong folder.
	restored, _ := filepath.Abs(settings.Database)
	fmt.Printf("Restored %s. Every wallet is frozen until its owner has checked its agents and budgets.\n", restored)
	if earlier != "" {
		fmt.Printf("The database that it replaced is now %s.\n", earlier)
	}
	return nil
}

// freezeRestored also upgrades the copy, if an earlier release wrote it.
func (c *cli) freezeRestored(path string) error {
	db, err := store.Open(path, c.Schema, time.Now, migrations...)
	if err != nil {
		return err
	}
	return errors.Join(db.Write(context.Background(), control.FreezeRestored), db.Close())
}

// withScratchFile lends a name in a private folder beside the database, where there should be room for its like.
func withScratchFile(database string, use func(path string) error) error {
	folder, err := os.MkdirTemp(filepath.Dir(database), "backup.*.partial")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	return use(filepath.Join(folder, "backup.db"))
}

func writeOut(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(os.Stdout, file)
	return errors.Join(err, file.Close())
}

func readIn(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, os.Stdin)
	return errors.Join(err, file.Close())
}
