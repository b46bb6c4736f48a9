// Package config reads Purser's settings. Their defaults and meanings are
// written once, in config.example.yaml.
package config

import (
	"crypto/rsa"
	"log/slog"
	"strings"
	"time"

	"purser/app/base/money"
)

// Config is every setting, checked.
type Config struct {
	Listen        string        `yaml:"listen"`
	PublicURL     string        `yaml:"public_url"`
	Database      string        `yaml:"database"`
	ServerName    string        `yaml:"server_name"`
	LogLevel      slog.Level    `yaml:"log_level"`
	SweepInterval time.Duration `yaml:"sweep_interval"`
	Clients       []Client      `yaml:"clients"`
	Merchants     []Payee       `yaml:"merchants"`
	TipRecipients []Payee       `yaml:"tip_recipients"`
	OAuth         OAuth         `yaml:"oauth"`
	Owner         Owner         `yaml:"owner"`
	Approval      Approval      `yaml:"approval"`
	Limits        Limits        `yaml:"limits"`
	BrowserPay    BrowserPay    `yaml:"browser_pay"`
	Stripe        Stripe        `yaml:"stripe"`
	UCP           UCP           `yaml:"ucp"`
	Ntfy          Ntfy          `yaml:"ntfy"`
	Retention     Retention     `yaml:"retention"`
	Metrics       Metrics       `yaml:"metrics"`
	Webhooks      []Webhook     `yaml:"webhooks"`
	Sandbox       Sandbox       `yaml:"sandbox"`
}

// Client is a pre-registered OAuth client.
type Client struct {
	ID           string   `yaml:"id"`
	Name         string   `yaml:"name"`
	RedirectURIs []string `yaml:"redirect_uris"`
}

// Payee is a merchant or a tip recipient.
type Payee struct {
	ID   string `yaml:"id"`
	Name string `yaml:"name"`
	URL  string `yaml:"url"`
}

// OAuth is the oauth section.
type OAuth struct {
	TrustedOrigins         []string      `yaml:"trusted_origins"`
	CodeTTL                time.Duration `yaml:"code_ttl"`
	AccessTokenTTL         time.Duration `yaml:"access_token_ttl"`
	RefreshTokenTTL        time.Duration `yaml:"refresh_token_ttl"`
	RefreshGrace           time.Duration `yaml:"refresh_grace"`
	PersonalTokenTTL       time.Duration `yaml:"personal_token_ttl"`
	RegistrationTTL        time.Duration `yaml:"registration_ttl"`
	MaxUnusedRegistrations int           `yaml:"max_unused_registrations"`
}

// Owner is the owner section.
type Owner struct {
	SessionTTL time.Duration `yaml:"session_ttl"`
	LinkTTL    time.Duration `yaml:"link_ttl"`
}

// Approval is the approval section.
type Approval struct {
	Window    time.Duration `yaml:"window"`
	OnTimeout string        `yaml:"on_timeout"`
}

// Limits is the limits section.
type Limits struct {
	OpenOrders     int           `yaml:"open_orders"`
	ConfirmWindow  time.Duration `yaml:"confirm_window"`
	MaxWait        time.Duration `yaml:"max_wait"`
	ReviewAfter    time.Duration `yaml:"review_after"`
	WatchFor       time.Duration `yaml:"watch_for"`
	OpenOperations int           `yaml:"open_operations"`
	Waiters        int           `yaml:"waiters"`
}

// BrowserPay is the browser_pay section.
type BrowserPay struct {
	Enabled           bool          `yaml:"enabled"`
	CredentialTTL     time.Duration `yaml:"credential_ttl"`
	ReportWindow      time.Duration `yaml:"report_window"`
	PublicKeys        []PublicKey   `yaml:"public_keys"`
	RequireEncryption bool          `yaml:"require_encryption"`

	// Keys are PublicKeys, read, by client id.
	Keys map[string]*rsa.PublicKey `yaml:"-"`
}

// PublicKey names the file of the key for one client's cards.
type PublicKey struct {
	ClientID string `yaml:"client_id"`
	File     string `yaml:"file"`
}

// Stripe is the stripe section.
type Stripe struct {
	SecretKey     string `yaml:"secret_key"`
	SecretKeyFile string `yaml:"secret_key_file"`
	BaseURL       string `yaml:"base_url"`
}

// Live reports whether the key moves real money.
func (s Stripe) Live() bool { return strings.Contains(s.SecretKey, "_live_") }

// UCP is the ucp section.
type UCP struct {
	ProfileURL string `yaml:"profile_url"`
}

// Ntfy is the ntfy section.
type Ntfy struct {
	Server    string  `yaml:"server"`
	Token     string  `yaml:"token"`
	TokenFile string  `yaml:"token_file"`
	Topics    []Topic `yaml:"topics"`
}

// Topic is where one owner's notices go.
type Topic struct {
	Owner string `yaml:"owner"`
	Topic string `yaml:"topic"`
}

// Retention is the retention section.
type Retention struct {
	Audit     time.Duration `yaml:"audit"`
	Abandoned time.Duration `yaml:"abandoned"`
}

// Metrics is the metrics section.
type Metrics struct {
	Listen string `yaml:"listen"`
}

// Webhook is the recipient of one client's messages.
type Webhook struct {
	ClientID   string `yaml:"client_id"`
	URL        string `yaml:"url"`
	Secret     string `yaml:"secret"`
	SecretFile string `yaml:"secret_file"`
}

// Sandbox is the sandbox section.
type Sandbox struct {
	OpeningBalance string         `yaml:"opening_balance"`
	Currency       money.Currency `yaml:"currency"`
	Latency        time.Duration  `yaml:"latency"`

	// Opening is OpeningBalance, read in Currency.
	Opening money.Money `yaml:"-"`
}
