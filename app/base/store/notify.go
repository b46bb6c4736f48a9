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

// Await calls read now and after each change to topic, until it is satisfied.
// It reports false if the wait ran out or StopWaiting cut it short. No
// transaction is held while it waits.
func (db *DB) Await(ctx context.Context, topic string, wait time.Duration, read func(*Tx) (satisfied bool, err error)) (bool, error) {
	// Watching before the first read means that no change falls between them.
	changed, unwatch := db.Watch(topic)
	defer unwatch()
	timeout := time.NewTimer(wait)
	defer timeout.Stop()
	for {
		if satisfied, err := Get(ctx, db, read); satisfied || err != nil {
			return satisfied, err
		}
		select {
		case <-changed:
		case <-timeout.C:
			return false, nil
		case <-db.notifier.stopped:
			return false, nil
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}

// StopWaiting ends every Await, now and from now on, so that a stopping server
// can answer its long-polls.
func (db *DB) StopWaiting() {
	db.notifier.stopOnce.Do(func() { close(db.notifier.stopped) })
}
