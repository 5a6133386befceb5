package e2e

import (
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestLocalSessionsSideBySide(t *testing.T) {
	t.Parallel()
	u := localUser(t)
	first, second := u.startSession("first"), u.startSession("second")
	job := u.one("run", "--wait", "--in-cluster", "-p", "3", u.jar("probe"))
	equal(u, "the default session", job.Session, second.ID)
	equal(u, "the tasks that TaskManagers came for", job.Tasks.Running, 3)
	equal(u, "the number of TaskManagers", len(processesOf(second.ID, "TaskManagerRunner")), 3)
	equal(u, "the properties file", u.read(u.propertiesFile()), "")

	listening := 0
	for _, p := range processesOf(second.ID) {
		connections, _ := p.Connections()
		for _, c := range connections {
			if c.Status == "LISTEN" {
				listening++
				equal(u, fmt.Sprint("whether ", c.Laddr, " is loopback"), net.ParseIP(c.Laddr.IP).IsLoopback(), true)
			}
		}
	}
	equal(u, "whether any port was checked", listening > 0, true)

	u.ok("session", "stop", "--yes", "second")
	equal(u, "the processes left", len(processesOf(second.ID)), 0)
	u.refused(words("run", "-d", u.jar("probe")), "has ended", first.ID)
	u.refused(words("session", "start", "-d", "-Denv.java.opts.taskmanager=-Xss1"), "refuses its options", "stack size")
	equal(u, "the number of live sessions", len(u.many("session", "list")), 1)
}

func TestDaemonsInTheForeground(t *testing.T) {
	t.Parallel()
	u := localUser(t)
	entrypoint := u.background("daemon", "entrypoint", "-nm", "manual").awaitOutput("accepts jobs")
	s := u.many("session", "list")[0]
	run := u.background("run", "--wait", "--in-cluster", "-p", "2", u.jar("probe")).awaitOutput("no slot")

	byName := u.background("daemon", "taskmanager", "--session", "manual")
	stranger := u.with("XDG_STATE_HOME=" + u.path("elsewhere"))
	byAddress := stranger.background("daemon", "taskmanager", "-m", strings.TrimPrefix(s.URL, "http://"))
	run.result().exits(0, "2 of 2 tasks")
	equal(u, "what -m finds", stranger.many("list", "-m", strings.TrimPrefix(s.URL, "http://"))[0].Name, "probe")

	for _, daemon := range []*running{entrypoint, byName} {
		u.must(daemon.Process.Signal(syscall.SIGHUP))
	}
	u.ok("savepoint", "probe") // which needs every task still to run

	u.must(byAddress.Process.Signal(syscall.SIGTERM))
	byAddress.result().exits(0)
	u.ok("session", "stop", "--yes", "manual")
	entrypoint.result().exits(0)
	byName.result().exits(0)
	u.leftNothing(s.ID, "FINISHED")
	equal(u, "the TaskManagers left", len(processesOf(u.dir, "TaskManagerRunner")), 0)
}

func TestATaskManagerCannotJoinYARN(t *testing.T) {
	u := colleague(t)
	s := u.startSession("demo")
	u.refused(words("daemon", "taskmanager", "--session", "demo"), "runs on YARN", "--warm")
	u.refused(words("daemon", "taskmanager", "-m", strings.TrimPrefix(s.URL, "http://")), "runs on YARN")
}

// The other tests' Flinks are installed through pip, by the same command.
func TestInstallFromAnArchive(t *testing.T) {
	t.Parallel()
	u := localUser(t).with("FLINK_HOME=", "FLINK_CONF_DIR=")
	u.refused(words("session", "start", "-d"), "Flink is not installed", "flink install")
	u.openTerminal().sees("Flink is not installed").types("n").sees("Install Flink?").poses("install").types("n", "q").result().exits(0)
	u.refused(words("flink", "install", u.write("broken.tgz", "not an archive")), "not a .tgz")

	u.must(os.Symlink(flinkHome(mainFlink), u.path("flink-release")))
	u.command("tar", "--use-compress-program=gzip -1", "-chf", "release.tgz", "--exclude=flink-table*", "--exclude=opt", "flink-release").ok()
	u.try("flink", "install", "release.tgz").exits(0, mainFlink)
	u.try("flink", "list").exits(0, mainFlink+" *")
	u.startSession("installed")
}
