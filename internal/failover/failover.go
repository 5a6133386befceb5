// Package failover finds the active one among a Hadoop service's masters.
package failover

import (
	"context"
	"sync/atomic"
	"time"

	"flinkctl/internal/poll"
)

// Timeout bounds one exchange with one master. Two in a row stay within the 30 s that an
// unreachable service may take to fail.
const Timeout = 12 * time.Second

// Ring holds the addresses of a service and remembers which one answered last.
type Ring struct {
	Addresses []string
	active    atomic.Int64
}

// Do calls attempt until it succeeds or fails with anything but an outage, so attempt must be safe
// to repeat. A lone master gets a second try, since a kept connection may have gone stale. A pair
// gets the time that a failover takes.
func (r *Ring) Do(ctx context.Context, attempt func(address string) error) error {
	start, size := time.Now(), int64(len(r.Addresses))
	for tries := int64(1); ; tries++ {
		active := r.active.Load()
		err := attempt(r.Addresses[active%size])
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !poll.IsOutage(err) {
			return err
		}
		r.active.CompareAndSwap(active, active+1)
		if tries >= max(size, 2) && (size == 1 || time.Since(start) > poll.Patience) {
			return err
		}
		if tries > size {
			if err := poll.Sleep(ctx, 200*time.Millisecond); err != nil {
				return err
			}
		}
	}
}
