// Package activetime measures elapsed time and enforces timeouts without
// counting the time for which the process is suspended, as by SIGSTOP.
package activetime

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// The clock is sampled every interval, which is at most maxInterval. A gap of
// more than suspensionFactor intervals is a suspension, and counts as one interval.
const (
	maxInterval      = 50 * time.Millisecond
	minInterval      = time.Millisecond
	suspensionFactor = 5
)

// TimeoutError is the cause of a context whose limit has passed. It matches
// context.DeadlineExceeded.
type TimeoutError struct{ Limit time.Duration }

func (e *TimeoutError) Error() string { return fmt.Sprintf("past the time limit of %v", e.Limit) }

func (e *TimeoutError) Unwrap() error { return context.DeadlineExceeded }

// WithTimeout returns a context that is cancelled after limit of active time.
// Its context.Cause is then a *TimeoutError, and its Err is context.Canceled.
// A limit of 0 disables the timeout.
func WithTimeout(parent context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	if limit <= 0 {
		return ctx, func() { cancel(nil) }
	}
	stopwatch := startStopwatch(min(max(limit/10, minInterval), maxInterval), func(elapsed time.Duration) {
		if elapsed >= limit {
			cancel(&TimeoutError{limit})
		}
	})
	context.AfterFunc(ctx, func() { stopwatch.Stop() })
	return ctx, func() { cancel(nil) }
}

// Stopwatch accumulates active time. It is safe for concurrent use.
type Stopwatch struct {
	interval time.Duration

	mutex      sync.Mutex
	timer      *time.Timer // nil once stopped
	lastSample time.Time
	elapsed    time.Duration
}

// Start returns a running stopwatch, which the caller must stop.
func Start() *Stopwatch { return startStopwatch(maxInterval, func(time.Duration) {}) }

func startStopwatch(interval time.Duration, onSample func(elapsed time.Duration)) *Stopwatch {
	s := &Stopwatch{interval: interval, lastSample: time.Now()}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.timer = time.AfterFunc(interval, func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if s.timer != nil {
			s.sampleClock()
			s.timer.Reset(interval)
			onSample(s.elapsed)
		}
	})
	return s
}

// Stop returns the active time between Start and the first call of Stop.
func (s *Stopwatch) Stop() time.Duration {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.timer != nil {
		s.timer.Stop()
		s.timer = nil
		s.sampleClock()
	}
	return s.elapsed
}

func (s *Stopwatch) sampleClock() {
	now := time.Now()
	gap := now.Sub(s.lastSample)
	if gap > suspensionFactor*s.interval {
		gap = s.interval
	}
	s.lastSample, s.elapsed = now, s.elapsed+gap
}
