package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

// startInTUI is the first step of every walk-through.
func (u *user) startInTUI() (*terminal, item) {
	term := u.openTerminal("session", "start", "-nm", "demo").sees("demo * RUNNING", "No jobs yet")
	return term, u.many("session", "list")[0]
}

func TestWalkThrough(t *testing.T) {
	onBoth(t, func(u *user) {
		term, s := u.startInTUI()
		term.types("r").sees("Run a jar in demo").types(strings.TrimSuffix(exampleJar("counter"), "nter.jar"), "\t", enter)
		term.sees("counter RUNNING 2/2", "1/1")
		job := u.onlyJob()
		if u.onYARN {
			u.stock("flink", "list").ok(job.ID + " : counter (RUNNING)")
		}

		term.types("c").sees("Cancel job counter?", job.ID, "Its state will be lost: it takes no checkpoints").types("y").sees("counter CANCELED")
		term.types("q").result().exits(0)
		u.leftNothing(s.ID, "FINISHED")
	})
}

func TestKilledBehindTheTUI(t *testing.T) {
	u := colleague(t)
	term, s := u.startInTUI()
	u.hadoop("yarn", "application", "-kill", s.ID)
	term.sees("has ended as KILLED").types("q").result().exits(0)
	term.sees("Removed the staging directory", "Removed the properties file")
	u.leftNothing(s.ID, "KILLED")

	alive, dead := u.startSession("alive"), u.startSession("dead")
	u.hadoop("yarn", "application", "-kill", dead.ID)
	u.openTerminal().sees("alive RUNNING").types("q").result().exits(0)
	u.leftNothing(dead.ID, "KILLED")
	equal(u, "whether a live session's staging exists", u.onHDFS(".flink/"+alive.ID), true)
	equal(u, "the session that was not started there", u.many("session", "list")[0].ID, alive.ID)
}

func TestLocalJobManagerDiesBehindTheTUI(t *testing.T) {
	t.Parallel()
	u := localUser(t)
	term, s := u.startInTUI()
	u.must(u.jvmOf(s.ID, "StandaloneSessionClusterEntrypoint").Kill())
	term.sees("has ended as FAILED").types("q").result().exits(0)
	u.leftNothing(s.ID, "FAILED")
}

func TestHangUpLeavesJobsRunning(t *testing.T) {
	onBoth(t, func(u *user) {
		term, _ := u.startInTUI()
		term.submits(exampleJar("counter"), "counter RUNNING 2/2")
		job := u.onlyJob()
		term.hangUp()
		term.result()
		equal(u, "the running job", u.onlyJob().ID, job.ID)
	})
}

func TestSignalsStopOnlyASessionThatNobodyElseUsed(t *testing.T) {
	t.Parallel()
	u := localUser(t)
	term, s := u.startInTUI()
	term.hangUp()
	term.result()
	u.leftNothing(s.ID, "FINISHED")

	term, s = u.startInTUI()
	u.ok("run", "--in-cluster", u.jar("short", "--limit", "3"))
	u.must(term.Process.Signal(syscall.SIGTERM))
	term.result()
	term.isRestored()
	equal(u, "the live session", u.many("session", "list")[0].ID, s.ID)
}

func TestQuitAsksAboutLiveJobs(t *testing.T) {
	t.Parallel()
	u := localUser(t)
	for _, c := range []struct {
		key, says string
		kept      bool
	}{{enter, "keeps running", true}, {"s", "To bring them back", false}, {"x", "Stopped demo", false}} {
		term, s := u.startInTUI()
		job := u.one("run", "--in-cluster", "--wait", u.jar("probe"))
		term.types("q").sees("Quit, with jobs still live?", job.ID).poses("quit").types(c.key).result().exits(0)
		term.sees(c.says)
		if c.kept {
			equal(u, "the running job", u.onlyJob().ID, job.ID)
			u.ok("session", "stop", "--yes", s.ID)
		}
		u.leftNothing(s.ID, "FINISHED")
	}
}

func TestNewcomerNeedsFourKeys(t *testing.T) {
	t.Parallel()
	u := localUser(t)
	u.must(os.Symlink(exampleJar("counter"), u.path("counter.jar")))
	term := u.openTerminal().sees("No sessions yet").poses("welcome").types("n").sees("New session").types(enter).sees("session-1 * RUNNING")
	term.types("r", enter).sees("counter RUNNING 2/2")
	term.types("?").sees("cancel the selected job", ":stop").types("\x1b")
	term.types("l").sees("Logs session-1", "following").types("/", "Starting StandaloneSession", enter).sees("Starting StandaloneSessionClusterEntrypoint").types("q")
	term.sees("Sessions 1").types(":stop", enter).sees("has 1 live job").types("y").sees("Stopped session-1").types("2").sees("session-1 FINISHED")
	term.types("q").result().exits(0)
}

func TestFormsExplainRefusals(t *testing.T) {
	u := colleague(t)
	term := u.openTerminal().sees("No sessions yet").types("n").sees("Queue").types(down, "nosuch", enter)
	term.sees("New session", `the queue "nosuch" does not exist`, "root.default").types("\x03").result().exits(0)
}

func TestStateKeys(t *testing.T) {
	t.Parallel()
	u := localUser(t)
	u.startSession("demo")
	counts := u.path("counts")
	u.ok("run", "--wait", u.jar("v1"), "--out", counts)
	term := u.openTerminal("session", "attach", "demo").sees("probe RUNNING 1/1")
	term.types("s").sees("Savepoint of probe").types(enter).sees("Savepoint completed")
	term.types("u").sees("Upgrade probe").types(u.jar("v2", "--tag", "v2"), enter).sees("Upgraded to probe")
	u.awaitCounts(counts, "v1", "v2")
	term.types("S").sees("Stop probe").types(enter).sees("Savepoint completed")
	u.eventually(func() error { return contains(strings.Replace(term.text(), "probe FINISHED", "", 1), "probe FINISHED") })
	term.types("R").sees("Restore probe in demo from", "savepoint-").poses("restore").types(enter).sees("probe RUNNING 1/1")
	u.awaitCounts(counts, "v1", "v2")
	term.types("q").result().exits(0)
	u.onlyJob()
}
