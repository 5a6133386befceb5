package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"flinkctl/internal/flinkrest"
)

type count struct {
	tag    string
	number int
}

func (u *user) counts(path string) (all []count) {
	for line := range strings.Lines(u.read(path)) {
		var c count
		if _, err := fmt.Sscanf(line, "%s %d\n", &c.tag, &c.number); err == nil {
			all = append(all, c)
		}
	}
	return all
}

// awaitMore waits until the job has written again, and returns all that it has written.
func (u *user) awaitMore(path string) (all []count) {
	u.Helper()
	before := len(u.counts(path))
	u.eventually(func() error {
		if all = u.counts(path); len(all) < before+3 {
			return fmt.Errorf("the count stands at %d", len(all))
		}
		return nil
	})
	return all
}

// awaitCounts checks that the count is going, has never skipped or repeated a number, and was
// written by these jars in turn. A start from empty state, or two copies at once, would break that.
func (u *user) awaitCounts(path string, tags ...string) {
	u.Helper()
	var writers []string
	for i, c := range u.awaitMore(path) {
		equal(u, "a count", c.number, i+1)
		writers = append(writers, c.tag)
	}
	equal(u, "the jars that counted", fmt.Sprint(slices.Compact(writers)), fmt.Sprint(tags))
}

func TestSavepointsAndCheckpoints(t *testing.T) {
	u := colleague(t)
	u.startSession("demo", "-s", "2", "-Dexecution.checkpointing.interval=1h", "-Dstate.checkpoints.dir=hdfs:///checkpoints")
	counts, jar := u.path("counts"), u.jar("v1")
	u.ok("run", "-d", "--in-cluster", jar, "--out", counts)
	u.refused(words("savepoint", "probe", "hdfs:///savepoints"), "tasks running", "unchanged")
	u.onlyJob()

	u.refused(words("stop", "probe"), "no directory", "state.savepoints.dir")
	u.refused(words("stop", "-p", "file:///proc/nowhere", "probe"), "savepoint directory", "not stopped")
	u.refused(words("stop", "-p", "s3://bucket/x", "probe"), "s3", "plugins")
	u.try("checkpoint", "probe").exits(0, "Checkpoint ")
	u.try("checkpoint", "-full", "probe").exits(0, "Checkpoint(FULL)")
	native := u.one("savepoint", "--type", "native", "probe", "hdfs:///savepoints")
	equal(u, "the newest snapshot", u.many("snapshots", "probe")[0].Path, native.Path)
	u.ok("savepoint", "-d", native.Path)
	equal(u, "whether the savepoint exists", u.onHDFS(native.Path), false)

	stopped := u.one("stop", "-p", "hdfs:///savepoints", "probe")
	equal(u, "the stopped job", stopped.State, "FINISHED")
	u.ok("run", "--wait", "-s", stopped.Path+"/_metadata", u.jar("v2", "--tag", "v2"), "--out", counts)
	u.awaitCounts(counts, "v1", "v2")
	cancelled := u.one("cancel", "-s", "hdfs:///savepoints", "probe")
	equal(u, "the cancelled job", cancelled.State, "CANCELED")
	equal(u, "whether its savepoint exists", u.onHDFS(cancelled.Path+"/_metadata"), true)
	equal(u, "the savepoints of the one line", strings.Count(u.ok("snapshots", "probe").stdout, "savepoint-"), 2)

	u.ok("run", "--wait", "--in-cluster", jar, "--name", "slow", "--snapshot-millis", "3000")
	slow := u.refused(words("stop", "--timeout", "1s", "-p", "hdfs:///savepoints", "slow"), "It goes on", "--resume=")
	_, command, _ := strings.Cut(slow.stderr, `"flinkctl `)
	command, _, _ = strings.Cut(command, `"`)
	equal(u, "whether the slow savepoint exists", u.onHDFS(u.one(strings.Fields(command)...).Path), true)
}

