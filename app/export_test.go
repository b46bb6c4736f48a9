package app

// For the tests that stand outside the package, as they use apptest.
var (
	Commands   = commands
	Migrations = migrations
	Verify     = verify
)
