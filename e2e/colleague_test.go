package e2e

import (
	"sync"
	"testing"
)

// spareNames are Hadoop's names for tests that run side by side. They are used again, since each has its own jar cache.
var spareNames = sync.OnceValue(func() chan string {
	names := make(chan string, 3)
	for _, name := range words("dana", "erin", "finn") {
		names <- name
	}
	return names
})

// colleague is a user of the usual cluster whose test runs beside others, after all those that need
// the cluster to themselves. It must leave the daemons and other users alone, and share no small queue.
func colleague(t *testing.T) *user { return colleagueWith(t, mainFlink) }

func colleagueWith(t *testing.T, version string) *user {
	t.Parallel()
	name := <-spareNames()
	t.Cleanup(func() { spareNames() <- name })
	return newUser(t, version, true).named(name)
}

// named is the same account under another of Hadoop's names, with a home of its own.
func (u *user) named(name string) *user {
	u.must(cluster.WebHDFS(u.Context(), "/user/"+name, "MKDIRS"))
	u.must(cluster.WebHDFS(u.Context(), "/user/"+name, "SETOWNER&owner="+name))
	other := u.with("HADOOP_USER_NAME=" + name)
	u.Cleanup(other.endEverything)
	return other
}
