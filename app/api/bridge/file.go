package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"purser/app/base/weburl"
)

type tokens struct {
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token"`
}

// tokenFile is the path of one server's tokens. It is read and written only under its lock.
type tokenFile string

func newTokenFile(folder string, site weburl.Site) tokenFile {
	return tokenFile(filepath.Join(folder, url.QueryEscape(site.String())+".json"))
}

// lock calls onWait if another bridge holds the lock.
func (f tokenFile) lock(ctx context.Context, onWait func()) (io.Closer, error) {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return nil, fmt.Errorf("there is nowhere to keep a sign-in: %w", err)
	}
	// The file itself is replaced on each write, so it cannot carry the lock.
	lock := flock.New(string(f) + ".lock")
	locked, err := lock.TryLock()
	if err == nil && !locked {
		onWait()
		_, err = lock.TryLockContext(ctx, retryDelay)
	}
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", f, err)
	}
	return lock, nil
}

// read gives no tokens for a file that is missing or damaged: signing in replaces it.
func (f tokenFile) read() (saved tokens, err error) {
	content, err := os.ReadFile(string(f))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return saved, err
	}
	_ = json.Unmarshal(content, &saved)
	return saved, nil
}

// write replaces the file in one step, with mode 0600.
func (f tokenFile) write(saved tokens) error {
	draft, err := os.CreateTemp(filepath.Dir(string(f)), "draft")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(json.NewEncoder(draft).Encode(saved), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), string(f))
}
