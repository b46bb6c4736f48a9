// Package rules is what a model is taught about the wallet. The rules resource,
// the manifest and the installable skill all come from this one text.
package rules

import (
	_ "embed"
	"fmt"
	"strings"

	"golang.org/x/mod/semver"
)

const (
	// URI is the MCP resource that holds the rules.
	URI = "clink://skill/rules"
	// Version is that of the rules. Raise it with any change to them.
	Version = "1.2.1"
	// MinVersion is the oldest installed skill that still leads a model right.
	MinVersion = "1.0.0"
)

// Markdown is the rules.
//
//go:embed rules.md
var Markdown string

// Skill returns SKILL.md for the server at endpoint.
func Skill(endpoint string) string {
	return fmt.Sprintf(`---
name: purser
description: Pay for things from the user's Purser wallet, within the limits they set. Use when asked to buy, book, tip, pay or get a refund.
metadata:
  version: %s
---

Connect to the MCP server at %s. Once per session, call get_skill_manifest with
skill_version "%[1]s" and include_rules true. The rules it returns replace those below.

%[3]s`, Version, endpoint, Markdown)
}

// Status compares an installed skill's version with this server's, and says what to do about it.
func Status(installed string) (status, advice string) {
	version := "v" + strings.TrimPrefix(installed, "v")
	switch {
	case !semver.IsValid(version):
		return "unknown", "No skill version that this server can read was given. Follow the server's rules."
	case semver.Compare(version, "v"+MinVersion) < 0:
		return "unsupported", "The installed skill is too old to follow. Use the server's rules, and reinstall the skill."
	case semver.Compare(version, "v"+Version) < 0:
		return "outdated", "A newer skill is available. The server's rules take precedence; reinstall the skill when you can."
	}
	return "up_to_date", "The installed skill is current. The server's rules still take precedence."
}
