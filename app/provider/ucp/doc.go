// Package ucp is the wallet's side of the Universal Commerce Protocol: a
// platform client over REST and MCP, its profile, and the tokens that it pays with.
package ucp
