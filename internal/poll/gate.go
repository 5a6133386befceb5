package poll

import (
	"sync"
	"time"
)

// Gate bounds how many servers are asked at once. One that is slow soon stops counting, so that
// hung servers delay no other.
type Gate chan struct{}

const gatePatience = 100 * time.Millisecond

// Enter waits for a turn.
func (g Gate) Enter() (leave func()) {
	g <- struct{}{}
	free := sync.OnceFunc(func() { <-g })
	timer := time.AfterFunc(gatePatience, free)
	return func() { timer.Stop(); free() }
}
