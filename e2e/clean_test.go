package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"flinkctl/internal/yarn"
	"flinkctl/props"
)

func (u *user) ownBase() string {
	base := "/bases/" + filepath.Base(u.dir)
	// That option keeps class-data archives, which come when they are ready, out of its cache.
	u.configure(map[string]string{"yarn.staging-directory": "hdfs://" + base, "env.java.opts.client": "-Xshare:auto"})
	return base
}

func (u *user) plant(path string, age time.Duration) string {
	u.must(hdfs.MakeDir(u.Context(), u.locate(path)))
	if age > 0 {
		u.must(cluster.WebHDFS(u.Context(), path, fmt.Sprint("SETTIMES&modificationtime=", time.Now().Add(-age).UnixMilli())))
	}
	return path
}

func TestCleanRemovesOnlyWhatIsProvedDead(t *testing.T) {
	u := yarnUser(t)
	base := u.ownBase()
	const days = 48 * time.Hour
	staging := func(id fmt.Stringer) string { return base + "/.flink/" + id.String() }
	unsubmitted := func() yarn.AppID {
		id, _, err := manager.NewApplication(t.Context())
		u.must(err)
		return id
	}

	alive := u.startSession("alive")
	dead := u.startSession("dead", "-t", u.write("only-dead.jar", "unique"))
	u.hadoop("yarn", "application", "-kill", dead.ID)
	local := u.startSession("local", "--local", "--no-use")
	u.ok("session", "stop", local.ID)

	// Two starts are caught in the middle of an upload: one is paused, and the other killed.
	u.must(os.WriteFile(u.path("large.bin"), make([]byte, 200<<20), 0o644))
	interrupt := func(signal syscall.Signal) (*running, string) {
		start := u.background("session", "start", "-d", "--no-use", "-t", "large.bin").awaitOutput("MiB")
		u.must(start.Process.Signal(signal))
		return start, base + "/.flink/" + applicationID.FindString(start.stderr.String())
	}
	killed, abandoned := interrupt(syscall.SIGKILL)
	killed.result()
	paused, uploading := interrupt(syscall.SIGSTOP)

	foreign := yarn.AppID{ClusterTimestamp: 1600000000000, Sequence: 7}
	survivors := words(base+"/.flink/"+alive.ID, uploading, u.plant(staging(unsubmitted()), 0), u.plant(staging(foreign), days),
		u.plant(base+"/.flink/savepoint-abcdef-0123", days), u.plant(base+"/savepoints/"+dead.ID, days))
	doomed := words(base+"/.flink/"+dead.ID, abandoned, u.plant(staging(unsubmitted()), days))
	entries := len(u.listHDFS(base + "/.flinkctl/cache"))
	exist := func(paths []string, wanted bool) {
		for _, path := range paths {
			equal(u, "whether "+path+" exists", u.onHDFS(path), wanted)
		}
	}

	u.try("clean").exits(0, append(doomed, "only-dead.jar", u.propertiesFile(), local.ID, "--cluster-timestamp 1600000000000", "--yes removes 6 items")...)
	u.with(u.withoutResourceManager()).refused(words("clean", "--yes"), "does not answer")
	exist(doomed, true)

	u.try("clean", "--yes").exits(0, "Removed 6 items")
	exist(doomed, false)
	exist(survivors, true)
	equal(u, "the cache entries", len(u.listHDFS(base+"/.flinkctl/cache")), entries-1)
	equal(u, "the properties file", u.read(u.propertiesFile()), "")
	u.must(paused.Process.Signal(syscall.SIGCONT))
	paused.result().exits(0)

	u.ok("clean", "--yes", "--cluster-timestamp", "1600000000000")
	exist(words(staging(foreign)), false)
	u.endEverything()
	u.openTerminal().sees("No sessions").types("C").sees("Left behind", "flink-dist").poses("clean").types("y").sees("Removed").types("q").result().exits(0)
	equal(u, "the cache entries once nothing lives", len(u.listHDFS(base+"/.flinkctl/cache")), 0)
}

// hasAllItsFiles checks those that a JobManager would give to a new TaskManager.
func (u *user) hasAllItsFiles(s item) {
	environment, err := u.jvmOf(s.ID, "YarnSessionClusterEntrypoint").Environ()
	u.must(err)
	needed := regexp.MustCompile(`'path':'([^']*)'`).FindAllStringSubmatch(strings.Join(environment, "\n"), -1)
	equal(u, "whether its files are known", len(needed) > 20, true)
	for _, file := range needed {
		equal(u, "whether "+file[1]+" exists", u.onHDFS(file[1]), true)
	}
}

