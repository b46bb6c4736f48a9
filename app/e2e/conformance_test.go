package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"

	"purser/app/apptest"
)

// leftOut is what the MCP conformance suite cannot ask of Purser, as patterns for "scenario/check".
// Its scenarios for protocol extensions belong to neither era, and are not run.
var leftOut = []string{
	// These call the suite's own fixture tools.
	"tools-call-*/*",
	"elicitation-*/*",
	"input-required-result-*/*",
	"json-schema-2020-12/*",
	"server-sse-polling/*",
	"http-custom-header-server-validation/*",
	"server-stateless/sep-2575-server-rejects-undeclared-capability",
	"server-stateless/sep-2575-missing-capability-http-400",
	"server-stateless/sep-2575-http-server-no-independent-requests-on-stream",
	"server-stateless/sep-2575-server-no-log-without-loglevel",

	// These need its fixture resources and prompts.
	"resources-read-*/*",
	"resources-templates-read/*",
	"resources-subscribe/*",
	"resources-unsubscribe/*",
	"prompts-get-*/*",
	"completion-complete/*",

	// This warns of a server that issues no session id, which a stateless one does not.
	"server-sse-multiple-streams/server-sse-multiple-streams-session",
}

var scenarioFolder = regexp.MustCompile(`^(?:authorization-)?server-(.+)-\d{4}-\d\d-\d\dT`)

// conforms reads a run's results. Each check that is not left out must neither fail nor warn, and each given scenario must have run.
func conforms(t *testing.T, results string, scenarios ...string) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(results, "*", "checks.json"))
	apptest.Must(t, err)
	passed := map[string]int{}
	for _, file := range files {
		scenario := scenarioFolder.FindStringSubmatch(filepath.Base(filepath.Dir(file)))[1]
		var checks []struct{ ID, Status, ErrorMessage string }
		content, err := os.ReadFile(file)
		apptest.Must(t, err)
		apptest.Must(t, json.Unmarshal(content, &checks))
		for _, check := range checks {
			name := scenario + "/" + check.ID
			switch {
			case isLeftOut(name), check.Status == "INFO", check.Status == "SKIPPED":
			case check.Status == "SUCCESS":
				passed[scenario]++
			default:
				t.Errorf("%s: %s: %s", name, check.Status, check.ErrorMessage)
			}
		}
	}
	t.Logf("checks passed: %v", passed)
	for _, scenario := range scenarios {
		if passed[scenario] == 0 {
			t.Errorf("no check of %s passed", scenario)
		}
	}
}

func isLeftOut(check string) bool {
	return slices.ContainsFunc(leftOut, func(pattern string) bool {
		matches, _ := path.Match(pattern, check)
		return matches
	})
}

func TestMCPConformance(t *testing.T) {
	t.Parallel()
	for protocol, scenarios := range map[string][]string{
		handshakeEra: {"server-initialize", "ping", "tools-list", "resources-list", "dns-rebinding-protection"},
		statelessEra: {
			"server-stateless", "tools-list", "resources-list", "dns-rebinding-protection",
			"caching", "http-header-validation", "sep-2164-resource-not-found", "server-sse-multiple-streams",
		},
	} {
		t.Run(protocol, func(t *testing.T) {
			front := httptest.NewUnstartedServer(nil)
			defer front.Close()
			p := serve(t, "PUBLIC_URL=http://"+front.Listener.Addr().String())
			// The suite cannot send a token, so a proxy adds one.
			var token atomic.Value
			proxy := proxyTo(p)
			front.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if bearer, ok := token.Load().(string); ok {
					r.Header.Set("Authorization", "Bearer "+bearer)
				}
				proxy.ServeHTTP(w, r)
			})
			front.Start()
			token.Store(p.SetUp("USD").Connect(nil).Token)

			suite := nodeCLI(t, "conformance", "server", "--url", p.URL+"/mcp", "--suite", "all", "--spec-version", protocol, "--output-dir", "results")
			launch(t, suite)
			_ = suite.Wait() // it exits 1 for what is left out
			conforms(t, filepath.Join(suite.Dir, "results"), scenarios...)
		})
	}
}

func TestAuthorizationServerConformance(t *testing.T) {
	t.Parallel()
	p := serve(t)
	owner := p.SetUp("USD")
	suite := nodeCLI(t, "conformance", "authorization",
		"--url", p.URL, "--resource", p.URL+"/mcp", "--client-id", "local", "--port", unusedPort(t), "--output-dir", "results")
	consentTo(t, owner, launch(t, suite).await(consentLine), nil)
	apptest.Must(t, suite.Wait())
	conforms(t, filepath.Join(suite.Dir, "results"), "authorization-server-metadata-endpoint", "authorization-code-grant")
}