func TestUpgradeAndRollback(t *testing.T) {
	u := colleague(t)
	s := u.startSession("demo", "--warm", "1", "-Dstate.savepoints.dir=hdfs:///savepoints")
	counts, jar := u.path("counts"), u.jar("job")
	old := u.one("run", "--wait", "-Dexecution.checkpointing.interval=1h", jar, "--out", counts)

	u.refused(words("upgrade", "probe", "missing.jar"), "does not exist")
	u.refused(words("upgrade", "-c", "no.Such", "probe", jar), "no.Such")
	u.refused(words("upgrade", "--savepoint-dir", "file:///proc/nowhere", "probe", jar), "savepoint directory")
	equal(u, "the job after three refusals", u.onlyJob().ID, old.ID)

	// Each new jar overwrites the old one, as a build does, so only flinkctl's copy can bring that back.
	for cause, options := range map[string][]string{
		"uid()":                    {"--uid", "renamed"},
		"main is broken":           {"--fail", "main"},
		"the operator cannot open": {"--fail", "open"},
		"the record is poison":     {"--fail", "record"},
	} {
		failed := u.refused(words("upgrade", "--json", "probe", u.jar("job", options...)), cause, "The old program is running again")
		equal(u, "the job that was brought back", u.onlyJob().ID, decode[item](failed).ID)
		u.awaitCounts(counts, "v1")
	}

	u.ok("upgrade", "--in-cluster", "probe", u.jar("job", "--fail", "commit"))
	upgraded := decode[item](u.try("upgrade", "--json", "probe", u.jar("job", "--tag", "v2")).exits(0, "failed as it stopped"))
	u.awaitCounts(counts, "v1", "v2")
	checkpointing, err := flinkrest.Client{URL: s.URL}.CheckpointConfig(t.Context(), upgraded.ID)
	u.must(err)
	equal(u, "the interval that carried over", checkpointing.Interval, 3_600_000)

	u.ok("upgrade", "--in-cluster", "-p", "2", "probe", jar, "--name", "wide")
	equal(u, "the parallelism that carried over", u.one("upgrade", "--in-cluster", "wide", jar).Tasks.Running, 2)
}

// Flink's own client exits with 0 after each of these programs.
func TestAMainThatHidesItsFailure(t *testing.T) {
	t.Parallel()
	u := localUser(t)
	u.startSession("demo", "-s", "2")
	counts := u.path("counts")
	u.ok("run", "--wait", "--in-cluster", u.jar("v1"), "--out", counts)
	stale := u.one("savepoint", "probe").Path
	for _, c := range []struct{ route, options, cause string }{
		{"-d", "--jobs 0", "submitted no job"},
		{"-d", "--uid renamed --swallow all", "uid()"},
		{"-d", "--jobs 2", "several jobs"},
		{"--in-cluster", "--jobs 2", "several jobs"},
		{"--in-cluster", "--restore " + stale, "started from " + stale},
	} {
		bad := u.jar("bad", strings.Fields(c.options+" --out /dev/null")...)
		u.refused(words("upgrade", c.route, "probe", bad), c.cause, "The old program is running again")
		u.onlyJob()
		u.awaitCounts(counts, "v1")
	}
	u.refused(words("run", "--wait", u.jar("bad", "--jobs", "0")), "submitted no job")
	quitter := words("--in-cluster", "-c", "probe.Probe$Quitter")
	u.refused(slices.Concat(words("run", "-d"), quitter, words(u.jar("v2"))), "System.exit", "1 live job")
	u.refused(slices.Concat(words("upgrade"), quitter, words("probe", u.jar("v2"))), "System.exit")
	u.ok(slices.Concat(words("upgrade", "--yes"), quitter, words("probe", u.jar("v1")))...)
	u.ok("stop", "probe")
	u.refused(words("run", "-d", "--restore-latest", "probe", "-c", "probe.Probe", u.jar("bad", "--restore", stale, "--out", "/dev/null")), "was cancelled", stale)
	u.ok("run", "--wait", "--in-cluster", "--restore-latest", "probe") // as if that had never run
	u.awaitCounts(counts, "v1")
}

