// Package outbox sends messages that must survive a restart. A message is
// queued by the transaction that causes it, and sent until it is accepted.
package outbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"purser/app/base/id"
	"purser/app/base/store"
	"purser/app/core/operation"
)

const (
	firstRetry   = time.Second
	longestRetry = time.Hour
	giveUpAfter  = 72 * time.Hour
)

// Recipient builds the request that delivers a body to one configured address.
type Recipient interface {
	Request(ctx context.Context, body []byte, now time.Time) (*http.Request, error)
}

// Outbox queues and delivers messages for the recipients in the config.
type Outbox struct {
	DB         *store.DB
	HTTP       *http.Client
	Log        *slog.Logger
	Recipients map[string]Recipient
}

// Queue stores a message. It does nothing if the recipient is not configured.
func (o *Outbox) Queue(tx *store.Tx, recipient string, message any) error {
	if o.Recipients[recipient] == nil {
		return nil
	}
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	tx.Changed(operation.DueTopic)
	return tx.Exec(`INSERT INTO outbox (id, recipient, body, due_at, created_at) VALUES (?1, ?2, ?3, ?4, ?4)`,
		id.New("msg"), recipient, body, tx.Now)
}

// Names lists the configured recipients.
func (o *Outbox) Names() []string { return slices.Sorted(maps.Keys(o.Recipients)) }

// Due lists a recipient's messages whose time has come.
func Due(tx *store.Tx, recipient string, limit int) ([]string, error) {
	return store.All(tx, store.Column[string],
		`SELECT id FROM outbox WHERE recipient = ? AND due_at <= ? ORDER BY due_at LIMIT ?`, recipient, tx.Now, limit)
}

// Count counts the messages that are not delivered yet.
func Count(tx *store.Tx) (int, error) {
	return store.Column[int](tx.Row(`SELECT count(*) FROM outbox`))
}

// Prune deletes the messages of recipients that have left the config, once they would have been given up.
func (o *Outbox) Prune(tx *store.Tx) error {
	return tx.Exec(`DELETE FROM outbox WHERE created_at < ? AND recipient NOT IN (SELECT value FROM json_each(?))`,
		tx.Now.Add(-giveUpAfter), store.JSON(append(o.Names(), "")))
}

type message struct {
	recipient string
	body      []byte
	attempts  int
	createdAt time.Time
}

// Deliver makes one attempt at a due message, and schedules the next if it fails.
func (o *Outbox) Deliver(ctx context.Context, messageID string) error {
	m, err := store.Get(ctx, o.DB, func(tx *store.Tx) (m message, err error) {
		err = tx.Row(`SELECT recipient, body, attempts, created_at FROM outbox WHERE id = ?`, messageID).
			Scan(&m.recipient, &m.body, &m.attempts, &m.createdAt)
		return m, err
	})
	if err != nil {
		return store.Missing(err, nil)
	}
	failure := o.send(ctx, m)
	retry := failure != nil && o.DB.Now().Sub(m.createdAt) < giveUpAfter
	if failure != nil {
		o.Log.Warn("a message was not delivered", "recipient", m.recipient, "attempt", m.attempts+1, "will_retry", retry, "error", failure)
	}
	return o.DB.Write(ctx, func(tx *store.Tx) error {
		if !retry {
			return tx.Exec(`DELETE FROM outbox WHERE id = ?`, messageID)
		}
		delay := min(firstRetry<<min(m.attempts, 20), longestRetry)
		return tx.Exec(`UPDATE outbox SET attempts = attempts + 1, due_at = ? WHERE id = ?`, tx.Now.Add(delay), messageID)
	})
}

func (o *Outbox) send(ctx context.Context, m message) error {
	request, err := o.Recipients[m.recipient].Request(ctx, m.body, o.DB.Now())
	if err != nil {
		return err
	}
	response, err := o.HTTP.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body) // so that the connection is reused
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("answered %s", response.Status)
	}
	return nil
}

// withoutURL keeps the address out of the log, as its path or query may be a secret.
func withoutURL(err error) error {
	if cause, ok := errors.AsType[*url.Error](err); ok {
		return cause.Err
	}
	return err
}

func postJSON(ctx context.Context, address string, body []byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err == nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return request, err
}
