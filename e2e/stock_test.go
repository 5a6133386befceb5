package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

var (
	// Of Flink's log lines, scripts rely on these.
	logLine   = regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\d \S+ \w+ +\S+ +\[\] - (?:(Submitting application master \S+|Found Web Interface .*)|.*)\n`)
	varying   = regexp.MustCompile(`[0-9a-f]{32}|savepoint-\w+-\w+|\d\d\.\d\d\.\d{4} \d\d:\d\d:\d\d|application_\d+_\d+|localhost:\d+|\d+ ms|Checkpoint(\(FULL\))? \d+`)
	jobIDLine = regexp.MustCompile(`JobID ([0-9a-f]{32})`)
	pathLine  = regexp.MustCompile(`Path: (\S+)`)
)

// gist is the stdout that a script could depend on, with ids and times made alike.
func gist(r result) string {
	out := logLine.ReplaceAllStringFunc(r.stdout, func(line string) string {
		if kept := logLine.FindStringSubmatch(line)[1]; strings.HasPrefix(kept, "Found") {
			return "" // where it falls among the other lines is of no use to anyone
		} else if kept != "" {
			return kept + "\n"
		}
		return ""
	})
	return fmt.Sprintf("%sexit %d\n", varying.ReplaceAllString(out, "X"), r.code)
}

// TestSameLinesAsStock plays one script through Flink's tools and through ours.
func TestSameLinesAsStock(t *testing.T) {
	play := func(u *user, tool func(string, ...string) *running) string {
		var transcript strings.Builder
		s := u.startSession("demo", "--warm", "1", "-Dstate.savepoints.dir=hdfs:///savepoints", "-Dexecution.checkpointing.interval=1h")
		u.startSession("bystander", "--no-use")
		u.ok("run", "-d", "--in-cluster", "--session", "bystander", u.jar("probe"), "--name", "unseen")
		flink := func(args ...string) string {
			r := tool("flink", args...).start().result()
			if r.code != 0 { // the wording of errors is ours to improve
				r.stdout = ""
			}
			fmt.Fprintf(&transcript, "$ %s\n%s", varying.ReplaceAllString(strings.Join(args, " "), "X"), gist(r))
			return r.stdout
		}
		run := func(args ...string) string {
			id := jobIDLine.FindStringSubmatch(flink(args...))[1]
			u.eventually(func() error { return contains(u.ok("list", "--session", "demo").stdout, "1/1") })
			return id
		}

		flink("--version")
		flink()
		flink("list", "--bogus")
		flink("run", "-d", "missing.jar")
		flink("cancel", "probe")
		flink("run", "-yid", s.ID, "probe.jar", "--limit", "3")
		job := run("run", "-d", "probe.jar")
		u.must(contains(flink("list"), "Found Web Interface", s.ID))
		flink("checkpoint", job, "-full")
		savepoint := pathLine.FindStringSubmatch(flink("savepoint", job, "hdfs:///savepoints", "-yid", s.ID))[1]
		flink("savepoint", "--dispose", savepoint) // beside Hadoop, stock takes -d for "detached" and fails
		savepoint = pathLine.FindStringSubmatch(flink("stop", "-p", "hdfs:///savepoints", job, "-yid", s.ID))[1]
		job = run("run", "-d", "-s", savepoint, "-n", "-p", "1", "probe.jar")
		flink("cancel", "-s", job)
		job = run("run", "-d", "-t", "yarn-session", "-Dyarn.application.id="+s.ID, "probe.jar")
		flink("savepoint", "-detached", job, "-yid", s.ID)
		flink("cancel", job)
		flink("cancel", strings.Repeat("0", 32))
		flink("list", "-a", "-m", strings.TrimPrefix(s.URL, "http://"))
		u.endEverything()
		return transcript.String()
	}
	theirs := colleague(t)
	ours := yarnUser(t).named(theirs.variable("HADOOP_USER_NAME"))
	if stock, link := play(theirs, theirs.stock), play(ours, ours.link); stock != link {
		t.Errorf("stock printed\n%s\nand flinkctl\n%s", stock, link)
	}
}

func TestYARNSessionLink(t *testing.T) {
	u := colleague(t)
	u.write("extra.xml", "<x/>")
	stop := func(tool func(string, ...string) *running, id string) {
		command := tool("yarn-session.sh", "-id", id)
		command.Stdin = strings.NewReader("help\nstop\n")
		command.ok("stop - stop the YARN session")
		u.ok("session", "stop", id) // stock returns before the application has ended
		u.leftNothing(id, "FINISHED")
	}

	line := words("-jm", "1024", "-tm", "4096", "-s", "2", "-D", "state.backend=rocksdb", "-D", "pekko.ask.timeout=5 min", "-d", "-t", "extra.xml")
	theirs := u.stock("yarn-session.sh", line...).ok()
	stop(u.link, applicationID.FindString(theirs.stdout))
	ours := u.link("yarn-session.sh", line...).ok()
	for _, wanted := range words("Submitting application master X\n", "JobManager Web Interface: http://X\n", "$ yarn application -kill X\n") {
		u.must(contains(gist(theirs), wanted))
		u.must(contains(gist(ours), wanted))
	}
	stop(u.stock, applicationID.FindString(ours.stdout))

	// Stock drops all that follows -n.
	u.link("yarn-session.sh", "-j", "lib/flink-dist.jar", "-n", "3", "-jm", "1024", "-nm", "1024", "-st", "--detached", "-qu", "etl").ok("Ignoring -n", "--warm", "Ignoring -st", "Ignoring -j")
	s := u.many("session", "list")[0]
	equal(u, "the session", s.Name+" "+s.Queue, "1024 root.team.etl")
	attached := u.link("yarn-session.sh", "-id", s.ID).start().awaitOutput("Found Web Interface")
	u.must(attached.Process.Signal(syscall.SIGTERM))
	attached.result()
	equal(u, "a session that the process did not start", u.many("session", "list")[0].State, "RUNNING")
	u.ok("session", "stop", s.ID)

	for signal, survives := range map[syscall.Signal]bool{syscall.SIGTERM: false, syscall.SIGHUP: true} {
		service := u.link("yarn-session.sh").start().awaitOutput("JobManager Web Interface")
		job := u.one("run", "-d", "--in-cluster", u.jar("probe"))
		u.must(service.Process.Signal(signal))
		service.result()
		equal(u, fmt.Sprint("the sessions after ", signal), len(u.many("session", "list")) == 1, survives)
		u.ok("session", "stop", "--yes", job.Session)
	}

	u.link("yarn-session.sh", "-q").ok("totalMemory 32768", "Queue: root.default")
	u.link("yarn-session.sh", "-qu", "nosuch", "-d").start().result().exits(1)
	u.with("HADOOP_CONF_DIR=").link("yarn-session.sh", "-d").start().result().exits(1, "no Hadoop")
	u.write("conf/config.yaml", "a: 1\na: 2\n")
	u.link("flink", "list").start().result().exits(31, "duplicate")
	u.must(os.Remove(u.path("conf", "config.yaml")))
}

func TestJobsInClustersOfTheirOwnThroughTheLink(t *testing.T) {
	u := colleague(t).with("HADOOP_CLASSPATH=", "PATH="+cluster.Tool("")+":"+os.Getenv("PATH"))
	counts, jar := u.path("counts"), u.jar("v1")
	u.link("flink", "run", "-m", "yarn-cluster", "-d", "-yqu", "etl", "-ynm", "x", "-yn", "2", "-ys", "2", "-yjm", "1024", "-ytm", "1024",
		"-yD", `metrics.reporter.r.groupingKey=instance=x`, "-c", "probe.Probe", jar, "--out", counts).ok("Submitting application master", "JobID", "Ignoring -yn")
	job, s := u.onlyJob(), u.many("session", "list")[0]
	equal(u, "its cluster", s.Name+" "+s.Queue, "x root.team.etl")
	u.openTerminal().sees("probe RUNNING 1/1", "x team.etl").types("q").result().exits(0)
	u.link("flink", "list", "-t", "yarn-per-job", "-Dyarn.application.id="+s.ID).ok(job.ID)
	savepoint := pathLine.FindStringSubmatch(u.link("flink", "stop", "-p", "hdfs:///savepoints", job.ID, "-yid", s.ID).ok().stdout)[1]

	// Stock would drop these -y flags.
	attached := u.link("flink", "run", "-t", "yarn-per-job", "-s", savepoint+"/_metadata", "-yat", "TYPE", "-ys", "3", "-ynm", "y", "-yjm", "2G", "-sae", "-n",
		u.jar("v2", "--tag", "v2"), "--out", counts).start().awaitOutput("JobID")
	u.awaitCounts(counts, "v1", "v2")
	s = u.many("session", "list")[0]
	equal(u, "its cluster", s.Name, "y")
	u.link("flink", "stop", "-p", "hdfs:///savepoints", "-d", u.onlyJob().ID, "-yid", s.ID).ok("Draining job")
	attached.result().exits(0, "Program execution finished")

	u.write("dir/job.properties", "")
	u.jar("dir/job")
	u.link("flink", "run-application", "-t", "yarn-application", "-Dyarn.application.name=z", "-Dyarn.ship-files=dir", "-c", "probe.Probe", "dir/job.jar", "--config=dir/job.properties").
		ok("Submitting application master", "Found Web Interface")
	u.onlyJob()

	u.with("PATH="+os.Getenv("PATH")).link("flink", "run", "-m", "yarn-cluster", jar).start().result().exits(1, "Hadoop's jars are not on the classpath", "HADOOP_CLASSPATH")
	newUser(t, newestFlink, true).link("flink", "run", "-m", "yarn-cluster", jar).start().result().exits(1, "no per-job mode", "-t yarn-application")
}
