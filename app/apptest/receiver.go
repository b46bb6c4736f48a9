package apptest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// WebhookSecret signs the messages for a Receiver.
const WebhookSecret = "a shared secret"

// Receiver is a loopback server that records what it is sent.
type Receiver struct {
	URL string

	t        testing.TB
	mu       sync.Mutex
	failures int
	got      []Delivery
}

// Delivery is one request to a Receiver.
type Delivery struct {
	Path   string
	Header http.Header
	Body   []byte
}

// Receive starts a receiver that fails its first so many requests.
func Receive(t testing.TB, failures int) *Receiver {
	r := &Receiver{t: t, failures: failures}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.got = append(r.got, Delivery{request.URL.Path, request.Header, body}); len(r.got) <= r.failures {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// Setting makes this the recipient for the client "local".
func (r *Receiver) Setting() string {
	return fmt.Sprintf("WEBHOOKS=[{client_id: local, url: '%s', secret: '%s'}]", r.URL, WebhookSecret)
}

// Deliveries returns all that has arrived.
func (r *Receiver) Deliveries() []Delivery {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.got)
}

// Await waits until at least count requests have arrived.
func (r *Receiver) Await(count int) []Delivery {
	r.t.Helper()
	Eventually(r.t, fmt.Sprint(count, " messages arrive"), func() bool { return len(r.Deliveries()) >= count })
	return r.Deliveries()
}

// Verified checks a delivery's signature as the docs describe it, and decodes its body.
func Verified[Message any](t testing.TB, d Delivery) (message Message) {
	t.Helper()
	bodyHash := sha256.Sum256(d.Body)
	mac := hmac.New(sha256.New, []byte(WebhookSecret))
	mac.Write([]byte(d.Header.Get("Purser-Timestamp") + "." + d.Header.Get("Purser-Nonce") + "." + hex.EncodeToString(bodyHash[:])))
	Equal(t, "the signature", d.Header.Get("Purser-Signature"), hex.EncodeToString(mac.Sum(nil)))
	Must(t, json.Unmarshal(d.Body, &message))
	return message
}