func TestARollbackHasWhatTheOldJobHad(t *testing.T) {
	t.Parallel()
	u := localUser(t)
	u.startSession("demo", "-Dexecution.state-recovery.claim-mode=CLAIM", "-Dexecution.checkpointing.interval=1h")
	counts := u.path("counts")
	u.write("release-1/job.properties", "")
	u.inside("release-1", "run", "--wait", u.jar("v1"), "--out", counts, "--needs", "job.properties").ok()
	u.refused(words("upgrade", "--in-cluster", "probe", u.jar("v2")), "job.properties", "The old program is running again")
	u.refused(words("upgrade", "probe", u.jar("v2", "--fail", "open"), "--"), "does not claim", "cannot open", "The old program is running again")
	u.with("FLINK_HOME="+flinkHome(oldestFlink), "FLINK_CONF_DIR=").refused(words("upgrade", "--in-cluster", "probe", u.jar("v2")), "could not be brought back", "Nothing was stopped")
	u.ok("stop", "probe")
	u.ok("run", "--wait", "--restore-latest", "probe")
	u.awaitCounts(counts, "v1")
}

func TestUpgradeCarriesOnAfterAKill(t *testing.T) {
	t.Parallel()
	u := localUser(t)
	u.startSession("demo")
	counts, tags := u.path("counts"), []string{"v1"}
	u.ok("run", "--wait", u.jar("v1"), "--out", counts, "--snapshot-millis", "300")
	random := rand.New(rand.NewPCG(1, 2))
	killAt := func(step string, args []string) {
		first := u.background(args...).awaitOutput(step)
		time.Sleep(time.Duration(random.IntN(100)) * time.Millisecond)
		u.must(first.Process.Kill())
		first.result()
	}

	for i, step := range []string{"Upgrading", "Taking a savepoint", "Running main()", "Job has been submitted", "Waiting for the tasks"} {
		tags = append(tags, fmt.Sprint("v", i+2))
		upgrade := words("upgrade", "probe", u.jar("next", "--tag", tags[i+1]))
		killAt(step, upgrade)
		u.try(upgrade...).exits(0, "Carrying on")
		u.onlyJob()
		u.awaitCounts(counts, tags...)
	}

	broken := words("upgrade", "probe", u.jar("broken", "--uid", "renamed"))
	killAt("Rolling back", broken)
	u.refused(broken, "Carrying on", "The old program is running again")
	u.awaitCounts(counts, tags...)

	hungUp := u.background("upgrade", "probe", u.jar("last", "--tag", "last")).awaitOutput("Taking a savepoint")
	u.refused(words("upgrade", "probe", u.path("last.jar")), "another flinkctl")
	u.must(hungUp.Process.Signal(syscall.SIGHUP))
	hungUp.result().exits(0)
	u.awaitCounts(counts, append(tags, "last")...)

	// Once the new job has checkpointed, its work is done for good, however it ends.
	late := words("upgrade", "-Dexecution.checkpointing.interval=1s", "-Drestart-strategy.type=none", "probe", u.jar("late", "--fail", "checkpoint"))
	killAt("Job has been submitted", late)
	u.eventually(func() error { return contains(u.ok("list").stderr, "No jobs") })
	u.refused(late, "has completed a checkpoint")
	equal(u, "the live jobs", len(u.many("list")), 0)
}

func TestUpgradeOfAJobFromStock(t *testing.T) {
	u := colleague(t)
	s := u.startSession("demo", "--warm", "1", "-Dstate.savepoints.dir=hdfs:///savepoints")
	counts, old := u.path("counts"), u.jar("v1")
	u.stock("flink", "run", "-d", "-yid", s.ID, "-yD", "execution.checkpointing.interval=1h", old, "--out", counts).ok()
	job := u.onlyJob()
	next := words("probe", u.jar("v2", "--tag", "v2"), "--out", counts)
	u.refused(append(words("upgrade"), next...), "does not have the jar", "--rollback-jar")
	equal(u, "the job after the refusal", u.onlyJob().ID, job.ID)

	u.refused(words("upgrade", "--rollback-jar", old, "probe", u.jar("bad", "--fail", "main"), "--out", counts), "running again")
	job = u.one(append(words("upgrade"), next...)...)
	u.awaitCounts(counts, "v1", "v2")
	checkpointing, err := flinkrest.Client{URL: s.URL}.CheckpointConfig(t.Context(), job.ID)
	u.must(err)
	equal(u, "the interval that carried over", checkpointing.Interval, 3_600_000)
}

