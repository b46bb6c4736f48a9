package app

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"purser/app/base/config"
	"purser/app/demo"
)

// demo ignores the user's settings, so that it can never touch a real wallet.
func (c *cli) demo(cmd *cobra.Command, _ []string) error {
	folder, err := os.MkdirTemp("", "purser-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	settings, err := config.Load(c.Defaults, "", []string{
		"PURSER_LISTEN=127.0.0.1:0", "PURSER_DATABASE=" + filepath.Join(folder, "demo.db"),
		"PURSER_SANDBOX_LATENCY=200ms",
	})
	if err != nil {
		return err
	}
	server, err := Start(cmd.Context(), settings, Options{Schema: c.Schema, Log: newLog(slog.LevelWarn)})
	if err != nil {
		return err
	}
	return errors.Join(demo.Run(cmd.Context(), os.Stdout, server.Site.String(), server.SetupLink), server.Stop())
}
