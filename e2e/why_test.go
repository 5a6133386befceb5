package e2e

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
)

type answer struct {
	Kind, Cause, Next string
	Evidence          []string
}

// explains waits until why gives an answer of this kind, and checks what it says.
func (u *user) explains(ref, kind string, texts ...string) {
	u.Helper()
	u.eventually(func() error {
		r := u.try("why", "--json", ref)
		if got := decode[answer](r); got.Kind != kind {
			return fmt.Errorf("wanted %s from\n%s", kind, r)
		} else if err := contains(fmt.Sprint(got), texts...); err != nil {
			return fmt.Errorf("%w\nfrom %s", err, r)
		}
		return nil
	})
}

var small = words("-jm", "1024", "-tm", "1280")

func TestWhyAnApplicationWaits(t *testing.T) {
	u := yarnUser(t)
	holder := u.startSession("holder", append(words("-qu", "tiny"), small...)...)
	u.explains("holder", "healthy")
	second := u.background(append(words("session", "start", "-d", "-qu", "tiny", "-nm", "second"), small...)...).awaitOutput("Waiting for YARN")
	u.explains("second", "am-share", holder.ID, "root.default", "Queue Resource Limit for AM")
	u.ok("session", "stop", "second")
	second.result().exits(1, "Someone killed it")

	// The queue has room for one TaskManager, and this job needs two.
	u.ok("run", "-d", "--in-cluster", "-p", "2", u.jar("probe"))
	u.explains("probe", "queue-full", "2304 of the queue's 2457 MB")
	u.explains("holder", "queue-full", "probe")
	u.ok("session", "stop", "--yes", "holder")
	u.explains("holder", "stopped")

	u.startSession("filler", "-qu", "roomy", "-jm", "1024", "-tm", "1280", "--warm", "1")
	u.ok("run", "--wait", "--in-cluster", u.jar("probe"))
	u.background("session", "start", "-d", "-qu", "roomy", "-nm", "third", "-jm", "1024", "-tm", "1024").awaitOutput("Waiting for YARN")
	u.explains("third", "queue-full", "filler")
}

func TestWhyYARNRefusedStock(t *testing.T) {
	u := colleague(t)
	u.provideFlink("/provided/flink")
	for queue, kind := range map[string]string{"nosuch": "unknown-queue", "team": "parent-queue", "closed": "stopped-queue"} {
		refused := u.stock("yarn-session.sh", "-d", "-qu", queue, "-Dyarn.provided.lib.dirs=hdfs:///provided/flink/lib").start().result().exits(1)
		u.explains(applicationID.FindString(refused.stdout), kind, queue)
	}
}

