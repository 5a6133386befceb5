package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"flinkctl/internal/testcluster"
)

func (u *user) shopJar() string {
	u.must(execute(nil, "javac", "-source", "8", "-target", "8", "-nowarn", "-proc:none", "-cp", flinkHome(u.version)+"/lib/*", "-d", u.path("classes"), "testdata/Shop.java"))
	return u.archive("shop.jar", map[string]string{
		"META-INF/MANIFEST.MF": "Manifest-Version: 1.0\nMain-Class: shop.Shop\n", "shop/Shop.class": u.read(u.path("classes/shop/Shop.class")),
	})
}

// busyDay fills YARN with healthy jobs, one that keeps failing, another user's that has no slot, and
// a session that its queue holds back.
func (u *user) busyDay() {
	bob := u.named(testcluster.Bob)
	adhoc := bob.background("session", "start", "-d", "--no-use", "-nm", "adhoc", "-qu", "tiny", "--yes") // though no TaskManager fits beside it
	u.startSession("shop", "-s", "8", "--warm", "8", "-Dyarn.containers.vcores=2", "-Dexecution.checkpointing.interval=2s", "-Dstate.checkpoints.dir=hdfs:///user/alice/checkpoints",
		"-Dstate.savepoints.dir=hdfs:///user/alice/savepoints", "-Dmetrics.fetcher.update-interval=2s", "-Dweb.checkpoints.history=40")
	u.ok("run", "-d", "--in-cluster", "-p", "2", u.shopJar(), "order-matching")
	for _, name := range []string{"click-counts", "stock-levels"} {
		u.ok("run", "-d", "--in-cluster", exampleJar("counter"), name)
	}
	u.ok("run", "-d", "--in-cluster", "-Drestart-strategy.type=fixed-delay", "-Drestart-strategy.fixed-delay.attempts=999", "-Drestart-strategy.fixed-delay.delay=15s",
		u.jar("fraud", "--name", "fraud-rules", "--fail", "record"))
	adhoc.result().exits(0)
	bob.ok("run", "-d", "--in-cluster", "--session", "adhoc", exampleJar("counter"), "backfill")
	u.background("session", "start", "-d", "--no-use", "-nm", "reports", "-qu", "tiny", "-jm", "1g", "-tm", "1g").awaitOutput("Waiting for YARN")
}

// screens is a walk through the terminal UI: a picture's name, the keys that lead there, and what it must show.
var screens = [][]string{
	{"jobs", "a:sort name\rG", "everyone's", "backfill WAITING", "fraud-rules RESTARTING", "click-counts RUNNING", "库存-inventory", "bob"},
	{"waiting", "g", "Flink calls it RUNNING, but"},
	{"why", "w", "Why: backfill", "tiny"},
	{"exceptions", esc + "jj]]", "IllegalArgumentException: the record is poison"},
	{"graph", "[[j", "Source: orders", "Source: payments", "match", "watermark lag"},
	{"graph-zoomed", enter, "to lake", "audit"},
	{"checkpoints", "]", "completed, ", "Size last", "Duration last", "COMPLETED"},
	{"settings", "]]/interval\r", "checkpoints.interval", "2000"},
	{"job-log", "]", "Completed checkpoint"},
	{"cancel", "]" + esc + "c", "Cancel job order-matching?", "Flink discards its checkpoints", "$ flinkctl cancel"},
	{"savepoint", "ns", "Savepoint of order-matching", "/user/alice/savepoints"},
	{"upgrade", esc + "u", "Upgrade order-matching", "Rollback jar"},
	{"run", esc + "rmvn:org.shop:orders:2", "Run a jar in shop", "$ flinkctl run -d"},
	{"marked", esc + " j S", "Stop 2 marked jobs with savepoints?", "order-matching (", "inventory (", "$ flinkctl stop"},
	{"logs", "n" + esc + "l", "Logs shop", "following"},
	{"session", "q2", "Staging", "/.flink/application_", "the properties file names this session", "reports"},
	{"taskmanagers", "]", "container…", "/8", "HEAP"},
	{"start-up", "]", "YARN starts its container", "The first task runs"},
	{"jvms", "[[T", "Dump the threads of which JVM", "TaskManager"},
	{"threads", "j\r", "Threads shop", "Id="},
	{"stop", "qX", "Stop session shop?", "$ flinkctl session stop"},
	{"queue-names", "nn" + down, "root.default", "heap 1G", "It fits"},
	{"new-session", "tin\t" + down + "1g" + down + "1g", "root.tiny", "heap 448M", "It would wait"},
	{"queues", esc + "3/tiny\r" + esc, "capacity scheduler", "root.team.etl", "HELD BY", "adhoc bob", "reports alice"},
	{"activity", "4", "$ flinkctl why"},
	{"help", "1?", "cancel the selected job", ":cancel"},
	{"command", "q:s", "savepoint · sessions"},
}

