// Package apptest runs a whole Purser for a test: real HTTP on loopback, a real
// database, and a clock that the test can move.
package apptest

import (
	"bytes"
	"context"
	"database/sql"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"purser/app"
	"purser/app/base/config"
)

// Server is a Purser inside the test's own process.
type Server struct {
	*Site
	// Options may be changed before Restart.
	Options  app.Options
	Database string

	running    *app.Server
	settings   []string
	skew       atomic.Int64
	log        syncBuffer
	statements sync.Map
}

// Start runs a server with no owner yet. Each setting is a variable without its prefix, as in "APPROVAL_WINDOW=1h".
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	s := &Server{Database: filepath.Join(t.TempDir(), "purser.db")}
	s.Site = &Site{T: t, Transport: &http.Transport{MaxIdleConnsPerHost: 256}}
	s.Options = app.Options{Schema: ReadFile(t, "schema.sql"), Log: slog.New(slog.NewTextHandler(&s.log, nil)), Now: s.Now}
	s.Options.TraceSQL = func(query string) { s.statements.Store(query, true) }
	s.settings = []string{"DATABASE=" + s.Database, "LISTEN=127.0.0.1:0", "SWEEP_INTERVAL=20ms", "SANDBOX_LATENCY=0s"}
	t.Cleanup(func() {
		s.Stop()
		s.checkPlans()
		if log := s.Log(); t.Failed() || strings.Contains(log, "level=ERROR") {
			t.Errorf("the server's log:\n%s", log)
		}
	})
	s.Restart(settings...)
	return s
}

// Restart stops the server and starts it on the same file and address, with any further settings.
func (s *Server) Restart(settings ...string) {
	s.T.Helper()
	s.Stop()
	s.settings = append(s.settings, settings...)
	loaded, err := config.Load(ReadFile(s.T, "config.example.yaml"), "", Environ(s.settings...))
	Must(s.T, err)
	s.running, err = app.Start(context.Background(), loaded, s.Options)
	Must(s.T, err)
	s.URL, s.Address, s.SetupLink = s.running.Site.String(), s.running.Address, s.running.SetupLink
	s.settings = append(s.settings, "LISTEN="+s.Address)
}

// Stop stops the server gracefully, if it is running.
func (s *Server) Stop() {
	s.Transport.CloseIdleConnections()
	if s.running != nil {
		if err := s.running.Stop(); err != nil {
			s.T.Error(err)
		}
		s.running = nil
	}
}

// Now is the server's clock.
func (s *Server) Now() time.Time { return time.Now().Add(time.Duration(s.skew.Load())) }

// Skip moves the server's clock.
func (s *Server) Skip(by time.Duration) { s.skew.Add(int64(by)) }

// Metrics is what Prometheus would read.
func (s *Server) Metrics() string {
	return s.Stranger().Get("http://" + s.running.MetricsAddress + "/metrics").Body
}

// Log is all that the server has logged.
func (s *Server) Log() string { return s.log.String() }

// ForgetLog excuses the errors logged so far, which would otherwise fail the test.
func (s *Server) ForgetLog() { s.log.Reset() }

// SQL opens the server's database, for facts that no interface shows.
func (s *Server) SQL() *sql.DB { return openFile(s.T, s.Database) }

func openFile(t testing.TB, database string) *sql.DB {
	db, err := sql.Open("sqlite", "file:"+database+"?_pragma=busy_timeout(5000)")
	Must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// Query returns the one value that a query on the server's database gives.
func Query[T any](s *Server, query string, args ...any) T {
	s.T.Helper()
	return QueryFile[T](s.T, s.Database, query, args...)
}

// QueryFile is Query for a server in another process.
func QueryFile[T any](t testing.TB, database, query string, args ...any) T {
	t.Helper()
	db := openFile(t, database)
	defer db.Close()
	var value T
	Must(t, db.QueryRowContext(t.Context(), query, args...).Scan(&value))
	return value
}

// Environ gives each setting its PURSER_ prefix.
func Environ(settings ...string) []string {
	environ := make([]string, len(settings))
	for i, setting := range settings {
		environ[i] = "PURSER_" + setting
	}
	return environ
}

// Root is the top of the source tree.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// ReadFile reads a file of the source tree.
func ReadFile(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(Root(), name))
	Must(t, err)
	return string(content)
}

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

func (b *syncBuffer) Reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.buffer.Reset()
}
