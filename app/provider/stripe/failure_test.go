package stripe_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	sdk "github.com/stripe/stripe-go/v85"

	"purser/app/apptest"
	"purser/app/base/answer"
	"purser/app/provider/issuertest"
	"purser/app/provider/stripe"
	"purser/app/provider/stripe/stripetest"
)

func TestAKeyMakesOneCardWhateverGoesWrong(t *testing.T) {
	for name, fail := range map[string]func(*stripetest.Server, string, int){
		"a lost answer":          (*stripetest.Server).LoseAnswers,
		"a 500 after the work":   (*stripetest.Server).FailAfter,
		"a 500 without the work": (*stripetest.Server).FailBefore,
	} {
		for _, dayLater := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, a day later %t", name, dayLater), func(t *testing.T) {
				f := start(t)
				twice := func(create func() (string, error)) string {
					fail(f.fake, stripetest.Writes, 1)
					_, err := create()
					unknown(t, err)
					if dayLater {
						f.fake.ForgetKeys()
					}
					id, err := create()
					apptest.Must(t, err)
					return id
				}
				f.request.HolderID = twice(func() (string, error) { return f.AddHolder(t.Context(), "second", issuertest.Holder) })
				cardID := twice(func() (string, error) { return f.Issue(t.Context(), "card", f.request) })
				apptest.Equal(t, "holders", len(f.fake.Holders()), 2)
				apptest.Equal(t, "cards", len(f.fake.Cards()), 1)
				apptest.Equal(t, "the card", cardID, f.fake.Cards()[0].ID)
			})
		}
	}
}

func TestConcurrentCallersGetOneCardAfterA500(t *testing.T) {
	f := start(t)
	f.fake.FailBefore(stripetest.Writes, 1)
	_, err := f.Issue(t.Context(), "card", f.request)
	unknown(t, err)
	ids, errs := make([]string, 8), make([]error, 8)
	apptest.AtOnce(len(ids), func(i int) { ids[i], errs[i] = f.Issue(t.Context(), "card", f.request) })
	apptest.Must(t, errors.Join(errs...))
	apptest.Equal(t, "cards", len(f.fake.Cards()), 1)
	for _, id := range ids {
		apptest.Equal(t, "the card", id, f.fake.Cards()[0].ID)
	}
}

func TestCloseGetsPastAStored500(t *testing.T) {
	f := start(t)
	card := f.issue()
	f.fake.FailBefore(stripetest.Writes, 1)
	unknown(t, f.Close(t.Context(), card.ID))
	f.fake.Refuse(stripetest.Writes, 1, http.StatusBadRequest, "", "Not now.")
	refusal(t, f.Close(t.Context(), card.ID))
	apptest.Must(t, f.Close(t.Context(), card.ID))
	apptest.Equal(t, "active", f.fake.Cards()[0].Active, false)
}

func TestRateLimits(t *testing.T) {
	f := start(t)
	f.fake.RateLimit(stripetest.Writes, 3)
	card := f.issue()

	f.fake.RateLimit(stripetest.AnyRequest, 1000)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	err := f.Close(ctx, card.ID)
	unknown(t, err)
	apptest.Equal(t, "ended by the deadline", errors.Is(err, context.DeadlineExceeded), true)
}

func TestOnlyAJudgedRequestIsANo(t *testing.T) {
	for _, c := range []struct {
		route    string
		status   int
		code     sdk.ErrorCode
		definite bool
	}{
		{stripetest.Writes, 400, sdk.ErrorCodeParameterMissing, true},
		{stripetest.Writes, 402, "", true},
		{stripetest.Writes, 404, sdk.ErrorCodeResourceMissing, true},
		{stripetest.Writes, 404, "", false},
		{stripetest.Writes, 400, sdk.ErrorCodeIdempotencyKeyInUse, false},
		{stripetest.Writes, 401, "", false},
		{stripetest.Writes, 403, "", false},
		{stripetest.Writes, 409, "", false},
		{stripetest.Writes, 503, "", false},
		{stripetest.Reads, 400, "", false},
	} {
		t.Run(fmt.Sprint(c.route, c.status, " ", c.code), func(t *testing.T) {
			f := start(t)
			f.fake.Refuse(c.route, 1, c.status, c.code, "No.")
			_, err := f.Issue(t.Context(), "card", f.request)
			if c.definite {
				refusal(t, err)
			} else {
				unknown(t, err)
			}
		})
	}
}