// Nothing lists these jobs, so only their clusters know where their checkpoints go.
func TestRestoreOfAJobThatChoosesItsStorage(t *testing.T) {
	t.Parallel()
	u := localUser(t)
	u.configure(map[string]string{"execution.checkpointing.interval": "200ms"})
	awaitCheckpoint := func(job item) {
		u.eventually(func() error { return contains(u.ok("logs", job.Session).stdout, " for job "+job.ID+" (") })
	}
	crash := func(s item) {
		u.must(u.jvmOf(s.ID, "StandaloneSessionClusterEntrypoint").Kill())
		u.ok("session", "stop", s.ID)
	}
	s := u.startSession("demo")
	awaitCheckpoint(u.one("run", "--wait", "--in-cluster", u.jar("v1"), "--storage", "file://"+u.path("first")))
	upgraded := u.one("upgrade", "--in-cluster", "probe", u.jar("v2"))
	awaitCheckpoint(upgraded)
	crash(s)

	s = u.startSession("again")
	restore := words("run", "--wait", "--in-cluster", "--restore-latest", "probe")
	restored := u.try(append(restore, "--json", u.jar("v2"), "--storage", "file://"+u.path("second"))...).exits(0, upgraded.ID+"/chk-")
	awaitCheckpoint(decode[item](restored))
	crash(s)
	u.refused(restore, "not where its settings say")
}

func TestRestoreAfterAKill(t *testing.T) {
	u := yarnUser(t)
	s := u.startSession("demo", "-s", "3", "-Dexecution.checkpointing.interval=200ms", "-Dstate.checkpoints.dir=hdfs:///checkpoints",
		"-Dexecution.checkpointing.externalized-checkpoint-retention=RETAIN_ON_CANCELLATION")
	counts, jar := u.path("counts"), u.jar("v1")
	job := u.one("run", "--wait", jar, "--out", counts)
	restore := words("run", "--wait", "--restore-latest", "probe")
	u.refused(restore, "still running")
	u.refused(words("run", "--restore-latest", "nosuch", jar), "no record")
	for range 2 {
		u.ok("run", "-d", "--in-cluster", "-Dexecution.checkpointing.interval=1h", "-Dexecution.checkpointing.min-pause=1h", jar, "--name", "twin")
		u.ok("cancel", "twin")
	}
	u.refused(words("run", "--restore-latest", "twin"), "matches 2 jobs")
	u.refused(words("run", "--restore-latest", u.many("list", "-a")[1].ID), "no checkpoint or savepoint")
	u.eventually(func() error { return contains(u.read(counts), " 100\n") })
	u.hadoop("yarn", "application", "-kill", s.ID)
	u.ok("session", "stop", s.ID)
	u.leftNothing(s.ID, "KILLED")

	s = u.startSession("again")
	u.refused(words("run", "-d", "-s", "hdfs:///checkpoints/"+job.ID, jar), "no _metadata", "chk-")
	reached := len(u.counts(counts))
	u.must(os.Remove(counts))
	u.try(append(restore, u.jar("v2", "--tag", "v2"))...).exits(0, "Restoring the checkpoint", "s old")
	first := u.awaitMore(counts)[0]
	equal(u, fmt.Sprintf("whether %v goes on from about %d", first, reached), first.tag == "v2" && first.number > reached-60 && first.number <= reached+1, true)

	// Parking prints commands that work as they stand.
	parked := u.one("session", "stop", "--savepoint", "hdfs:///savepoints", "again")
	u.leftNothing(s.ID, "FINISHED")
	u.with("PATH="+filepath.Dir(binary())+":"+os.Getenv("PATH")).command("sh", "-ec", strings.Join(parked.Commands, "\n")).ok()
	for i, c := range u.awaitMore(counts) {
		equal(u, "a count", c.number, first.number+i)
	}
}
