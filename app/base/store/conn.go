package store

import (
	"context"
	"database/sql"
	"strings"
)

// conn is one SQLite connection, opened on first use, with its prepared
// statements. The driver caches none itself.
type conn struct {
	pool       *sql.DB
	raw        *sql.Conn
	statements map[string]*sql.Stmt
	// trace, if set, is told of each statement as it is first prepared.
	trace func(query string)
}

// Statements never get a context that can be cancelled: SQLite ends an
// interrupted transaction silently, and later statements would autocommit.
var uninterrupted = context.Background()

func (c *conn) prepare(query string) (*sql.Stmt, error) {
	if statement, ok := c.statements[query]; ok {
		return statement, nil
	}
	if c.raw == nil {
		raw, err := c.pool.Conn(uninterrupted)
		if err != nil {
			return nil, err
		}
		c.raw, c.statements = raw, map[string]*sql.Stmt{}
	}
	// Trailing space would make the driver compile the statement on every use.
	statement, err := c.raw.PrepareContext(uninterrupted, strings.TrimSpace(query))
	if err != nil {
		return nil, err
	}
	if c.statements[query] = statement; c.trace != nil {
		c.trace(query)
	}
	return statement, nil
}

// rollback ends the transaction. It fails only if SQLite has already done so.
func (c *conn) rollback() { _ = (&Tx{conn: c}).Exec("ROLLBACK") }

func (c *conn) close() {
	for _, statement := range c.statements {
		_ = statement.Close()
	}
	if c.raw != nil {
		_ = c.raw.Close()
	}
}
