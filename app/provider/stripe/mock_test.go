package stripe_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"purser/app/apptest"
	"purser/app/provider/issuertest"
	"purser/app/provider/stripe"
	"purser/app/provider/stripe/stripetest"
)

// startMock returns the address of stripe-mock, which checks requests against Stripe's OpenAPI file.
func startMock(t *testing.T) string {
	// Given no address for HTTPS, it would listen for that on every interface.
	mock := exec.CommandContext(t.Context(), apptest.Program(t, "stripe-mock"), "-http-addr", "127.0.0.1:0", "-https-addr", "127.0.0.1:0")
	output, err := mock.StdoutPipe()
	apptest.Must(t, err)
	apptest.Must(t, mock.Start())
	t.Cleanup(func() { _ = mock.Wait() }) // it is killed as the test ends
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if address, found := strings.CutPrefix(lines.Text(), "Listening for HTTP at address: "); found {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return address
		}
	}
	t.Fatal("stripe-mock ended before it listened")
	return ""
}

// mirror shows each request to stripe-mock before sending it on, since stripe-mock keeps no state to run a suite on.
type mirror struct {
	address string
	checked int
	paged   bool
	faults  []string
}

func (m *mirror) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		var err error
		if body, err = io.ReadAll(r.Body); err != nil {
			return nil, err
		}
	}
	send := func(host string) (*http.Response, error) {
		copied := r.Clone(r.Context())
		copied.URL.Host, copied.Body = host, io.NopCloser(bytes.NewReader(body))
		return http.DefaultTransport.RoundTrip(copied)
	}
	verdict, err := send(m.address)
	if err != nil {
		return nil, err
	}
	defer verdict.Body.Close()
	reason, err := io.ReadAll(verdict.Body)
	if err != nil {
		return nil, err
	}
	m.checked++
	m.paged = m.paged || r.URL.Query().Has("starting_after")
	if verdict.StatusCode != http.StatusOK {
		m.faults = append(m.faults, fmt.Sprintf("%s %s %s: %s", r.Method, r.URL.RequestURI(), body, reason))
	}
	return send(r.URL.Host)
}

func TestStripeMock(t *testing.T) {
	address := startMock(t)

	t.Run("accepts every request of the issuer and of the test helpers", func(t *testing.T) {
		fake, m := stripetest.New(t), &mirror{address: address}
		fake.SetPageSize(2)
		config := configFor(fake)
		config.HTTP = &http.Client{Transport: m}
		runWithTestHelpers(t, config)
		apptest.Equal(t, "refused requests", m.faults, nil)
		apptest.Equal(t, "a later page was asked for", m.paged, true)
		t.Logf("stripe-mock accepted %d requests", m.checked)
	})

	t.Run("refuses a misspelled parameter", func(t *testing.T) {
		m := &mirror{address: address}
		form := url.Values{"currency": {"usd"}, "type": {"virtual"}, "lifecycle_controls[cancel_after][payments]": {"1"}}
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, stripetest.New(t).URL+"/v1/issuing/cards", strings.NewReader(form.Encode()))
		apptest.Must(t, err)
		request.Header = http.Header{"Authorization": {"Bearer " + stripetest.Key}, "Content-Type": {"application/x-www-form-urlencoded"}}
		response, err := m.RoundTrip(request)
		apptest.Must(t, err)
		apptest.Must(t, response.Body.Close())
		apptest.Contains(t, strings.Join(m.faults, ""), "validation error")
	})

	t.Run("gives answers that the issuer can read", func(t *testing.T) {
		issuer := stripe.New(stripe.Config{SecretKey: stripetest.Key, BaseURL: "http://" + address})
		apptest.Must(t, issuer.Check(t.Context()))
		holderID, err := issuer.AddHolder(t.Context(), "holder", issuertest.Holder)
		apptest.Must(t, err)
		cardID, err := issuer.Issue(t.Context(), "card", issuertest.Request(holderID, 2500))
		apptest.Must(t, err)
		_, err = issuer.Activity(t.Context(), cardID)
		apptest.Must(t, err)
		apptest.Must(t, issuer.Close(t.Context(), cardID))
		// Its cards have no numbers.
		_, err = issuer.Reveal(t.Context(), cardID)
		apptest.Contains(t, fmt.Sprint(err), "without its number")
	})
}
