// Package app is Purser's commands and wiring. It alone reads the config.
package app

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"purser/app/base/config"
)

// Assets are the files that the binary embeds.
type Assets struct {
	// Schema is schema.sql.
	Schema string
	// Defaults is config.example.yaml.
	Defaults string
}

// version is set by the linker in a release build.
var version = "dev"

// cli is what every command shares.
type cli struct {
	Assets
	configPath string
}

// Main runs the command line and returns the exit status.
func Main(assets Assets) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)

	if err := commands(assets).ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "purser:", err)
		return 1
	}
	return 0
}

func commands(assets Assets) *cobra.Command {
	c := &cli{Assets: assets}
	root := &cobra.Command{
		Use: "purser", Short: "A wallet that lets AI agents spend within the limits you set. With no command, it serves.",
		RunE: c.serve, Version: version, SilenceUsage: true, SilenceErrors: true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.PersistentFlags().StringVar(&c.configPath, "config", "", "a YAML `file` of settings")
	root.AddCommand(
		&cobra.Command{Use: "serve", Short: "Serve the wallet", Args: cobra.NoArgs, RunE: c.serve},
		&cobra.Command{Use: "demo", Short: "Narrate real purchases against a throwaway wallet", Args: cobra.NoArgs, RunE: c.demo},
		c.bridgeCommand(),
		&cobra.Command{Use: "backup FILE", Short: "Write a verified copy of the database, even while it is served", Args: cobra.ExactArgs(1), RunE: c.backup},
		&cobra.Command{Use: "restore FILE", Short: "Replace the database with a backup, and freeze every wallet", Args: cobra.ExactArgs(1), RunE: c.restore},
		c.verifyCommand(),
		decryptCommand(),
		&cobra.Command{Use: "recover NAME", Short: "Print a single-use link that resets an owner's sign-in", Args: cobra.ExactArgs(1), RunE: c.recover},
		&cobra.Command{Use: "healthcheck", Short: "Exit 0 if the server on this machine answers", Args: cobra.NoArgs, RunE: c.healthcheck},
		&cobra.Command{Use: "version", Short: "Print the build", Args: cobra.NoArgs, Run: printVersion},
	)
	return root
}

func (c *cli) config() (config.Config, error) {
	return config.Load(c.Defaults, c.configPath, os.Environ())
}

// existing is config for a command that works on the server's database.
func (c *cli) existing() (config.Config, error) {
	settings, err := c.config()
	if err != nil {
		return settings, err
	}
	if _, err := os.Stat(settings.Database); err != nil {
		return settings, fmt.Errorf("%w; run this with the same settings and folder as the server", err)
	}
	return settings, nil
}

func newLog(level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
}

func (c *cli) serve(cmd *cobra.Command, _ []string) error {
	settings, err := c.config()
	if err != nil {
		return err
	}
	server, err := Start(cmd.Context(), settings, Options{Schema: c.Schema, Log: newLog(settings.LogLevel)})
	if err != nil {
		return err
	}
	greeting := fmt.Sprintf("Purser is running.\n  Wallet:  %s/app\n  Agents:  %[1]s/mcp\n", server.Site)
	if server.SetupLink != "" {
		greeting += fmt.Sprintf("\nSet up your wallet with this link, which works once:\n  %s\n", server.SetupLink)
	}
	fmt.Print(greeting)
	paceCollector()
	return server.Wait(cmd.Context())
}

func printVersion(*cobra.Command, []string) {
	build := version
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				build = fmt.Sprintf("%s (%.12s)", version, setting.Value)
			}
		}
	}
	fmt.Printf("purser %s %s %s/%s\n", build, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
