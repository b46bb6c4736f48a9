package app

// migrations upgrade a database that an earlier release wrote: the first takes
// format 1 to format 2. Each must end at what schema.sql makes, and once
// released it never changes. TestEveryFormatOpensWhole holds them to that.
var migrations []string
