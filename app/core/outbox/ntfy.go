package outbox

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"purser/app/base/weburl"
)

// ToOwner names the recipient of an owner's notices.
func ToOwner(nameKey string) string { return "owner:" + nameKey }

// Notice is a few words for an owner, and the page that they are about.
type Notice struct {
	Title string `json:"title"`
	Text  string `json:"text"`
	// Link is a path on this site.
	Link string `json:"link"`
}

// Ntfy is a recipient that pushes notices to one topic of an ntfy server.
type Ntfy struct {
	Server, Topic string
	// Token is for a server that wants one.
	Token string
	Site  weburl.Site
}

// Request publishes as JSON, so that no text has to survive a header.
func (n Ntfy) Request(ctx context.Context, body []byte, _ time.Time) (*http.Request, error) {
	var notice Notice
	if err := json.Unmarshal(body, &notice); err != nil {
		return nil, err
	}
	body, err := json.Marshal(struct {
		Topic   string `json:"topic"`
		Title   string `json:"title"`
		Message string `json:"message"`
		Click   string `json:"click"`
	}{n.Topic, notice.Title, notice.Text, n.Site.URL(notice.Link)})
	if err != nil {
		return nil, err
	}
	request, err := postJSON(ctx, n.Server, body)
	if err == nil && n.Token != "" {
		request.Header.Set("Authorization", "Bearer "+n.Token)
	}
	return request, err
}
