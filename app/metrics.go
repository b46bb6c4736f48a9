package app

import (
	"context"
	"fmt"
	"math"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/outbox"
	"purser/app/core/spend"
)

// metrics is nil when they are off. They name no wallet, agent or amount.
type metrics struct {
	registry *prometheus.Registry
	calls    *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
}

func newMetrics(on bool) *metrics {
	if !on {
		return nil
	}
	m := &metrics{
		registry: prometheus.NewRegistry(),
		calls:    prometheus.NewCounterVec(prometheus.CounterOpts{Name: "purser_calls_total", Help: "Tool calls and resource reads, by outcome."}, []string{"action", "outcome"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "purser_call_seconds", Help: "How long calls took, waits included.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
		}, []string{"action"}),
	}
	m.registry.MustRegister(m.calls, m.seconds, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *metrics) observe(action string, result error, took time.Duration) {
	if m != nil {
		m.calls.WithLabelValues(action, audit.OutcomeOf(result)).Inc()
		m.seconds.WithLabelValues(action).Observe(took.Seconds())
	}
}

// watch adds the gauges, each of which is read when Prometheus asks.
func (m *metrics) watch(db *store.DB, waiters func() int64) {
	if m == nil {
		return
	}
	gauge := func(name, help string, read func() float64) {
		m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read))
	}
	count := func(read func(*store.Tx) (int, error)) func() float64 {
		return func() float64 {
			n, err := store.Get(context.Background(), db, read)
			if err != nil {
				return math.NaN()
			}
			return float64(n)
		}
	}
	gauge("purser_waiters", "Long-polls under way.", func() float64 { return float64(waiters()) })
	gauge("purser_open_reviews", "Payments that wait for an owner's review.", count(spend.CountReviews))
	gauge("purser_outbox_messages", "Messages that are not delivered yet.", count(outbox.Count))
}

func (s *Server) serveMetrics(ctx context.Context, address string, m *metrics) error {
	if m == nil {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with the metrics.listen setting", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	server := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second}
	go func() { _ = server.Serve(listener) }()
	s.MetricsAddress = listener.Addr().String()
	s.closeOnStop(server)
	return nil
}
