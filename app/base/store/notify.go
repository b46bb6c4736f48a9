package store

import (
	"context"
	"sync"
	"time"
)

// notifier wakes watchers after a commit. It carries no data: they read again.
type notifier struct {
	mu       sync.Mutex
	watchers map[string]map[chan struct{}]struct{}
	stopped  chan struct{}
	stopOnce sync.Once
}

func (n *notifier) fire(topics []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, topic := range topics {
		for watcher := range n.watchers[topic] {
			select {
			case watcher <- struct{}{}:
			default: // a wake-up is already waiting
			}
		}
	}
}

// Watch returns a channel that receives after each commit that changed topic,
// and a function that ends the watch.
func (db *DB) Watch(topic string) (<-chan struct{}, func()) {
	n, watcher := &db.notifier, make(chan struct{}, 1)
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.watchers[topic] == nil {
		n.watchers[topic] = map[chan struct{}]struct{}{}
	}
	n.watchers[topic][watcher] = struct{}{}
	return watcher, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.watchers[topic], watcher)
		if len(n.watchers[topic]) == 0 {
			delete(n.watchers, topic)
		}
	}
}

// Await reads now and after each change to topic, until it has read what it wants, and reports whether it has.
// If the wait runs out or StopWaiting cuts it short, it returns a last read. While it waits it holds
// no transaction, and nothing that it read, which may be larger than all else that a waiter costs.
func Await[T any](ctx context.Context, db *DB, topic string, wait time.Duration, read func(*Tx) (T, error), wanted func(T) bool) (T, bool, error) {
	// Watching before the first read means that no change falls between them.
	changed, unwatch := db.Watch(topic)
	defer unwatch()
	timeout := time.NewTimer(wait)
	defer timeout.Stop()
	for last := wait <= 0; ; {
		value, err := Get(ctx, db, read)
		if found := err == nil && wanted(value); found || last || err != nil {
			return value, found, err
		}
		select {
		case <-changed:
		case <-timeout.C:
			last = true
		case <-db.notifier.stopped:
			last = true
		case <-ctx.Done():
			return *new(T), false, ctx.Err()
		}
	}
}

// StopWaiting ends every Await, now and from now on, so that a stopping server
// can answer its long-polls.
func (db *DB) StopWaiting() {
	db.notifier.stopOnce.Do(func() { close(db.notifier.stopped) })
}
