package app

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/ledger"
	"purser/app/core/spend"
)

func (c *cli) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "verify [FILE]", Short: "Check the database, or a backup, and print the audit chain's head", Args: cobra.MaximumNArgs(1)}
	earlier := cmd.Flags().String("head", "", "a `head` printed before, which the audit chain must still pass through")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return verify(os.Stdout, args[0], *earlier)
		}
		settings, err := c.existing()
		if err != nil {
			return err
		}
		return verify(os.Stdout, settings.Database, *earlier)
	}
	return cmd
}

// verify runs every check on one snapshot, and reports each.
func verify(out io.Writer, path, earlierHead string) error {
	return store.Inspect(path, migrations, func(tx *store.Tx) error {
		var head audit.Head
		var faulty []string
		for _, check := range []struct {
			name string
			run  func(*store.Tx) error
		}{
			{"file", store.VerifyFile}, {"ledger", ledger.Verify}, {"payments", spend.VerifyPayments}, {"mandates", spend.VerifyMandates},
			{"audit chain", func(tx *store.Tx) (err error) {
				head, err = audit.Verify(tx, strings.ToLower(strings.TrimSpace(earlierHead)))
				return err
			}},
		} {
			finding := "ok"
			if err := check.run(tx); err != nil {
				faulty, finding = append(faulty, check.name), "FAULT\n  "+strings.ReplaceAll(err.Error(), "\n", "\n  ")
			}
			_, _ = fmt.Fprintf(out, "%-12s %s\n", check.name, finding)
		}
		if faulty != nil {
			return fmt.Errorf("there are faults in the %s", strings.Join(faulty, " and the "))
		}
		_, err := fmt.Fprintf(out, "%-12s %s\n", "audit head", head)
		return err
	})
}
