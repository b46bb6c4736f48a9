// Purser is a self-hosted wallet that lets AI agents spend within limits that its owner sets.
package main

import (
	_ "embed"
	"os"

	"purser/app"
)

var (
	//go:embed schema.sql
	schema string
	//go:embed config.example.yaml
	defaults string
)

func main() { os.Exit(app.Main(app.Assets{Schema: schema, Defaults: defaults})) }
