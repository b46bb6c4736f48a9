package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/ledger"
	"purser/app/core/spend"
)

var printedHead = regexp.MustCompile(`\b\d+:[0-9a-f]{64}\b`)

func (c *cli) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "verify [FILE]", Short: "Check the database, or a backup, and print the audit chain's head", Args: cobra.MaximumNArgs(1)}
	typed := cmd.Flags().String("head", "", "a `head` printed before, which the audit chain must still pass through")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		// An empty variable must not skip the check, nor a slip of the hand look like tampering.
		earlier := printedHead.FindString(strings.ToLower(*typed))
		if earlier == "" && cmd.Flags().Changed("head") {
			return fmt.Errorf("--head must be a whole head as verify printed it: a number, a colon and 64 hex digits, not %q", *typed)
		}
		if len(args) > 0 {
			return verifyUntil(cmd.Context(), os.Stdout, args[0], earlier)
		}
		settings, err := c.existing()
		if err != nil {
			return err
		}
		return verifyUntil(cmd.Context(), os.Stdout, settings.Database, earlier)
	}
	return cmd
}

// verifyUntil is verify for a command, which a signal must be able to stop.
// The checks only read, so they are left to end with the process.
func verifyUntil(ctx context.Context, out io.Writer, path, earlierHead string) error {
	verified := make(chan error, 1)
	if ctx.Err() == nil {
		go func() { verified <- verify(out, path, earlierHead) }()
	}
	select {
	case err := <-verified:
		return err
	case <-ctx.Done():
		return errors.New("interrupted")
	}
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
				head, err = audit.Verify(tx, earlierHead)
				return err
			}},
		} {
			finding := "ok"
			if err := check.run(tx); store.IsFull(err) {
				return fmt.Errorf("there is no room for the temporary files that checking the %s needs; make some, or set TMPDIR to another folder: %w", check.name, err)
			} else if err != nil {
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
