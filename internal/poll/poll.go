// Package poll waits for systems that cannot push their changes.
package poll

import (
	"context"
	"errors"
	"time"
)

// Patience is how long a wait goes on while the other side does not answer.
const Patience = 15 * time.Second

// Until calls check until it is done or fails. The pause is a fiftieth of the time spent so far, so
// a short wait ends promptly and a long one asks about once a second.
func Until(ctx context.Context, check func() (done bool, err error)) error {
	start := time.Now()
	answered := start
	for {
		done, err := check()
		if ctx.Err() != nil && (err != nil || !done) {
			return context.Cause(ctx)
		}
		switch {
		case IsOutage(err) && time.Since(answered) < Patience:
		case done || err != nil:
			return err
		default:
			answered = time.Now()
		}
		if err := Sleep(ctx, min(max(time.Since(start)/50, 5*time.Millisecond), time.Second)); err != nil {
			return err
		}
	}
}

// Sleep pauses unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

// Outage marks err as the lack of an answer, as opposed to a refusal. The request may have arrived.
func Outage(err error) error { return outage{err} }

// IsOutage reports whether err is marked by Outage.
func IsOutage(err error) bool {
	_, ok := errors.AsType[outage](err)
	return ok
}