func TestEveryScreenWithRealJobs(t *testing.T) {
	u := yarnUser(t).named(testcluster.Alice)
	u.busyDay()
	if *pictures != "" {
		term := u.openTerminalOf(140, 44).sees("order-matching").types("a").sees("backfill WAITING").types("/order-m\r", esc)
		time.Sleep(75 * time.Second) // Flink's rates are over the last minute
		term.sees("fraud-rules RESTARTING").picture("screenshot", dark)
		term.picture("screenshot-light", light)
		term.types("q").result().exits(0)
	}
	u.ok("run", "-d", "--in-cluster", exampleJar("counter"), "库存-inventory")
	for _, size := range screenSizes {
		term := u.openTerminalOf(size[0], size[1]).sees("order-matching")
		for i, screen := range screens {
			term.types(screen[1]).sees(screen[2:]...)
			if *pictures != "" {
				time.Sleep(1500 * time.Millisecond)
			}
			term.picture(fmt.Sprintf("%dx%d-%02d-%s", size[0], size[1], i, screen[0]), dark)
		}
		term.types(esc, "q").result().exits(0)
	}

	term := u.openTerminalOf(200, 50).sees("order-matching RUNNING", "Session reports waits").types("/running !fraud\r\x01", "S").sees("Stop 4 marked jobs")
	term.types("y").sees("4 of 4 done").types(esc).sees("order-matching FINISHED", "click-counts FINISHED", "inventory FINISHED")
	term.types("4").sees("Savepoint completed for click-counts", "$ flinkctl stop --session")
	u.ok("session", "stop", "reports")
	u.openTerminal().sees("fraud-rules").types("2e").sees("with ended", "reports KILLED")
}

func TestLocalSessionFromTheTUI(t *testing.T) {
	t.Parallel()
	u := localUser(t)
	u.ok("context", "set", "careful", "--read-only")
	u.must(os.Symlink(exampleJar("counter"), u.path("counter.jar")))
	s := u.startSession("demo", "-s", "2", "-tm", "1g")
	term := u.with("NO_COLOR=1").openTerminal().sees("demo * RUNNING").types("]+").sees("Added ", "0/2")
	equal(u, "the number of TaskManagers", len(u.many("taskmanager", "list", s.ID)), 2)
	term.types("r", "counter.jar", down, "first", enter).sees("first RUNNING 2/2")
	term.types("r").sees(filepath.Join(u.dir, "counter.jar")).types("\t").sees("Arguments first").types(down, "-again", enter).sees("first-again RUNNING 2/2")

	term.types("\x1b[<0;5;4M\x1b[<0;5;4m").sees("▸● first RUNNING").types("  c").sees("Cancel 2 marked jobs?", "loses its state").poses("cancel-marked").types("y").sees("2 of 2 done")
	equal(u, "the number of live jobs", len(u.many("list")), 0)
	term.types("-").sees("Remove which TaskManager", "0/2").poses("shrink").types(enter).sees("Removed ")
	equal(u, "the number of TaskManagers", len(u.many("taskmanager", "list", s.ID)), 1)

	term.types(":context", enter).sees("Switch to which context?", "careful").poses("contexts").types("qy")
	u.eventually(func() error { return contains(term.stdout.String(), "\x1b]52;c;") })
	term.resize(60, 16).sees("? help q quit").types(":context c\t", enter).sees("careful", "read-only")
	term.types("n").sees("read-only in the context careful").types("q").result().exits(0)
	output := term.stdout.String()
	if strings.Contains(output, "\x1b[36m") || strings.Contains(output, "\x1b[32m") {
		t.Error("there is colour despite NO_COLOR")
	}
}

func TestPluginsInTheTUI(t *testing.T) {
	t.Parallel()
	u := localUser(t)
	u.useRepository()
	u.publish("1", u.jar("v1"))
	u.publish("2", u.jar("v2", "--tag", "v2"))
	hooked := u.useWebhook()
	u.write(".config/flinkctl/plugins/policy.yaml", "jobs: {max-parallelism: 2}")
	u.startSession("demo", "-s", "2")
	term := u.openTerminal().sees("demo * RUNNING")
	term.types("r", "mvn:org.shop:orders:1", down, down, down, "9", enter).sees("Run a jar in demo", "policy refuses this job", "the parallelism may be 2").poses("refusal")
	term.types("\x7f1", enter).sees("probe RUNNING 1/1")
	term.types("u", "mvn:org.shop:orders:2", down, down, down, "9", enter).sees("Upgrade probe", "policy refuses this job")
	term.types("\x7f1", enter).sees("Upgraded to probe")
	term.types("p").sees("Plugins' actions", "job probe", "webhook").poses("plugins")
	term.types(enter).sees("$ flinkctl plugin run webhook share-job").poses("plugin-question").types("y").sees("Posted to 1 webhook")

	// Only the terminal UI can tell the hook of a cancel by someone else.
	u.with("XDG_CONFIG_HOME="+u.path("elsewhere")).ok("cancel", "probe")
	u.eventually(func() error { return contains(hooked.String(), "job.cancelled") })
	term.types("q").result().exits(0)
}
