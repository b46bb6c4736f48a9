package app

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"
)

const healthPath = "/healthz"

// healthcheck asks the listening address, since public_url may not be reachable from here.
func (c *cli) healthcheck(cmd *cobra.Command, _ []string) error {
	settings, err := c.config()
	if err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(settings.Listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), 3*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+net.JoinHostPort(host, port)+healthPath, nil)
	if err != nil {
		return err
	}
	response, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		return fmt.Errorf("no server answers at %s: %w", request.URL.Host, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server at %s answered %s", request.URL.Host, response.Status)
	}
	fmt.Println("ok")
	return nil
}
