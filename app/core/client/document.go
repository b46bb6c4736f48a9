package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"purser/app/base/fault"
	"purser/app/base/throttle"
	"purser/app/base/weburl"
)

const (
	documentFreshFor = time.Hour
	documentTimeout  = 5 * time.Second
	maxDocumentBytes = 32 << 10
	maxDocumentURL   = 512
)

// documentURL reads a client id that is the URL of a Client ID Metadata Document.
func documentURL(clientID string) (*url.URL, bool) {
	if !strings.HasPrefix(clientID, "https://") || len(clientID) > maxDocumentURL {
		return nil, false
	}
	u, err := weburl.Parse(clientID)
	return u, err == nil && len(u.Path) > 1 && path.Clean(u.Path) == strings.TrimSuffix(u.Path, "/")
}

// refresh returns the cached client while it is fresh, and also, however stale,
// when its document cannot be fetched.
func (r *Registry) refresh(ctx context.Context, clientID string, cached Client, admit func() error) (Client, error) {
	if r.DB.Now().Sub(cached.savedAt) < documentFreshFor {
		return cached, nil
	}
	fetched, err := r.fetch(ctx, clientID, admit)
	switch {
	case err == nil:
		return fetched, r.save(ctx, fetched)
	case !cached.savedAt.IsZero():
		return cached, nil
	case fault.Is(err, throttle.TooManyAttempts):
		return Client{}, err
	}
	return Client{}, fault.New(Unknown, "The client's metadata document at %s could not be used: %s. Try again%s.", clientID, err, r.alternative())
}

func (r *Registry) alternative() string {
	ids := make([]string, len(r.Configured))
	for i, c := range r.Configured {
		ids[i] = fmt.Sprintf("%q (%s)", c.ID, c.Name)
	}
	if len(ids) == 0 {
		return ""
	}
	return ", or set a pre-registered client id in the app: " + strings.Join(ids, " or ")
}

func (r *Registry) fetch(ctx context.Context, clientID string, admit func() error) (Client, error) {
	if !r.Verified(clientID) {
		if err := admit(); err != nil {
			return Client{}, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, documentTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, clientID, nil)
	if err != nil {
		return Client{}, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := r.Guarded.Do(request)
	if err != nil {
		// The cause would tell a stranger what this network holds.
		return Client{}, errors.New("it is not reachable at a public address")
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return Client{}, fmt.Errorf("its server answered %d", response.StatusCode)
	}
	var metadata Metadata
	if json.NewDecoder(io.LimitReader(response.Body, maxDocumentBytes)).Decode(&metadata) != nil {
		return Client{}, fmt.Errorf("it is not client metadata in JSON of at most %d KB", maxDocumentBytes>>10)
	}
	if metadata.ClientID != clientID {
		return Client{}, errors.New("its client_id is not its own URL")
	}
	c, err := metadata.client(clientID)
	c.Verified = r.Verified(clientID)
	return c, err
}
