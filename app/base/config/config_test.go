package config_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"purser/app/base/config"
)

func load(t *testing.T, file string, environ ...string) (config.Config, error) {
	t.Helper()
	defaults, err := os.ReadFile("../../../config.example.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return config.Load(string(defaults), write(t, file), environ)
}

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestVariablesOverrideTheFileWhichOverridesTheDefaults(t *testing.T) {
	got, err := load(t, "approval:\n  window: 2h\nlimits:\n  open_orders: 010\nsandbox:\n  opening_balance: 0100\noauth:\n",
		"PURSER_APPROVAL_WINDOW=2d", "PURSER_OAUTH_TRUSTED_ORIGINS=a.example, https://B.example/",
		"PURSER_WEBHOOKS=[{client_id: local, url: 'http://agent:9000/hook', secret_file: '"+write(t, "007\r\n")+"'}]",
		"PURSER_TOKEN=for-the-bridge", "PURSER_SERVICE_HOST=set-by-kubernetes", "PURSER_LISTEN=")
	if err != nil {
		t.Fatal(err)
	}
	if got.Approval.Window != 48*time.Hour || got.Limits.OpenOrders != 10 || got.Sandbox.Opening.Minor != 100_00 ||
		got.Listen != "127.0.0.1:8402" || got.Limits.MaxWait != 50*time.Second || got.Webhooks[0].Secret != "007" ||
		!reflect.DeepEqual(got.OAuth.TrustedOrigins, []string{"https://a.example", "https://b.example"}) {
		t.Errorf("loaded %+v", got)
	}
}

func TestAFileLoadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "approval:\n  window: 2h\n  on_timeout: expire\nmerchants:\n  - id: a\n    name: Café\n"
	want, err := load(t, clean)
	if err != nil || want.Merchants[0].Name != "Café" {
		t.Fatal(want, err)
	}
	utf16 := "\xff\xfe"
	for _, r := range clean {
		utf16 += string([]byte{byte(r), 0})
	}
	for name, saved := range map[string]string{
		"BOM":    "\ufeff" + clean,
		"CRLF":   strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16": utf16,
		"case":   strings.NewReplacer("approval", "Approval", "window", "WINDOW", "2h", "2H", "expire", "Expire", "name", "Name").Replace(clean),
		"dashes": "---\n" + clean + "---\n",
		"dotted": strings.Replace(clean, "approval:\n  window: 2h\n  on_", "approval.window: 2h\napproval.on_", 1),
	} {
		if got, err := load(t, saved); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestAFaultNamesItsKey(t *testing.T) {
	for input, want := range map[string]string{
		"aproval:\n  window: 1h":                                         "aproval.window is not a setting; did you mean approval.window?",
		"PURSER_LISTN=:1":                                                "PURSER_LISTN is not a setting; did you mean PURSER_LISTEN?",
		"approval: 1h":                                                   "approval is a section",
		"approval:\n\twindow: 1h":                                        "line 2 is indented with a tab",
		"listen: :1\nListen: :2":                                         `"listen" already defined`,
		"listen: :1\n---\ndatabase: x":                                   "second ---",
		"sweep_interval: 30":                                             "sweep_interval: \"30\" must be a duration with a unit",
		"PURSER_APPROVAL_WINDOW=-1h":                                     "approval.window",
		"approval: {window: 0s}":                                         "approval.window: must be longer than zero",
		"approval: {on_timeout: approve}":                                "approval.on_timeout",
		"limits: {open_orders: 12.99}":                                   "limits.open_orders",
		"limits: {max_wait: 2m}":                                         "limits.max_wait",
		"listen: 8402":                                                   "listen",
		"listen: [a, b]":                                                 "listen",
		"public_url: http://wallet.example":                              "public_url: must start with https://",
		"public_url: https://a.example/pay":                              "public_url: must be an origin",
		"sandbox: {currency: dollars}":                                   "sandbox.currency",
		"sandbox: {opening_balance: 12.999}":                             "sandbox.opening_balance",
		"merchants: [{id: a, nam: b}]":                                   "merchants[0]: has invalid keys: nam",
		"merchants: [{id: a, name: b}, {id: a, name: c}]":                "merchants[1].id",
		"clients: [{id: a, name: b, redirect_uris: ['javascript:x']}]":   "clients[0].redirect_uris[0]",
		"webhooks: [{client_id: a, url: 'http://a.example', secret: s}]": "webhooks[0].url",
		"webhooks: [{client_id: a, url: 'https://me:pw@a.example', secret: s}]": "webhooks[0].url",
		"webhooks: [{client_id: a, url: 'https://a.example'}]":                  "webhooks[0].secret",
	} {
		file, environ := input, []string(nil)
		if strings.HasPrefix(input, "PURSER_") {
			file, environ = "", []string{input}
		}
		if _, err := load(t, file, environ...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q in it", input, err, want)
		}
	}
}
