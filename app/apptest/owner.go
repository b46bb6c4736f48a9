package apptest

import (
	"maps"
	"net/http"
	"regexp"
	"testing"
	"time"

	"purser/app/drive"
)

// Password is every test owner's password.
const Password = "correct horse battery"

// Site is a running Purser, in this process or another.
type Site struct {
	T testing.TB
	// URL is its public_url, and Address where it listens.
	URL, Address string
	SetupLink    string
	Transport    *http.Transport
}

// Owner is a browser. Its methods end the test on anything unexpected.
type Owner struct {
	*drive.Browser
	t        testing.TB
	Currency string
}

// Stranger returns a browser that has never been here.
func (s *Site) Stranger() *Owner {
	return &Owner{Browser: drive.NewBrowser(s.URL, s.Transport), t: s.T}
}

// SetUp opens the first wallet, for the owner "Admin".
func (s *Site) SetUp(currency string) *Owner { return s.Join(s.SetupLink, "Admin", currency) }

// Join opens a wallet with a setup link.
func (s *Site) Join(link, name, currency string) *Owner {
	s.T.Helper()
	o := s.Stranger()
	o.Currency = currency
	o.Do(link, "Open the wallet", drive.Fields{"name": name, "currency": currency})
	return o
}

// Get opens a page, whatever its status.
func (o *Owner) Get(link string) *drive.Page {
	o.t.Helper()
	page, err := o.Open(o.t.Context(), link)
	Must(o.t, err)
	return page
}

// Try sends a form exactly as given, and returns the page whatever its status.
func (o *Owner) Try(link, button string, fields drive.Fields) *drive.Page {
	o.t.Helper()
	page, err := o.Submit(o.t.Context(), link, button, fields)
	Must(o.t, err)
	return page
}

// Do sends a form with the password. It must succeed.
func (o *Owner) Do(link, button string, fields drive.Fields) *drive.Page {
	o.t.Helper()
	page := o.Try(link, button, WithPassword(fields))
	Must(o.t, page.Err())
	return page
}

// Click presses a button with no password. It must succeed.
func (o *Owner) Click(link, button string) *drive.Page {
	o.t.Helper()
	page := o.Try(link, button, nil)
	Must(o.t, page.Err())
	return page
}

// WithPassword adds the password to fields.
func WithPassword(fields drive.Fields) drive.Fields {
	all := drive.Fields{"password": Password}
	maps.Copy(all, fields)
	return all
}

// AutoPay is consent with a standing mandate. Empty limits are left out.
func AutoPay(total, perPayment, daily string) drive.Fields {
	return drive.Fields{"autopay": "on", "total_limit": total, "per_payment_limit": perPayment, "daily_limit": daily}
}

// Connect connects the pre-registered client "local" as a new agent.
func (o *Owner) Connect(consent drive.Fields, scopes ...string) *Agent {
	o.t.Helper()
	return o.ConnectClient("local", consent, scopes...)
}

// ConnectClient connects any client as a new agent.
func (o *Owner) ConnectClient(clientID string, consent drive.Fields, scopes ...string) *Agent {
	o.t.Helper()
	flow := o.Authorize(clientID, scopes...)
	flow.Endpoint.AuthURL += "?agent=new"
	return o.allow(flow, consent)
}

// Reconnect signs "local" in again, as its newest agent.
func (o *Owner) Reconnect(consent drive.Fields, scopes ...string) *Agent {
	o.t.Helper()
	return o.allow(o.Authorize("local", scopes...), consent)
}

func (o *Owner) allow(flow *drive.Authorization, consent drive.Fields) *Agent {
	o.t.Helper()
	agent, err := flow.Connect(o.t.Context(), WithPassword(consent))
	Must(o.t, err)
	return o.Using(agent.Token)
}

var personalToken = regexp.MustCompile(`purser_pat_\w+`)

// PersonalToken makes a personal token.
func (o *Owner) PersonalToken(name string) string {
	o.t.Helper()
	return personalToken.FindString(o.Do("/app/connect", "Create a token", drive.Fields{"name": name}).Body)
}

// Using returns an agent with this token.
func (o *Owner) Using(token string) *Agent {
	agent := o.Agent(token)
	// It gives up before limits.max_wait, so that a long-poll that is never woken fails its test.
	agent.HTTP.Timeout = 45 * time.Second
	return &Agent{Agent: agent, t: o.t, currency: o.Currency}
}

var setupLink = regexp.MustCompile(`http\S+/app/setup\?token=\w+`)

// Invite has the admin invite another owner, who opens a wallet.
func (s *Site) Invite(admin *Owner, name, currency string) *Owner {
	s.T.Helper()
	return s.Join(setupLink.FindString(admin.Do("/app/owners", "Make an invitation link", nil).Body), name, currency)
}
