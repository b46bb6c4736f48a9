package identity

import (
	"fmt"
	"strings"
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

// NewConnection returns a connection that is not yet saved. If the wallet
// already has one of that name, it gets a number, so that lists tell them apart.
func NewConnection(tx *store.Tx, walletID, clientID, name string) (Connection, error) {
	others, err := Connections(tx, walletID)
	taken := map[string]bool{}
	for _, other := range others {
		taken[strings.ToLower(other.Name)] = true
	}
	c := Connection{ID: id.New("con"), WalletID: walletID, ClientID: clientID, Name: name, CreatedAt: tx.Now}
	for n := 2; taken[strings.ToLower(c.Name)]; n++ {
		c.Name = fmt.Sprintf("%s (%d)", name, n)
	}
	return c, err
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
		ON CONFLICT (id) DO UPDATE SET scopes = excluded.scopes, bound = excluded.bound,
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

// LiveConnections lists a client's connections to the wallet that are not revoked, newest first.
func LiveConnections(tx *store.Tx, walletID, clientID string) ([]Connection, error) {
	return store.All(tx, scanConnection, `SELECT `+connectionColumns+` FROM connections
		WHERE wallet_id = ? AND client_id = ? AND revoked_at IS NULL ORDER BY id DESC`, walletID, clientID)
}

// Connections lists the wallet's connections, revoked ones too, newest first.
func Connections(tx *store.Tx, walletID string) ([]Connection, error) {
	return store.All(tx, scanConnection, `SELECT `+connectionColumns+` FROM connections WHERE wallet_id = ? ORDER BY id DESC`, walletID)
}
