package audit

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"purser/app/base/store"
)

// Head is the end of the chain. Kept elsewhere, it shows whether the log up to it was later rewritten.
type Head struct {
	ID   int64
	Hash []byte
}

func (h Head) String() string { return fmt.Sprintf("%d:%x", h.ID, h.Hash) }

// after returns the head once e is added.
func (h Head) after(e Entry) Head {
	linked := binary.BigEndian.AppendUint64(append(make([]byte, 0, 256), h.Hash...), uint64(h.ID+1))
	linked = binary.BigEndian.AppendUint64(linked, uint64(e.At.UnixMilli()))
	for _, field := range []string{e.WalletID, e.ConnectionID, e.Action, e.Subject, e.Outcome} {
		linked = append(binary.AppendUvarint(linked, uint64(len(field))), field...)
	}
	sum := sha256.Sum256(linked)
	return Head{h.ID + 1, sum[:]}
}

func anchor(tx *store.Tx) (h Head, err error) {
	err = tx.Row(`SELECT id, hash FROM audit_anchor`).Scan(&h.ID, &h.Hash)
	return h, err
}

// Record adds a row to the chain.
func Record(tx *store.Tx, e Entry) error {
	var head Head
	err := tx.Row(`SELECT id, hash FROM audit ORDER BY id DESC LIMIT 1`).Scan(&head.ID, &head.Hash)
	if errors.Is(err, store.ErrNoRows) {
		head, err = anchor(tx)
	}
	if err != nil {
		return err
	}
	e.At, e.ConnectionID, e.Outcome = tx.Now, cmp.Or(e.ConnectionID, e.WalletID), cmp.Or(e.Outcome, OK)
	head = head.after(e)
	return tx.Exec(`INSERT INTO audit (id, at, wallet_id, connection_id, action, subject, outcome, hash) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		head.ID, e.At, e.WalletID, e.ConnectionID, e.Action, e.Subject, e.Outcome, head.Hash)
}

// Prune deletes some of the oldest rows if they are older than keep, and returns how many.
func Prune(tx *store.Tx, keep time.Duration) (int64, error) {
	oldest, err := store.All(tx, scanEntry, selectEntry+`ORDER BY id LIMIT ?`, store.PruneBatch)
	// Only an unbroken run from the start can go, or the chain would have a hole.
	if fresh := slices.IndexFunc(oldest, func(e Entry) bool { return tx.Now.Sub(e.At) < keep }); fresh >= 0 {
		oldest = oldest[:fresh]
	}
	if err != nil || len(oldest) == 0 {
		return 0, err
	}
	last := oldest[len(oldest)-1].ID
	if err := tx.Exec(`UPDATE audit_anchor SET (id, hash) = (SELECT id, hash FROM audit WHERE id = ?)`, last); err != nil {
		return 0, err
	}
	return tx.Count(`DELETE FROM audit WHERE id <= ?`, last)
}

// Verify walks the chain and returns its head. If an earlier head is given, the chain must pass through it.
func Verify(tx *store.Tx, earlier string) (Head, error) {
	head, err := anchor(tx)
	if err != nil {
		return head, err
	}
	earlierID, _, _ := strings.Cut(earlier, ":")
	mark, _ := strconv.ParseInt(earlierID, 10, 64)
	passed := earlier == "" || head.String() == earlier
	err = store.Each(tx, func(row store.Row) error {
		var e Entry
		var hash []byte
		if err := row.Scan(&e.ID, &e.At, &e.WalletID, &e.ConnectionID, &e.Action, &e.Subject, &e.Outcome, &hash); err != nil {
			return err
		}
		if head = head.after(e); head.ID != e.ID || !bytes.Equal(head.Hash, hash) {
			return fmt.Errorf("row %d was changed, added or removed", head.ID)
		}
		passed = passed || head.ID == mark && head.String() == earlier
		return nil
	}, `SELECT id, at, wallet_id, connection_id, action, subject, outcome, hash FROM audit ORDER BY id`)
	if err == nil && !passed {
		err = fmt.Errorf("the chain does not pass through %s: it was rewritten or cut short, or that row is older than retention.audit", earlier)
	}
	return head, err
}
