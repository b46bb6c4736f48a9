package stripe_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"

	sdk "github.com/stripe/stripe-go/v85"

	"purser/app/base/answer"
	"purser/app/flow/browserpay"
	"purser/app/provider/issuertest"
	"purser/app/provider/stripe"
	"purser/app/provider/stripe/stripetest"
)

func TestSuite(t *testing.T) {
	fake := stripetest.New(t)
	fake.SetPageSize(1)
	fake.RequireTerms()
	issuertest.Run(t, stripe.New(configFor(fake)), fakeMerchant{fake})
}

// Every call is rate-limited and then loses an answer, and is repeated as the flow would repeat it.
func TestSuiteOnABadConnection(t *testing.T) {
	fake := stripetest.New(t)
	issuertest.Run(t, troubled{stripe.New(configFor(fake)), fake}, fakeMerchant{fake})
}

func TestSuiteInStripesTestMode(t *testing.T) {
	key := os.Getenv("STRIPE_TEST_KEY")
	if key == "" {
		t.Skip("set STRIPE_TEST_KEY to run the suite against Stripe")
	}
	if !strings.HasPrefix(key, "sk_test_") && !strings.HasPrefix(key, "rk_test_") {
		t.Fatal("STRIPE_TEST_KEY must be a test key, which starts with sk_test_ or rk_test_")
	}
	runWithTestHelpers(t, stripe.Config{SecretKey: key, BaseURL: sdk.APIURL})
}

func runWithTestHelpers(t *testing.T, config stripe.Config) {
	issuer := stripe.New(config)
	if err := issuer.Check(t.Context()); err != nil {
		t.Fatal(err)
	}
	mode := &testMode{ctx: t.Context(), captures: map[string]string{}}
	mode.client = sdk.NewClient(config.SecretKey, sdk.WithBackends(sdk.NewBackendsWithConfig(&sdk.BackendConfig{
		URL: &config.BaseURL, HTTPClient: config.HTTP, EnableTelemetry: new(false), LeveledLogger: &sdk.LeveledLogger{Level: sdk.LevelNull},
	})))
	issuertest.Run(t, issuer, mode)
}

func configFor(fake *stripetest.Server) stripe.Config {
	return stripe.Config{SecretKey: stripetest.Key, BaseURL: fake.URL}
}

type fakeMerchant struct{ *stripetest.Server }

var _ issuertest.Network = fakeMerchant{}

func (m fakeMerchant) Charge(card issuertest.Card, amount int64) (string, error) {
	return m.Authorize(card.Number, amount)
}

func (m fakeMerchant) ForceCapture(card issuertest.Card, amount int64) error {
	return m.Server.ForceCapture(card.Number, amount)
}

// troubled makes the first try at each call go wrong.
type troubled struct {
	issuer *stripe.Issuer
	fake   *stripetest.Server
}

func twice[T any](fake *stripetest.Server, route string, call func() (T, error)) (T, error) {
	fake.RateLimit(route, 1)
	fake.LoseAnswers(route, 1)
	result, err := call()
	fake.Recover()
	if errors.Is(err, stripe.ErrUnreachable) {
		return call()
	}
	return result, err
}

func (i troubled) AddHolder(ctx context.Context, key string, holder browserpay.Holder) (string, error) {
	return twice(i.fake, stripetest.Writes, func() (string, error) { return i.issuer.AddHolder(ctx, key, holder) })
}

func (i troubled) Issue(ctx context.Context, key string, request browserpay.CardRequest) (string, error) {
	return twice(i.fake, stripetest.Writes, func() (string, error) { return i.issuer.Issue(ctx, key, request) })
}

func (i troubled) Reveal(ctx context.Context, cardID string) (browserpay.Card, error) {
	return twice(i.fake, stripetest.Reads, func() (browserpay.Card, error) { return i.issuer.Reveal(ctx, cardID) })
}

func (i troubled) Close(ctx context.Context, cardID string) error {
	_, err := twice(i.fake, stripetest.Writes, func() (struct{}, error) { return struct{}{}, i.issuer.Close(ctx, cardID) })
	return err
}

func (i troubled) Activity(ctx context.Context, cardID string) (browserpay.Activity, error) {
	return twice(i.fake, http.MethodGet+" /v1/issuing/transactions", func() (browserpay.Activity, error) { return i.issuer.Activity(ctx, cardID) })
}

// testMode plays the merchant through Stripe's test helpers.
type testMode struct {
	ctx    context.Context
	client *sdk.Client
	// captures has a transaction to refund for each captured authorization.
	captures map[string]string
}

var _ issuertest.Network = (*testMode)(nil)

func (m *testMode) Charge(card issuertest.Card, amount int64) (string, error) {
	a, err := m.client.V1TestHelpersIssuingAuthorizations.Create(m.ctx, &sdk.TestHelpersIssuingAuthorizationCreateParams{Card: &card.ID, Amount: &amount})
	if err != nil {
		return "", err
	}
	if !a.Approved {
		no := &answer.No{Code: "declined"}
		for _, request := range a.RequestHistory {
			no.Code = string(request.Reason)
		}
		return "", no
	}
	return a.ID, nil
}

func (m *testMode) Capture(chargeID string, amount int64, final bool) error {
	a, err := m.client.V1TestHelpersIssuingAuthorizations.Capture(m.ctx, chargeID, &sdk.TestHelpersIssuingAuthorizationCaptureParams{CaptureAmount: &amount, CloseAuthorization: &final})
	if err == nil && len(a.Transactions) > 0 {
		m.captures[chargeID] = a.Transactions[0].ID
	}
	return err
}

func (m *testMode) Reverse(chargeID string, amount int64) error {
	_, err := m.client.V1TestHelpersIssuingAuthorizations.Reverse(m.ctx, chargeID, &sdk.TestHelpersIssuingAuthorizationReverseParams{ReverseAmount: &amount})
	return err
}

func (m *testMode) Expire(chargeID string) error {
	_, err := m.client.V1TestHelpersIssuingAuthorizations.Expire(m.ctx, chargeID, nil)
	return err
}

func (m *testMode) ForceCapture(card issuertest.Card, amount int64) error {
	_, err := m.client.V1TestHelpersIssuingTransactions.CreateForceCapture(m.ctx, &sdk.TestHelpersIssuingTransactionCreateForceCaptureParams{Card: &card.ID, Amount: &amount})
	return err
}

func (m *testMode) Refund(chargeID string, amount int64) error {
	_, err := m.client.V1TestHelpersIssuingTransactions.Refund(m.ctx, m.captures[chargeID], &sdk.TestHelpersIssuingTransactionRefundParams{RefundAmount: &amount})
	return err
}
