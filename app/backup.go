package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"purser/app/base/store"
	"purser/app/core/control"
)

func (c *cli) backup(cmd *cobra.Command, args []string) error {
	settings, err := c.existing()
	if err != nil {
		return err
	}
	if _, err := os.Lstat(args[0]); err == nil {
		return fmt.Errorf("%s already exists, and a backup replaces nothing; name a new file", args[0])
	}
	if err := store.CopyTo(settings.Database, args[0], func(draft string) error { return verifyUntil(cmd.Context(), draft, "") }); err != nil {
		return fmt.Errorf("no backup was made: %w", err)
	}
	fmt.Printf("Backed up to %s. It holds the wallet's signing key, so keep it private.\n", args[0])
	return nil
}

func (c *cli) restore(cmd *cobra.Command, args []string) error {
	settings, err := c.config()
	if err != nil {
		return err
	}
	lock, err := store.Lock(settings.Database)
	if err != nil {
		return err
	}
	defer lock.Close()
	earlier, err := store.Replace(args[0], settings.Database, func(draft string) error {
		if err := c.freezeRestored(draft); err != nil {
			return err
		}
		return verifyUntil(cmd.Context(), draft, "")
	})
	if err != nil {
		return fmt.Errorf("%s was not restored: %w", args[0], err)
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
