package shop_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"purser/app/apptest"
	"purser/app/base/id"
	"purser/app/base/money"
	"purser/app/base/secret"
	"purser/app/base/store"
	"purser/app/base/weburl"
	"purser/app/drive"
	"purser/app/flow/browserpay"
	"purser/app/flow/checkout"
	"purser/app/provider/sandbox"
	"purser/app/provider/sandbox/issuer"
	"purser/app/provider/sandbox/shop"
	"purser/app/provider/ucp"
)

const usd money.Currency = "USD"

// fixture is the shop and the issuer on a real database, with a clock that only the test moves.
type fixture struct {
	*shop.Shop
	t       *testing.T
	url     string
	folder  string
	handler http.Handler
	skew    atomic.Int64

	mu       sync.Mutex
	notified []string
}

// failOnLog fails the test for any line that the shop logs.
type failOnLog struct{ t *testing.T }

func (w failOnLog) Write(line []byte) (int, error) {
	w.t.Errorf("the shop logged: %s", line)
	return len(line), nil
}

func start(t *testing.T) *fixture {
	t.Helper()
	mux := http.NewServeMux()
	f := &fixture{t: t, folder: t.TempDir(), handler: mux}
	began := time.Now()
	db, err := store.Open(filepath.Join(f.folder, "shop.db"), apptest.ReadFile(t, "schema.sql"), func() time.Time { return began.Add(time.Duration(f.skew.Load())) })
	apptest.Must(t, err)
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.Close()
		apptest.Must(t, db.Close())
	})
	site, err := weburl.ParseSite(server.URL)
	apptest.Must(t, err)
	world := sandbox.World{DB: db, Notify: func(_ context.Context, reference string) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.notified = append(f.notified, reference)
	}}
	f.url = server.URL
	f.Shop = shop.New(shop.Config{
		World: world, Site: site, Currency: usd, Log: slog.New(slog.NewTextHandler(failOnLog{t}, nil)),
		Issuer: &issuer.Issuer{World: world, Key: secret.Key("issuer")}, Tokens: ucp.Tokens{Key: secret.Key("tokens")},
	})
	f.Register(mux)
	return f
}

func (f *fixture) advance(d time.Duration) { f.skew.Add(int64(d)) }

func (f *fixture) notices() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.notified)
}

func (f *fixture) count(table string) int {
	f.t.Helper()
	n, err := store.Get(f.t.Context(), f.World.DB, func(tx *store.Tx) (int, error) { return store.Column[int](tx.Row(`SELECT count(*) FROM ` + table)) })
	apptest.Must(f.t, err)
	return n
}

func (f *fixture) browser() *drive.Browser { return drive.NewBrowser(f.url, nil) }

// seen is the page that a step of the browser led to.
func (f *fixture) seen(page *drive.Page, err error) *drive.Page {
	f.t.Helper()
	apptest.Must(f.t, err)
	return page
}

type card struct {
	browserpay.Card
	id string
}

func (f *fixture) issue(limit money.Money) card {
	f.t.Helper()
	cardID, err := f.Issuer.Issue(f.t.Context(), id.New("key"), browserpay.CardRequest{
		Limit: limit, Merchant: checkout.SandboxShop, ExpiresAt: f.World.DB.Now().Add(10 * time.Minute), Reference: "op_card",
	})
	apptest.Must(f.t, err)
	revealed, err := f.Issuer.Reveal(f.t.Context(), cardID)
	apptest.Must(f.t, err)
	return card{revealed, cardID}
}

func (f *fixture) activity(c card) browserpay.Activity {
	f.t.Helper()
	activity, err := f.Issuer.Activity(f.t.Context(), c.id)
	apptest.Must(f.t, err)
	return activity
}
