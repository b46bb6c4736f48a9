package app

import (
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/owner"
	"purser/app/core/page"
)

func (c *cli) recover(cmd *cobra.Command, args []string) error {
	settings, err := c.existing()
	if err != nil {
		return err
	}
	// Opening would upgrade an older file under the server that is using it.
	if err := store.Inspect(settings.Database, migrations, func(*store.Tx) error { return nil }); err != nil {
		return err
	}
	db, err := store.Open(settings.Database, c.Schema, time.Now, migrations...)
	if err != nil {
		return err
	}
	defer db.Close()
	o, err := store.Get(cmd.Context(), db, func(tx *store.Tx) (owner.Owner, error) { return findOwner(tx, args[0]) })
	if err != nil {
		return err
	}
	ctx, _ := audit.Begin(cmd.Context(), db, audit.Entry{WalletID: o.WalletID, Action: "recovery link"})
	ticket, err := store.Put(ctx, db, func(tx *store.Tx) (string, error) {
		return owner.IssueTicket(tx, owner.ForRecovery, o.ID, settings.Owner.LinkTTL)
	})
	if err != nil {
		return err
	}
	_, port, _ := net.SplitHostPort(settings.Listen)
	site, err := siteOf(settings, port)
	if err != nil {
		return err
	}
	fmt.Printf("This link works once. It sets a new password for %s and removes their passkeys:\n  %s?token=%s\n", o.Name, site.URL(page.Recover), ticket)
	return nil
}

func findOwner(tx *store.Tx, name string) (owner.Owner, error) {
	o, err := owner.Named(tx, name)
	if !fault.Is(err, fault.NotFound) {
		return o, err
	}
	all, err := owner.All(tx)
	if err != nil {
		return o, err
	}
	names := make([]string, len(all))
	for i, other := range all {
		names[i] = other.Name
	}
	return o, fmt.Errorf("no owner is named %q; the owners are [%s]", name, strings.Join(names, ", "))
}
