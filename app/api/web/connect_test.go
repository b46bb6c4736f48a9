package web_test

import (
	"encoding/json"
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/viper"

	"purser/app/api/mcp"
	"purser/app/apptest"
)

var settingBlock = regexp.MustCompile(`(?s)<pre id="([\w-]+)" data-copy[^>]*>(.*?)</pre>`)

// pastedSettings returns what each copy button on the Connect page copies.
func pastedSettings(owner *apptest.Owner) map[string]string {
	settings := map[string]string{}
	for _, block := range settingBlock.FindAllStringSubmatch(owner.Get("/app/connect").Body, -1) {
		settings[block[1]] = html.UnescapeString(block[2])
	}
	return settings
}

func TestEachClientsSettingCanAutoPay(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t, "SERVER_NAME=our.family_wallet")
	owner, endpoint := s.SetUp("USD"), s.URL+"/mcp"
	pasted := pastedSettings(owner)

	type entry struct {
		URL, Command string
		Args         []string
		Auth         struct {
			ClientID string `json:"CLIENT_ID"`
		}
		OAuth struct{ ClientID string }
	}
	parse := func(app, section string) entry {
		var file map[string]map[string]entry
		apptest.Must(t, json.Unmarshal([]byte(pasted[app]), &file))
		return file[section]["our-family-wallet"]
	}
	cursor, vsCode, gemini := parse("cursor", "mcpServers"), parse("vs-code", "servers"), parse("gemini", "mcpServers")
	apptest.Equal(t, "the bridge", parse("bridge", "mcpServers"), entry{Command: "purser", Args: []string{"bridge", endpoint}})
	apptest.Contains(t, pasted["script"], `curl "`+endpoint+`"`, "Bearer $PURSER_TOKEN")

	remote := parse("mcp-remote", "mcpServers").Args
	apptest.Equal(t, "mcp-remote's arguments", len(remote), 5)
	apptest.Equal(t, "mcp-remote's flag", remote[3], "--static-oauth-client-info")
	var remoteClient struct {
		ID string `json:"client_id"`
	}
	apptest.Must(t, json.Unmarshal([]byte(remote[4]), &remoteClient))

	toml := viper.New()
	toml.SetConfigType("toml")
	apptest.Must(t, toml.ReadConfig(strings.NewReader(pasted["codex"])))
	codex := func(key string) string { return toml.GetString("mcp_servers.our-family-wallet." + key) }

	claude := regexp.MustCompile(`^claude mcp add .* --client-id (\S+) our-family-wallet "(\S+)"$`).FindStringSubmatch(pasted["claude-code"])
	apptest.Equal(t, "the parts of "+pasted["claude-code"], len(claude), 3)

	// The redirect URIs are those that the apps themselves send.
	for _, app := range []struct{ name, url, clientID, redirect string }{
		{"Claude Code", claude[2], claude[1], "http://localhost:62460/callback"},
		{"mcp-remote", remote[2], remoteClient.ID, "http://localhost:44519/oauth/callback"},
		{"Cursor", cursor.URL, cursor.Auth.ClientID, "http://localhost:8787/callback"},
		{"older Cursor", cursor.URL, cursor.Auth.ClientID, "cursor://anysphere.cursor-mcp/oauth/callback"},
		{"Cursor on the web", cursor.URL, cursor.Auth.ClientID, "https://www.cursor.com/agents/mcp/oauth/callback"},
		{"VS Code", vsCode.URL, vsCode.OAuth.ClientID, "http://127.0.0.1:33418/"},
		{"Codex", codex("url"), codex("oauth.client_id"), strings.Replace(codex("oauth.callback_url"), "127.0.0.1", "127.0.0.1:35869", 1)},
		{"Gemini CLI", gemini.URL, gemini.OAuth.ClientID, "http://localhost:41659/oauth/callback"},
	} {
		apptest.Equal(t, app.name+"'s address", app.url, endpoint)
		flow := owner.Authorize(app.clientID)
		flow.RedirectURL = app.redirect
		agent, err := flow.Connect(t.Context(), apptest.WithPassword(apptest.AutoPay("100", "50", "")))
		apptest.Must(t, err)
		apptest.Equal(t, app.name+" can auto-pay", apptest.Call[mcp.Connection](owner.Using(agent.Token), "get_wallet_connection", nil).CanAutoPay, true)
	}
}

func TestConnectWarnsOfADroppedClient(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	owner := s.SetUp("USD")
	warnings := func() []string {
		return regexp.MustCompile(`setting has no \w+`).FindAllString(owner.Get("/app/connect").Text(), -1)
	}
	apptest.Equal(t, "warnings by default", warnings(), nil)
	s.Restart(`CLIENTS=[{id: cursor, name: x, redirect_uris: &uris ["http://localhost/callback"]}, {id: claude-code, name: x, redirect_uris: *uris},
		{id: codex, name: x, redirect_uris: *uris}, {id: gemini-cli, name: x, redirect_uris: *uris}, {id: vscode, name: x, redirect_uris: *uris}]`)
	apptest.Equal(t, "warnings", warnings(), []string{"setting has no local"})
}
