package web

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"purser/app/api/oauth"
)

// The pre-registered clients that the settings name. Registering itself would leave a client unverified, and so without auto-pay.
const (
	localClient  = "local"
	cursorClient = "cursor"
	claudeClient = "claude-code"
	codexClient  = "codex"
	geminiClient = "gemini-cli"
	vscodeClient = "vscode"
)

// mcpRemote is pinned, as it is handed the wallet's tokens.
const mcpRemote = "mcp-remote@0.18.3"

type connectView struct {
	Name, Endpoint string
	Local          bool
	// Missing are the client ids that the settings need and the config has dropped.
	Missing []string

	ClaudeCode, Bridge, Remote, Cursor, VSCode, Codex, Gemini string
}

// serverEntry is one server in a client's JSON settings. Each client reads a few of these fields.
type serverEntry struct {
	Type    string     `json:"type,omitempty"`
	URL     string     `json:"url,omitempty"`
	Command string     `json:"command,omitempty"`
	Args    []string   `json:"args,omitempty"`
	Auth    cursorAuth `json:"auth,omitzero"`
	OAuth   oauthEntry `json:"oauth,omitzero"`
}

type cursorAuth struct {
	ClientID string `json:"CLIENT_ID"`
}

type oauthEntry struct {
	Enabled  bool   `json:"enabled,omitempty"`
	ClientID string `json:"clientId"`
}

const codexSettings = `[mcp_servers.%[1]s]
url = %[2]q

[mcp_servers.%[1]s.oauth]
client_id = %[3]q
callback_url = "http://127.0.0.1/callback"`

func (s *Server) connectPage(v *visit) error {
	// Claude Code refuses a dot in a server's name, and Gemini CLI's policies misread an underscore.
	name, endpoint := strings.NewReplacer(".", "-", "_", "-").Replace(s.Name), s.Site.URL(oauth.ResourcePath)
	settings := func(section string, entry serverEntry) string {
		text, _ := json.MarshalIndent(map[string]map[string]serverEntry{section: {name: entry}}, "", "  ")
		return string(text)
	}
	return v.render("connect", connectView{
		Name: name, Endpoint: endpoint, Local: s.Site.IsLoopback(),
		Missing: slices.DeleteFunc([]string{localClient, cursorClient, claudeClient, codexClient, geminiClient, vscodeClient}, s.Clients.Verified),

		ClaudeCode: fmt.Sprintf("claude mcp add --transport http --scope user --client-id %s %s %q", claudeClient, name, endpoint),
		Bridge:     settings("mcpServers", serverEntry{Command: "purser", Args: []string{"bridge", endpoint}}),
		Remote: settings("mcpServers", serverEntry{Command: "npx", Args: []string{
			"-y", mcpRemote, endpoint, "--static-oauth-client-info", fmt.Sprintf(`{"client_id":%q}`, localClient),
		}}),
		Cursor: settings("mcpServers", serverEntry{URL: endpoint, Auth: cursorAuth{cursorClient}}),
		VSCode: settings("servers", serverEntry{Type: "http", URL: endpoint, OAuth: oauthEntry{ClientID: vscodeClient}}),
		Codex:  fmt.Sprintf(codexSettings, name, endpoint, codexClient),
		Gemini: settings("mcpServers", serverEntry{Type: "http", URL: endpoint, OAuth: oauthEntry{Enabled: true, ClientID: geminiClient}}),
	})
}
