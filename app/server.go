package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"purser/app/base/config"
	"purser/app/base/guarded"
	"purser/app/base/store"
	"purser/app/base/weburl"
	"purser/app/core/owner"
	"purser/app/core/page"
)

// shutdownGrace is inside the ten seconds that Docker allows before it kills.
const shutdownGrace = 8 * time.Second

// Options is what a server needs beyond its settings. Only Schema and Log must be set.
type Options struct {
	Schema string
	Log    *slog.Logger
	// Now is the clock.
	Now func() time.Time
	// Guard is the policy for URLs that outsiders choose.
	Guard guarded.Policy
	// Intercept may wrap the providers before the flows get them.
	Intercept func(*Providers)
	// TraceSQL is told of the statements that the server runs.
	TraceSQL func(query string)
}

// Server is a running Purser.
type Server struct {
	Site weburl.Site
	// Address is where it listens.
	Address string
	// MetricsAddress is set if metrics are served.
	MetricsAddress string
	// SetupLink is set while there is no owner.
	SetupLink string

	// cleanups undo Start, last first.
	cleanups []func() error
	failed   chan error
}

// Start opens the database and serves until Stop.
func Start(ctx context.Context, settings config.Config, options Options) (*Server, error) {
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.Guard.Allow == nil {
		options.Guard = guarded.Internet
	}
	s := &Server{failed: make(chan error, 1)}
	if err := s.start(ctx, settings, options); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, settings config.Config, options Options) error {
	lock, err := store.Lock(settings.Database, func(news string) { options.Log.Warn(news) })
	if err != nil {
		return err
	}
	s.closeOnStop(lock)
	db, err := store.Open(settings.Database, options.Schema, options.Now, migrations...)
	if err != nil {
		return err
	}
	s.closeOnStop(db)
	db.Trace(options.TraceSQL)

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", settings.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with the listen setting", err)
	}
	s.cleanups = append(s.cleanups, func() error { _ = listener.Close(); return nil })
	s.Address = listener.Addr().String()
	_, port, _ := net.SplitHostPort(s.Address)
	if s.Site, err = siteOf(settings, port); err != nil {
		return err
	}
	parts, err := wire(ctx, db, s.Site, settings, options)
	if err != nil {
		return err
	}
	if s.SetupLink, err = setupLink(ctx, db, s.Site, settings.Owner.LinkTTL); err != nil {
		return err
	}

	handler := parts.handler()
	if err := s.serveMetrics(ctx, settings.Metrics.Listen, parts.metrics); err != nil {
		return err
	}
	s.closeOnStop(startSweeper(db, options.Log, settings.SweepInterval, parts.queues(), parts.chores()))
	web := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(options.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: 90 * time.Second,
		IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 32 << 10,
	}
	var serving sync.WaitGroup
	serving.Go(func() { s.failed <- web.Serve(listener) })
	s.cleanups = append(s.cleanups, func() error {
		defer serving.Wait() // until then the address may still be taken
		options.Log.Info("stopping")
		db.StopWaiting()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		if web.Shutdown(ctx) != nil {
			return web.Close()
		}
		return nil
	})
	options.Log.Info("serving", "listen", s.Address, "public_url", s.Site.String(), "database", settings.Database, "version", version)
	return nil
}

func (s *Server) closeOnStop(resource io.Closer) { s.cleanups = append(s.cleanups, resource.Close) }

// Wait serves until ctx ends or serving fails, and then stops.
func (s *Server) Wait(ctx context.Context) error {
	select {
	case err := <-s.failed:
		return errors.Join(err, s.Stop())
	case <-ctx.Done():
		return s.Stop()
	}
}

// Stop answers the waiting polls, lets requests finish and closes the database.
func (s *Server) Stop() error {
	var errs []error
	for _, cleanup := range slices.Backward(s.cleanups) {
		errs = append(errs, cleanup())
	}
	s.cleanups = nil
	return errors.Join(errs...)
}

func siteOf(settings config.Config, port string) (weburl.Site, error) {
	return weburl.ParseSite(cmp.Or(settings.PublicURL, "http://localhost:"+port))
}

func setupLink(ctx context.Context, db *store.DB, site weburl.Site, ttl time.Duration) (string, error) {
	return store.Put(ctx, db, func(tx *store.Tx) (string, error) {
		if done, err := owner.AnyExists(tx); done || err != nil {
			return "", err
		}
		ticket, err := owner.IssueTicket(tx, owner.ForSetup, "", ttl)
		return site.URL(page.Setup) + "?token=" + ticket, err
	})
}
