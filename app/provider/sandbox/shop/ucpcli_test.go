package shop_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"purser/app/apptest"
	"purser/app/flow/checkout"
	"purser/app/provider/ucp/wire"
)

// ucpCLI returns a way to run Shopify's UCP client, and read the result that it prints.
func ucpCLI(t *testing.T, origin string) func(result any, args ...string) {
	t.Helper()
	script := filepath.Join(apptest.Root(), "app", "e2e", "testdata", "node", "node_modules", ".bin", "ucp")
	if _, err := os.Stat(script); err != nil {
		apptest.Lacking(t, "the npm packages: npm ci --prefix app/e2e/testdata/node")
	}
	node, home := apptest.Program(t, "node"), t.TempDir()
	version, err := exec.CommandContext(t.Context(), node, "--version").Output()
	apptest.Must(t, err)
	var major int
	if _, err := fmt.Sscanf(string(version), "v%d", &major); err != nil || major < 24 {
		apptest.Lacking(t, "Node 24 or later")
	}
	return func(result any, args ...string) {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		cmd := exec.CommandContext(ctx, node, append([]string{script}, args...)...)
		// Left alone, it would search Shopify's catalog, name Shopify's profile and look for updates.
		cmd.Dir, cmd.Env = home, []string{
			"HOME=" + home, "NO_UPDATE_NOTIFIER=1", "UCP_TEST_ALLOW_INSECURE_LOCALHOST=true", "UCP_STRICT_SCHEMA=1",
			"UCP_BUSINESS=" + origin, "UCP_DEFAULT_CATALOG=" + origin, "UCP_AGENT_PROFILE_URL=" + origin + "/agent.json",
		}
		printed, err := cmd.Output()
		if err != nil {
			t.Fatalf("ucp %v: %v\n%s", args, err, printed)
		}
		apptest.Must(t, json.Unmarshal(printed, &struct{ Result any }{result}))
	}
}

func TestShopifysClientDiscoversSearchesAndBuildsACheckout(t *testing.T) {
	ucp := ucpCLI(t, start(t).url)
	var discovered struct{ Protocol struct{ Version string } }
	ucp(&discovered, "discover")
	apptest.Equal(t, "release", discovered.Protocol.Version, wire.Current)

	var found wire.Products[wire.Product]
	ucp(&found, "catalog", "search", "--set", "/query=mug")
	apptest.Equal(t, "products", len(found.Products), 1)

	var built wire.Checkout
	items := fmt.Sprintf(`"line_items":[{"item":{"id":%q},"quantity":1}]`, found.Products[0].Variants[0].ID)
	ucp(&built, "checkout", "create", "--input", "{"+items+"}")
	apptest.Equal(t, "at first", built.Status, checkout.Incomplete)
	ucp(&built, "checkout", "update", built.ID, "--input", "{"+items+`,"buyer":{"email":"buyer@example.com"},"fulfillment":{"methods":[{"type":"shipping",
		"line_item_ids":["`+built.LineItems[0].ID+`"],"destinations":[{"street_address":"1 Quay Street","address_locality":"Portland","address_country":"US"}]}]}}`)
	apptest.Equal(t, "filled in", built.Status, checkout.ReadyForComplete)
	apptest.Equal(t, "total", built.Totals[len(built.Totals)-1], wire.Total{Type: wire.TotalGrand, Amount: wire.Amount(mugTotal.Minor)})
}
