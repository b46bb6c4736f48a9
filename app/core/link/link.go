// Package link tells an agent how an owner link ended. The agent starts a Link
// by adding a state to a link that Purser gave it; the first result stands.
package link

import (
	"context"
	"time"

	"purser/app/base/fault"
	"purser/app/base/id"
	"purser/app/base/store"
	"purser/app/core/identity"
	"purser/app/core/outbox"
)

const maxStateLength = 512

// Intent is what the owner was asked to do.
type Intent string

// The intents.
const (
	Bind    Intent = "bind"
	Approve Intent = "approve"
	Confirm Intent = "confirm"
	Card    Intent = "card"
)

// Status is how a Link ended.
type Status string

// The statuses. Only Expired may be tried again: Cancelled is the owner's decision.
const (
	Completed Status = "completed"
	Cancelled Status = "cancelled"
	Expired   Status = "expired"
	Failed    Status = "failed"
)

// Result is the link.result message, the same on every channel.
type Result struct {
	Type        string `json:"type"`
	State       string `json:"state"`
	Intent      Intent `json:"intent"`
	Status      Status `json:"status"`
	Retryable   bool   `json:"retryable"`
	OrderID     string `json:"order_id,omitempty"`
	OperationID string `json:"operation_id,omitempty"`
}

// Link is one state, and the result that it has or waits for.
type Link struct {
	// Subject is the id of the approval, Operation or connection that decides it.
	Subject     string
	RedirectURI string
	Result      Result
	ExpiresAt   time.Time

	id, clientID string
}

// Service records Links and queues their results.
type Service struct {
	DB     *store.DB
	Outbox *outbox.Outbox
}

// Open records that the owner has opened l, and returns it as it stands. If its
// state was first used for something else, it returns nil: that Link keeps it.
// ended is how the subject has already been decided, if it has.
func (s *Service) Open(tx *store.Tx, connection identity.Connection, l Link, ended Status) (*Link, error) {
	if len(l.Result.State) > maxStateLength {
		return nil, fault.New(fault.Invalid, "The link's state is longer than %d bytes. Ask the agent for a new link.", maxStateLength)
	}
	l.Result.Type = "link.result"
	err := tx.Exec(`
		INSERT INTO links (id, connection_id, client_id, state, subject, redirect_uri, result, due_at, created_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (connection_id, state) DO NOTHING`,
		id.New("lnk"), connection.ID, connection.ClientID, l.Result.State, l.Subject, l.RedirectURI, store.JSON(l.Result), l.ExpiresAt, tx.Now)
	if err == nil && ended != "" {
		err = s.Settle(tx, l.Subject, ended)
	}
	if err != nil {
		return nil, err
	}
	stored, err := scan(tx.Row(selectLink+`WHERE connection_id = ? AND state = ? AND subject = ?`, connection.ID, l.Result.State, l.Subject))
	return stored, store.Missing(err, nil)
}

// Settle gives a result to every open Link on the subject.
func (s *Service) Settle(tx *store.Tx, subject string, status Status) error {
	return s.settle(tx, status, `WHERE subject = ? AND due_at IS NOT NULL`, subject)
}

// Due lists the Links whose time has run out.
func Due(tx *store.Tx, limit int) ([]string, error) {
	return store.All(tx, store.Column[string], `SELECT id FROM links WHERE due_at <= ? ORDER BY due_at LIMIT ?`, tx.Now, limit)
}

// Expire ends a due Link.
func (s *Service) Expire(ctx context.Context, linkID string) error {
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		return s.settle(tx, Expired, `WHERE id = ? AND due_at IS NOT NULL`, linkID)
	})
}

func (s *Service) settle(tx *store.Tx, status Status, where, key string) error {
	open, err := store.All(tx, scan, selectLink+where, key)
	if err != nil {
		return err
	}
	for _, l := range open {
		l.Result.Status, l.Result.Retryable = status, status == Expired
		if err := tx.Exec(`UPDATE links SET result = ?, due_at = NULL WHERE id = ?`, store.JSON(l.Result), l.id); err != nil {
			return err
		}
		if err := s.Outbox.Queue(tx, outbox.ToClient(l.clientID), l.Result); err != nil {
			return err
		}
	}
	return nil
}

const selectLink = `SELECT id, client_id, subject, redirect_uri, result, due_at FROM links `

func scan(row store.Row) (*Link, error) {
	var l Link
	if err := row.Scan(&l.id, &l.clientID, &l.Subject, &l.RedirectURI, store.JSON(&l.Result), &l.ExpiresAt); err != nil {
		return nil, err
	}
	return &l, nil
}

// Prune deletes some Links that ended and are older than keep, and returns how many.
func Prune(tx *store.Tx, keep time.Duration) (int64, error) {
	return tx.Count(`DELETE FROM links WHERE rowid IN (SELECT rowid FROM links WHERE due_at IS NULL AND created_at < ? LIMIT ?)`, tx.Now.Add(-keep), store.PruneBatch)
}