func TestCleanRacesWithStarts(t *testing.T) {
	u := yarnUser(t)
	base := u.ownBase()
	for round := range 3 {
		// The cache is full and unused, and so is being deleted just as the start looks into it.
		clean := u.background("clean", "--yes")
		time.Sleep(time.Duration(round*15) * time.Millisecond)
		start := u.background("session", "start", "-d", "--json")
		for clean.result().exits(0); !strings.Contains(start.stderr.String(), "Waiting for YARN"); {
			u.ok("clean", "--yes")
		}
		s := decode[item](start.result().exits(0))
		u.ok("clean", "--yes")
		u.hasAllItsFiles(s)
		u.ok("session", "stop", s.ID)
	}
	equal(u, "the staging directories", len(u.listHDFS(base+"/.flink")), 0)
}

func TestTenProcessesShareOneEmptyCache(t *testing.T) {
	u := yarnUser(t)
	base, extra := u.ownBase(), u.write("extra.jar", "first")
	var starts []*running
	for i := range 5 {
		starts = append(starts, u.background("session", "start", "-d", "--json", "-jm", "768", "-t", extra, "-nm", fmt.Sprint("racer", i)))
	}
	for slices.ContainsFunc(starts, (*running).runs) {
		uses := []*running{u.background("session", "use", "racer0"), u.background("session", "use", "racer1")}
		for _, clean := range []*running{u.background("clean", "--yes"), u.background("clean", "--yes"), u.background("clean", "--yes")} {
			clean.result().exits(0, "Removed 0 items")
		}
		for _, use := range uses {
			if r := use.result(); r.code != 0 {
				r.exits(1, "no such session")
			}
		}
		if content, err := props.File(u.propertiesFile()).Read(); !errors.Is(err, fs.ErrNotExist) {
			u.must(cmp.Or(err, contains(u.ok("session", "list").stdout, content.ApplicationID)))
		}
		time.Sleep(200 * time.Millisecond)
	}
	entries := u.listHDFS(base + "/.flinkctl/cache")
	equal(u, "the number of sessions", len(u.many("session", "list")), len(starts))
	for _, start := range starts {
		s := decode[item](start.result().exits(0))
		u.hasAllItsFiles(s)
		equal(u, "what staging holds", fmt.Sprint(u.listHDFS(base+"/.flink/"+s.ID)), "[.pins-v1 config.yaml log4j.properties]")
	}
	u.endEverything()
	equal(u, "the properties file", u.read(u.propertiesFile()), "")

	// The next start uploads only a jar that has changed, although its name, size and time have not.
	before, err := os.Stat(extra)
	u.must(err)
	u.write("extra.jar", "other")
	u.must(os.Chtimes(extra, before.ModTime(), before.ModTime()))
	again := u.ok("session", "start", "-d", "--json", "-t", extra)
	equal(u, "whether megabytes were uploaded", strings.Contains(again.stderr, "MiB"), false)
	equal(u, "the number of cache entries", len(u.listHDFS(base+"/.flinkctl/cache")), len(entries)+1)
	directory, err := u.jvmOf(decode[item](again).ID, "YarnSessionClusterEntrypoint").Cwd()
	u.must(err)
	equal(u, "the shipped jar", u.read(filepath.Join(directory, "extra.jar")), "other")
}

func TestCleanTakesALargeBacklog(t *testing.T) {
	u := yarnUser(t)
	base := u.ownBase()
	for i := range int32(5000) {
		u.plant(base+"/.flink/"+yarn.AppID{ClusterTimestamp: 1600000000000, Sequence: i}.String(), 48*time.Hour)
	}
	equal(u, "the directories shown", len(u.many("clean", "--yes")), 5000)
	u.openTerminal().sees("No sessions").types("q").result().exits(0)
	equal(u, "the directories that may be another cluster's", len(u.listHDFS(base+"/.flink")), 5000)
	u.ok("clean", "--yes", "--cluster-timestamp", "1600000000000")
	equal(u, "the directories once their timestamp is vouched for", len(u.listHDFS(base+"/.flink")), 0)
}
