package shop

import (
	"time"

	"purser/app/base/answer"
	"purser/app/base/store"
	"purser/app/provider/ucp/wire"
)

const (
	// keepFor is how long an untouched cart or a reply lasts: longer than an owner usually has to approve.
	keepFor = 48 * time.Hour
	// maxKept bounds the open carts, and the replies, that strangers can make the shop store.
	// The oldest make way, since refusing would let a stranger shut the shop for days.
	maxKept = 2000
)

var (
	errNoCart  = &answer.No{Code: "not_found", Detail: "There is no such checkout. It may have expired."}
	errNoOrder = &answer.No{Code: "not_found", Detail: "There is no such order."}
)

func loadCart(tx *store.Tx, id string) (cart, error) {
	var c cart
	err := tx.Row(`SELECT record FROM sandbox_checkouts WHERE id = ? AND (expires_at IS NULL OR expires_at > ?)`, id, tx.Now).Scan(store.JSON(&c))
	return c, store.Missing(err, errNoCart)
}

func (c *cart) save(tx *store.Tx) error {
	isNew := c.ExpiresAt.IsZero() && c.OrderID == ""
	c.ExpiresAt = tx.Now.Add(keepFor)
	if c.OrderID != "" {
		c.ExpiresAt = time.Time{}
	}
	if isNew {
		err := tx.Exec(`DELETE FROM sandbox_checkouts WHERE rowid IN (
			SELECT rowid FROM sandbox_checkouts WHERE expires_at IS NOT NULL ORDER BY expires_at DESC LIMIT -1 OFFSET ?)`, maxKept-1)
		if err != nil {
			return err
		}
	}
	return tx.Exec(`INSERT INTO sandbox_checkouts (id, record, expires_at) VALUES (?, ?, ?)
		ON CONFLICT DO UPDATE SET record = excluded.record, expires_at = excluded.expires_at`, c.ID, store.JSON(c), c.ExpiresAt)
}

func loadOrder(tx *store.Tx, id string) (order, error) {
	var o order
	err := tx.Row(`SELECT record FROM sandbox_orders WHERE id = ?`, id).Scan(store.JSON(&o))
	return o, store.Missing(err, errNoOrder)
}

// save fails for a second order from one cart.
func (o order) save(tx *store.Tx) error {
	return tx.Exec(`INSERT INTO sandbox_orders (id, checkout_id, record) VALUES (?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET record = excluded.record`, o.ID, o.Cart.ID, store.JSON(o))
}

// reply is the answer to a keyed request.
type reply struct {
	// Request is a digest of what was asked.
	Request  []byte
	Checkout wire.Checkout
}

func loadReply(tx *store.Tx, key string) (reply, error) {
	var r reply
	err := tx.Row(`SELECT record FROM sandbox_replies WHERE key = ?`, key).Scan(store.JSON(&r))
	return r, err
}

func (r reply) save(tx *store.Tx, key string) error {
	err := tx.Exec(`DELETE FROM sandbox_replies WHERE rowid IN (
		SELECT rowid FROM sandbox_replies ORDER BY expires_at DESC LIMIT -1 OFFSET ?)`, maxKept-1)
	if err != nil {
		return err
	}
	return tx.Exec(`INSERT INTO sandbox_replies (key, record, expires_at) VALUES (?, ?, ?)`, key, store.JSON(r), tx.Now.Add(keepFor))
}

// Prune deletes the carts and replies that have expired.
func Prune(tx *store.Tx) error {
	if err := tx.Exec(`DELETE FROM sandbox_checkouts WHERE expires_at <= ?`, tx.Now); err != nil {
		return err
	}
	return tx.Exec(`DELETE FROM sandbox_replies WHERE expires_at <= ?`, tx.Now)
}
