package app

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/core/operation"
)

const (
	// queueWidth is how much of one kind of work runs at once. Each queue has
	// its own, so a slow provider holds up only its own kind.
	queueWidth    = 128
	choreInterval = 10 * time.Minute
)

// queue is one kind of work that becomes due.
type queue struct {
	name string
	due  func(tx *store.Tx, limit int) ([]string, error)
	run  func(ctx context.Context, id string) error

	// running keeps each id to one run at a time. Only the loop touches it.
	running map[string]bool
}

// chore deletes a batch of rows and says how many. It is repeated while its batches are full.
type chore func(*store.Tx) (int64, error)

type finished struct {
	queue *queue
	id    string
}

// sweeper runs due work: at once after an event, and otherwise on a timer.
// All of it outlives the request that caused it.
type sweeper struct {
	db       *store.DB
	log      *slog.Logger
	interval time.Duration
	queues   []*queue
	finished chan finished
	workers  sync.WaitGroup
	cancel   context.CancelFunc
}

func startSweeper(db *store.DB, log *slog.Logger, interval time.Duration, queues []*queue, chores []chore) *sweeper {
	ctx, cancel := context.WithCancel(context.Background())
	s := &sweeper{db: db, log: log, interval: interval, queues: queues, finished: make(chan finished, len(queues)*queueWidth), cancel: cancel}
	for _, q := range queues {
		q.running = map[string]bool{}
	}
	s.workers.Go(func() { s.loop(ctx) })
	s.workers.Go(func() { s.doChores(ctx, chores) })
	return s
}

// Close abandons calls to providers. Each was recorded first, so the next start asks again.
func (s *sweeper) Close() error {
	s.cancel()
	s.workers.Wait()
	return nil
}

func (s *sweeper) loop(ctx context.Context) {
	woken, unwatch := s.db.Watch(operation.DueTopic)
	defer unwatch()
	ticker := time.NewTicker(s.interval)
	defer ticker.Stop()
	for {
		s.report(ctx, "sweep", "", s.db.Read(ctx, func(tx *store.Tx) error { return s.sweep(ctx, tx) }))
		select {
		case <-ticker.C:
		case <-woken:
		case done := <-s.finished:
			// It may have become due again while it ran.
			delete(done.queue.running, done.id)
		case <-ctx.Done():
			return
		}
		for range len(s.finished) {
			done := <-s.finished
			delete(done.queue.running, done.id)
		}
	}
}

func (s *sweeper) sweep(ctx context.Context, tx *store.Tx) error {
	for _, q := range s.queues {
		ids, err := q.due(tx, queueWidth)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if !q.running[id] && len(q.running) < queueWidth {
				q.running[id] = true
				s.workers.Go(func() { s.work(ctx, q, id) })
			}
		}
	}
	return nil
}

func (s *sweeper) work(ctx context.Context, q *queue, id string) {
	err := fault.Recovered(func() error { return q.run(ctx, id) })
	if err != nil {
		// It is still due, so without a pause it would fail again at once.
		s.report(ctx, q.name, id, err)
		pause(ctx, s.interval)
	}
	s.finished <- finished{q, id}
}

func (s *sweeper) doChores(ctx context.Context, chores []chore) {
	// The first round waits, so that it does not slow the start.
	for wait := s.interval; pause(ctx, wait); wait = choreInterval {
		for _, chore := range chores {
			for more := true; more; {
				deleted, err := store.Put(ctx, s.db, chore)
				s.report(ctx, "chores", "", err)
				more = deleted >= store.PruneBatch
			}
		}
	}
}

func (s *sweeper) report(ctx context.Context, work, id string, err error) {
	if err != nil && ctx.Err() == nil {
		s.log.Error("background work failed, and will be tried again", "work", work, "id", id, "error", err)
	}
}

// pause reports whether it ran its course.
func pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