func TestWhyAJobManagerDies(t *testing.T) {
	u := colleague(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	u.must(err)
	defer taken.Close()
	_, port, _ := net.SplitHostPort(taken.Addr().String())
	for _, c := range []struct{ setting, kind, says string }{
		{"containerized.master.env.JAVA_HOME=/nowhere", "no-java", "/nowhere/bin/java"},
		{"flink.yarn.application.classpath=/nowhere/*", "no-hadoop-classes", "yarn.application.classpath"},
		{"rest.bind-port=" + port, "port-taken", port},
		{"env.java.opts.jobmanager=-Xss1", "jvm-options", "stack size"},
		{"high-availability.type=no.such.Factory", "missing-class", "no.such.Factory"},
		{"jobmanager.future-pool.size=-1", "unknown", "IllegalArgumentException"},
	} {
		failed := u.refused(words("session", "start", "-d", "-D", c.setting), c.says) // unasked
		u.explains(applicationID.FindString(failed.stderr), c.kind, c.says)
	}

	for kind, args := range map[string][]string{
		"no-entry-class": {"-c", "no.Such", u.jar("probe")},
		"main-threw":     {u.jar("probe"), "--fail", "main"},
		"no-job":         {u.jar("probe"), "--jobs", "0"},
	} {
		// -C stops flinkctl from knowing beforehand that the class is missing.
		failed := u.refused(append(words("run-application", "--wait", "-C", "file:///none.jar"), args...))
		u.explains(applicationID.FindString(failed.stderr), kind)
	}

	s := u.startSession("twice", "-Dyarn.application-attempts=2")
	u.ok("run", "--wait", "--in-cluster", u.jar("probe"))
	u.must(u.jvmOf(s.ID, "YarnSessionClusterEntrypoint").Kill())
	u.explains("twice", "restarted", "attempt 2", "SIGKILL")
	u.eventually(func() error { return contains(u.ok("session", "list").stdout, "RUNNING") })
	u.explains("probe", "restarted")
	u.hadoop("yarn", "application", "-kill", s.ID)
	u.explains("probe", "killed", "It ended with its cluster")
}

func TestWhyAJobNeverGetsATaskManager(t *testing.T) {
	u := colleague(t)
	wait := words("run", "--wait", "--in-cluster", u.jar("probe"))
	stop := func() { u.endEverything() }

	u.stock("yarn-session.sh", "-d", "-s", "12").ok() // flinkctl would refuse it
	u.refused(wait, "will never get a TaskManager", "vCores:12")
	u.explains("probe", "worker-too-large", "yarn.containers.vcores")
	stop()

	u.startSession("cramped", "--yes", "-qu", "tiny", "-jm", "1024", "-tm", "2g")
	u.refused(wait, "cannot hold one beside its JobManager")
	stop()

	u.startSession("broken", "-Dcontainerized.taskmanager.env.JAVA_HOME=/nowhere")
	u.refused(wait, "TaskManagers die as they start", "/nowhere/bin/java")
	stop()

	s := u.startSession("robbed")
	u.hadoop("hdfs", "dfs", "-rm", "-r", ".flink/"+s.ID)
	u.explains("robbed", "files-gone", "staging directory has been deleted")
	u.ok("clean", "--yes")
	equal(u, "whether the jars that it uses are still cached", len(u.listHDFS(".flinkctl/cache")) > 10, true)
}

func TestWhyAJobFails(t *testing.T) {
	u := colleague(t)
	s := u.startSession("demo", append(words("-s", "3"), small...)...)
	jar := u.jar("probe")
	submit := func(name string, settings []string, args ...string) {
		u.try(append(append(append(words("run", "-d", "--in-cluster"), settings...), jar, "--name", name), args...)...)
	}

	submit("looping", words("-Dexecution.checkpointing.interval=1s"), "--fail", "record")
	u.explains("looping", "restart-loop", "the record is poison", "count (1/1)")
	u.explains("demo", "restart-loop", "looping")
	u.ok("cancel", "looping")
	u.explains("looping", "cancelled")

	submit("once", nil, "--fail", "record")
	u.explains("once", "unknown", "IllegalArgumentException: the record is poison", "not known")
	submit("unwritable", words("-Dexecution.checkpointing.interval=1s", "-Dstate.checkpoints.dir=file:///proc/nowhere"))
	u.explains("unwritable", "checkpoint-directory")
	submit("lost", words("-s", "file:///nowhere/chk-1"))
	u.explains("lost", "no-snapshot")
	submit("parent", words("-s", "file://"+u.dir))
	u.explains("parent", "no-metadata")

	submit("fine", nil)
	u.explains("fine", "healthy")
	u.refused(words("savepoint", "fine", "file:///proc/nowhere"), "cannot be written")
	submit("slow", words("-Dpipeline.operator-chaining.enabled=false"))
	u.explains("slow", "bottleneck", "the operator count is")
	u.openTerminalOf(140, 30).sees("slow RUNNING").types("/slow", enter).sees("back pressure 100%").poses("back-pressure").types("q").result()
	u.ok("cancel", "fine", "slow")

	submit("hoarder", nil, "--fail", "heap")
	u.explains("hoarder", "heap", "Java heap space")
	submit("leaker", nil, "--fail", "native")
	u.eventually(func() error { return contains(u.ok("list", "-a").stdout, "leaker      FAILED") })
	u.explains("leaker", "physical-memory", "jvm-overhead")

	u.hadoop("yarn", "application", "-kill", s.ID)
	u.explains("hoarder", "heap") // from the log, now
	u.must(contains(u.one("why", "leaker").Kind, "memory"))
}

func TestWhyOnLocalDaemons(t *testing.T) {
	t.Parallel()
	u := localUser(t)
	s := u.startSession("demo")
	u.ok("run", "--wait", "--in-cluster", "-Drestart-strategy.type=none", u.jar("probe"))
	term := u.openTerminal().sees("probe RUNNING").types("w").sees("It is healthy").types("\x1b")
	u.must(u.jvmOf(s.ID, "StandaloneSessionClusterEntrypoint").Kill())
	term.sees("has ended as FAILED").types("w").sees("It ended with its cluster", "SIGKILL")
}

func TestDoctorAndConfig(t *testing.T) {
	u := yarnUser(t)
	u.configure(map[string]string{"s3.access-key": "hunter2"})
	u.try("doctor").exits(0, "✓ YARN", "8192 MB", "✓ Staging", "✓ A default session")
	u.with("HADOOP_USER_NAME=homeless").try("doctor").exits(1, "✗ Staging", "yarn.staging-directory")
	u.with("JAVA_HOME=", "PATH=/nowhere").try("doctor").exits(0, "! Java")

	u.hadoop("hdfs", "dfsadmin", "-safemode", "enter")
	doctor, start := u.try("doctor"), u.try("session", "start", "-d")
	u.hadoop("hdfs", "dfsadmin", "-safemode", "leave")
	doctor.exits(1, "safe mode")
	start.exits(1, "safe mode", "dfsadmin -safemode leave")

	origins := map[string]string{}
	for _, setting := range decode[[]struct{ Key, Value, Origin string }](u.ok("config", "--json", "-Da=b")) {
		origins[setting.Key] = setting.Value + " from " + setting.Origin
	}
	u.must(contains(origins["s3.access-key"], "****** from "+u.path("conf", "config.yaml")+":"))
	u.must(contains(origins["fs.defaultFS"], "core-site.xml:"))
	equal(u, "a faster default", origins["yarn.heartbeat.interval"]+", "+origins["a"], "1 from flinkctl, b from -D")
	_, err := os.Stat(strings.TrimSuffix(origins["flinkctl.flink-home"], " from FLINK_HOME"))
	u.must(err)
}
