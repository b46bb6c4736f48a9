package app

// For the tests that stand outside the package, as they use apptest.
var (
	Migrations = migrations
	Verify     = verify
)
