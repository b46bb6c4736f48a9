package app

import (
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"purser/app/api/bridge"
	"purser/app/base/weburl"
)

func (c *cli) bridgeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "bridge [URL]", Short: "Forward a stdio MCP client to the wallet", Args: cobra.MaximumNArgs(1),
		Long: "Forward a stdio MCP client to the wallet at URL, by default the one that this machine's settings describe.\n" +
			"The bridge signs in through your browser, or uses the personal token in PURSER_TOKEN.",
	}
	noBrowser := cmd.Flags().Bool("no-browser", false, "print the sign-in link without opening it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		site, err := c.bridgeSite(args)
		if err != nil {
			return err
		}
		options := bridge.Options{Site: site, Token: strings.TrimSpace(os.Getenv("PURSER_TOKEN")), Log: newLog(slog.LevelInfo)}
		if options.Token == "" {
			folder, err := os.UserConfigDir()
			if err != nil {
				return fmt.Errorf("there is nowhere to keep a sign-in: %w", err)
			}
			options.Folder = filepath.Join(folder, "purser", "bridge")
		}
		options.Show = func(link string) {
			fmt.Fprintf(os.Stderr, "Open this link to connect to your wallet:\n  %s\n", link)
			if !*noBrowser {
				go openBrowser(link, options.Log)
			}
		}
		// The browser must neither write among the JSON-RPC nor keep the client's pipes open.
		browser.Stdout, browser.Stderr = nil, nil
		return bridge.Run(cmd.Context(), options, os.Stdin, os.Stdout)
	}
	return cmd
}

func (c *cli) bridgeSite(args []string) (weburl.Site, error) {
	if len(args) > 0 {
		return bridge.ParseAddress(args[0])
	}
	settings, err := c.config()
	if err != nil {
		return weburl.Site{}, err
	}
	_, port, _ := net.SplitHostPort(settings.Listen)
	return siteOf(settings, port)
}

func openBrowser(link string, log *slog.Logger) {
	if err := browser.OpenURL(link); err != nil {
		log.Warn("no browser opened, so open the link yourself", "error", err)
	}
}
