// Package throttle keeps allowances that refill with time, so that nothing is locked for good.
package throttle

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"purser/app/base/fault"
)

// TooManyAttempts refuses an attempt while its allowance is empty.
const TooManyAttempts fault.Code = "too_many_attempts"

// Throttle is a set of allowances, one for each key.
type Throttle struct {
	burst  int
	refill time.Duration

	mu         sync.Mutex
	allowances map[string]*rate.Limiter
}

// New returns allowances of burst attempts, each regaining one every refill.
func New(burst int, refill time.Duration) *Throttle {
	return &Throttle{burst: burst, refill: refill, allowances: map[string]*rate.Limiter{}}
}

// Check refuses if the key's allowance is empty.
func (t *Throttle) Check(key string, now time.Time) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if allowance, ok := t.allowances[key]; ok && allowance.TokensAt(now) < 1 {
		return fault.New(TooManyAttempts, "Too many attempts. Wait %.0f s and try again.", t.refill.Seconds())
	}
	return nil
}

// Spend counts one attempt against the key.
func (t *Throttle) Spend(key string, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.allowances, func(_ string, allowance *rate.Limiter) bool {
		return allowance.TokensAt(now) >= float64(t.burst)
	})
	if t.allowances[key] == nil {
		t.allowances[key] = rate.NewLimiter(rate.Every(t.refill), t.burst)
	}
	t.allowances[key].ReserveN(now, 1)
}
