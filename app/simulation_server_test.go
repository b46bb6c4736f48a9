package app

import (
	"bytes"
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing/synctest"
	"time"

	"purser/app/base/config"
	"purser/app/base/guarded"
	"purser/app/base/store"
)

// simServer is a whole Purser but for its listener and its sweeper.
type simServer struct {
	*parts
	settings config.Config
	handler  http.Handler
	// real are the providers, without the faults.
	real Providers
	// life ends when the process "dies".
	life context.Context
	die  context.CancelFunc
	now  atomic.Int64
	log  bytes.Buffer
}

type advancingKey struct{}

func (s *simulation) start() {
	defaults, err := os.ReadFile("../config.example.yaml")
	s.must(err)
	s.simServer = &simServer{}
	s.settings, err = config.Load(string(defaults), "", []string{
		"PURSER_DATABASE=" + filepath.Join(s.t.TempDir(), "purser.db"), "PURSER_SANDBOX_LATENCY=0s", "PURSER_SANDBOX_OPENING_BALANCE=4000",
		"PURSER_OAUTH_ACCESS_TOKEN_TTL=9000d", "PURSER_OAUTH_PERSONAL_TOKEN_TTL=9000d", "PURSER_RETENTION_AUDIT=10d", "PURSER_RETENTION_ABANDONED=3d",
	})
	s.must(err)
	s.now.Store(time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC).UnixNano())
	s.open()
}

func (s *simulation) open() {
	schema, err := os.ReadFile("../schema.sql")
	s.must(err)
	db, err := store.Open(s.settings.Database, string(schema), s.clock)
	s.must(err)
	site, err := siteOf(s.settings, "8402")
	s.must(err)
	s.life, s.die = context.WithCancel(context.Background())
	s.parts, err = wire(s.life, db, site, s.settings, Options{
		Log: slog.New(slog.NewTextHandler(&s.log, nil)), Guard: guarded.Policy{Allow: func(netip.Addr) bool { return false }}, Intercept: s.addFaults,
	})
	s.must(err)
	s.handler = s.parts.handler()
}

func (s *simulation) stop() {
	s.die()
	time.Sleep(time.Minute) // any call that still waits gives up
	if err := s.db.Close(); err != nil || strings.Contains(s.log.String(), "level=ERROR") {
		s.t.Errorf("seed %d: %v\n%s", s.seed, err, &s.log)
	}
}

func (s *simulation) crash() {
	s.seen["crash"]++
	s.note("the process dies")
	s.die()
}

func (s *simulation) crashed() bool { return s.life.Err() != nil }

func (s *simulation) restart() {
	s.stop()
	s.open()
}

func (s *simServer) clock() time.Time { return time.Unix(0, s.now.Load()).UTC() }

// pass moves the clock, once the model has dated all that happened before.
func (s *simulation) pass(by time.Duration) {
	s.readLedger()
	s.now.Add(int64(by))
	for _, a := range s.agents {
		a.renew(s.clock())
	}
}

func (s *simServer) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	s.handler.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}

func (s *simulation) sweep() { s.sweepUntil(func() bool { return false }) }

// sweepUntil advances what is due, in a random order.
func (s *simulation) sweepUntil(done func() bool) {
	type work struct {
		id  string
		run func(context.Context, string) error
	}
	var due []work
	s.must(s.db.Read(context.Background(), func(tx *store.Tx) error {
		for _, q := range s.queues() {
			ids, err := q.due(tx, queueWidth)
			if err != nil {
				return err
			}
			for _, id := range ids {
				due = append(due, work{id, q.run})
			}
		}
		return nil
	}))
	slices.SortFunc(due, func(a, b work) int { return cmp.Compare(a.id, b.id) })
	s.Shuffle(len(due), reflect.Swapper(due))
	for _, w := range due {
		if s.advancing[w.id] || s.crashed() || done() {
			continue
		}
		s.note("advance %s", w.id)
		s.advancing[w.id] = true
		err := w.run(context.WithValue(s.life, advancingKey{}, w.id), w.id)
		delete(s.advancing, w.id)
		synctest.Wait()
		if err != nil && !s.crashed() {
			s.fail("advancing %s: %v", w.id, err)
		}
		s.readLedger()
	}
}

func (s *simulation) doChores() {
	for _, chore := range s.chores() {
		_, err := store.Put(context.Background(), s.db, chore)
		s.must(err)
	}
}

// rows runs a query of the simulation's own.
func rows[T any](s *simulation, scan func(store.Row) (T, error), query string, args ...any) []T {
	found, err := store.Get(context.Background(), s.db, func(tx *store.Tx) ([]T, error) { return store.All(tx, scan, query, args...) })
	s.must(err)
	return found
}
