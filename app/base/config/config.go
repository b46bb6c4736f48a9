// Package config reads Purser's settings. Their defaults and meanings are
// written once, in config.example.yaml.
package config

import (
	"log/slog"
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
	OpenOrders    int           `yaml:"open_orders"`
	ConfirmWindow time.Duration `yaml:"confirm_window"`
	MaxWait       time.Duration `yaml:"max_wait"`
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

	// Opening is OpeningBalance, read in Currency.
	Opening money.Money `yaml:"-"`
}
