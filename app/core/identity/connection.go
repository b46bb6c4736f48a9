package identity

import (
	"time"

	"purser/app/base/fault"
	"purser/app/base/id"
	"purser/app/base/store"
)

// Connection is one client's access to one wallet, or one personal token.
type Connection struct {
	ID       string
	WalletID string
	// ClientID is empty for a personal token.
	ClientID string
	Name     string
	// Scopes is the most that any of its tokens has.
	Scopes Scopes
	// Bound is false while the owner allows searching only.
	Bound bool
	// Revision counts changes to the connection and to its standing mandate.
	Revision  int
	CreatedAt time.Time
	RevokedAt time.Time
}

var errNoConnection = fault.New(fault.NotFound, "There is no such connection.")

// NewConnection returns a connection that is not yet saved.
func NewConnection(tx *store.Tx, walletID, clientID string) Connection {
	return Connection{ID: id.New("con"), WalletID: walletID, ClientID: clientID, CreatedAt: tx.Now}
}

// Revoked reports whether the owner has ended the connection.
func (c Connection) Revoked() bool { return !c.RevokedAt.IsZero() }

// Personal reports whether the connection is a personal token.
func (c Connection) Personal() bool { return c.ClientID == "" }

// Save writes the connection as its next revision.
func (c *Connection) Save(tx *store.Tx) error {
	c.Revision++
	return tx.Exec(`
		INSERT INTO connections (`+connectionColumns+`) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET name = excluded.name, scopes = excluded.scopes, bound = excluded.bound,
			revision = excluded.revision, revoked_at = excluded.revoked_at`,
		c.ID, c.WalletID, c.ClientID, c.Name, c.Scopes, c.Bound, c.Revision, c.CreatedAt, c.RevokedAt)
}

const connectionColumns = `id, wallet_id, client_id, name, scopes, bound, revision, created_at, revoked_at`

func scanConnection(row store.Row) (Connection, error) {
	var c Connection
	err := row.Scan(&c.ID, &c.WalletID, &c.ClientID, &c.Name, &c.Scopes, &c.Bound, &c.Revision, &c.CreatedAt, &c.RevokedAt)
	return c, store.Missing(err, errNoConnection)
}

// LoadConnection reads one of the wallet's connections.
func LoadConnection(tx *store.Tx, walletID, connectionID string) (Connection, error) {
	return scanConnection(tx.Row(`SELECT `+connectionColumns+` FROM connections WHERE id = ? AND wallet_id = ?`, connectionID, walletID))
}

// LatestConnection finds the client's newest live connection to the wallet.
func LatestConnection(tx *store.Tx, walletID, clientID string) (c Connection, found bool, err error) {
	c, err = scanConnection(tx.Row(`SELECT `+connectionColumns+` FROM connections
		WHERE wallet_id = ? AND client_id = ? AND revoked_at IS NULL ORDER BY id DESC LIMIT 1`, walletID, clientID))
	if fault.Is(err, fault.NotFound) {
		return c, false, nil
	}
	return c, err == nil, err
}

// Connections lists the wallet's connections, revoked ones too, newest first.
func Connections(tx *store.Tx, walletID string) ([]Connection, error) {
	return store.All(tx, scanConnection, `SELECT `+connectionColumns+` FROM connections WHERE wallet_id = ? ORDER BY id DESC`, walletID)
}