const number, securityCode = "4242424242424242", "987"

func noSecrets(t *testing.T, err error) {
	t.Helper()
	text := err.Error()
	if no, refused := answer.Refused(err); refused {
		text += no.Code + no.Detail
	}
	for _, secret := range []string{"sk_test", "Only", "4242", " " + securityCode, `"` + securityCode} {
		if strings.Contains(text, secret) {
			t.Fatalf("%q is in: %s", secret, text)
		}
	}
}

func TestStripesMessagesLoseTheirSecrets(t *testing.T) {
	f := start(t)
	card := f.issue()
	for _, status := range []int{400, 401, 403, 500} {
		f.fake.Refuse(stripetest.Reads, 1, status, "", fmt.Sprintf("Trouble with %s, 'sk_test_*****Only', %s, 4242 4242 4242 4242 and %s.", stripetest.Key, number, securityCode))
		_, err := f.Reveal(t.Context(), card.ID)
		apptest.Contains(t, fmt.Sprint(err), "Trouble with")
		noSecrets(t, err)
	}
}

func TestOtherAnswersAreUnknownAndNotQuoted(t *testing.T) {
	card := fmt.Sprintf(`{"number": %q, "cvc": %q`, number, securityCode)
	for name, response := range map[string]string{
		"broken JSON":     "HTTP/1.0 200 OK\r\n\r\n" + card,
		"an empty object": "HTTP/1.0 200 OK\r\n\r\n{}",
		"a proxy's 400":   "HTTP/1.0 400 Bad Request\r\n\r\n" + card + "}",
		"a redirect":      "HTTP/1.0 307 Temporary Redirect\r\nLocation: /" + number + "\r\n\r\n",
		"not HTTP":        card + "}\r\n\r\n",
		"silence":         "",
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				if response == "" {
					<-r.Context().Done()
				} else if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
					_, _ = io.WriteString(conn, response)
					_ = conn.Close()
				}
			}))
			defer server.Close()
			issuer := stripe.New(stripe.Config{SecretKey: stripetest.Key, BaseURL: server.URL, HTTP: &http.Client{Timeout: 100 * time.Millisecond}})
			_, issuing := issuer.Issue(t.Context(), "card", issuertest.Request("ich_1", 2500))
			_, revealing := issuer.Reveal(t.Context(), "ic_1")
			_, reading := issuer.Activity(t.Context(), "ic_1")
			for _, err := range []error{issuing, revealing, reading, issuer.Close(t.Context(), "ic_1")} {
				unknown(t, err)
				noSecrets(t, err)
			}
		})
	}
}

func TestCheck(t *testing.T) {
	refuse := func(route string, status int, message string) func(*stripetest.Server) {
		return func(fake *stripetest.Server) { fake.Refuse(route, 1, status, "", message) }
	}
	for _, c := range []struct {
		key         string
		arrange     func(*stripetest.Server)
		want        string
		unreachable bool
	}{
		{key: "pk_test_stripetestOnly", want: "publishable"},
		{key: stripetest.Key + "\n", want: "malformed"},
		{key: "sk_test_wrongOnly", want: "rejected"},
		{stripetest.Key, refuse(stripetest.Reads, 400, "Your account is not set up to use Issuing."), "does not have Issuing enabled", false},
		{stripetest.Key, refuse("GET /v1/issuing/transactions", 403, "No."), "permission to read Issuing transactions", false},
		{stripetest.Key, refuse("POST /v1/issuing/cards", 403, "No."), "permission to write Issuing cards", false},
		{stripetest.Key, refuse(stripetest.Reads, 503, "Down."), "could not be checked", true},
		{stripetest.Key, func(fake *stripetest.Server) { fake.LoseAnswers(stripetest.Writes, 1) }, "could not be checked", true},
	} {
		t.Run(c.want, func(t *testing.T) {
			fake := stripetest.New(t)
			if c.arrange != nil {
				c.arrange(fake)
			}
			err := stripe.New(stripe.Config{SecretKey: c.key, BaseURL: fake.URL}).Check(t.Context())
			apptest.Contains(t, fmt.Sprint(err), c.want)
			apptest.Equal(t, "unreachable", errors.Is(err, stripe.ErrUnreachable), c.unreachable)
			noSecrets(t, err)
			apptest.Must(t, stripe.New(configFor(fake)).Check(t.Context()))
		})
	}
}
