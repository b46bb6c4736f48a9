package outbox

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// ToClient names the recipient of an OAuth client's messages.
func ToClient(clientID string) string { return "client:" + clientID }

// Webhook is a recipient that gets signed JSON.
type Webhook struct{ URL, Secret string }

// Request signs each attempt afresh; the body never changes.
func (w Webhook) Request(ctx context.Context, body []byte, now time.Time) (*http.Request, error) {
	request, err := postJSON(ctx, w.URL, body)
	if err != nil {
		return nil, err
	}
	timestamp, nonce := strconv.FormatInt(now.Unix(), 10), rand.Text()
	mac := hmac.New(sha256.New, []byte(w.Secret))
	mac.Write(fmt.Appendf(nil, "%s.%s.%x", timestamp, nonce, sha256.Sum256(body)))
	request.Header.Set("Purser-Timestamp", timestamp)
	request.Header.Set("Purser-Nonce", nonce)
	request.Header.Set("Purser-Signature", hex.EncodeToString(mac.Sum(nil)))
	return request, nil
}
