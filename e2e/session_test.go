package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"flinkctl/internal/flinkrest"
)

// withoutResourceManager returns the variable for a configuration whose ResourceManager is down.
func (u *user) withoutResourceManager() string {
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	u.must(err)
	u.must(closed.Close())
	u.must(os.CopyFS(u.path("hadoop"), os.DirFS(cluster.ConfDir())))
	u.write("hadoop/yarn-site.xml", `<configuration><property name="yarn.resourcemanager.address" value="`+closed.Addr().String()+`"/></configuration>`)
	return "HADOOP_CONF_DIR=" + u.path("hadoop")
}

func TestBadStartsAreRefusedAndLeaveNothing(t *testing.T) {
	u := yarnUser(t)
	before := fmt.Sprint(u.listHDFS(".flink"), u.listHDFS("/user"))

	for _, c := range []struct{ env, args, cause, next string }{
		{"HADOOP_USER_NAME=stranger", "-Dyarn.staging-directory=hdfs://" + hdfs.Conf.Home(), "permission", "yarn.staging-directory"},
		{"", "-qu nosuch", `queue "nosuch" does not exist`, "root.team.etl"},
		{"", "-qu $(x)`y`\x1b[2J", "$(x)`y`" + `\x1b[2J" does not exist`, "root.team.etl"},
		{"", "-t " + u.write("$(x).txt", ""), `do not cope with "$"`, "Rename it"},
		{"", "-qu team", "is a parent", "root.team.etl"},
		{"", "-qu closed", "is stopped", "root.default"},
		{"", "-qu team.nosuch", "unknown queue", ""},
		{"", "-qu tiny -tm 2g", "holds 2457 MB at most", "smaller -jm and -tm"},
		{"", "-nl gpu", "YARN refuses the application", "label"},
		{"", "-nmm x", "unknown flag -nmm", "--help"},
		{"", "-jm 500", "JobManager's memory", "-jm 577m"},
		{"", "-tm 900m", "TaskManager's memory", "-tm 982m"},
		{"", "-tm 10g", "exceeds the largest container", "-tm 8192m"},
		{"", "-s 12", "12 vcores", "yarn.containers.vcores=4"},
		{"", "-Dyarn.appmaster.vcores=8", "8 vcores", "yarn.appmaster.vcores"},
		{"", "-Djobmanager.memory.process.size=1024", "1024 bytes", "1024m"},
		{"", "-Dexecution.checkpointing.interval=30000L", "30000L", "30000 ms"},
		{"", "-t missing.xml", "cannot ship missing.xml", "Correct the path"},
		{"", "--local -qu default", "-qu needs YARN", "Leave out"},
		{"", "-Dcontainerized.master.env.JAVA_HOME=/nowhere", "No such file or directory", "JAVA_HOME"},
		{u.withoutResourceManager(), "", "ResourceManager at 127.0.0.1", "yarn-site.xml"},
		{"HADOOP_CONF_DIR=" + u.path("nowhere"), "", "has no core-site.xml", "HADOOP_CONF_DIR"},
		{"HADOOP_CONF_DIR=", "-qu default", "no Hadoop is configured", "HADOOP_CONF_DIR"},
		{"JAVA_HOME=/nowhere PATH=/nowhere", "--local", "Java is not installed", "JAVA_HOME"},
		{"FLINK_HOME=/nowhere", "", "not a Flink installation", "FLINK_HOME"},
	} {
		t.Run(c.cause, func(t *testing.T) {
			u.in(t).with(strings.Fields(c.env)...).refused(strings.Fields("session start -d "+c.args), c.cause, c.next)
		})
	}
	equal(u, "HDFS", fmt.Sprint(u.listHDFS(".flink"), u.listHDFS("/user")), before)
	equal(u, "the properties file", u.read(u.propertiesFile()), "")
	equal(u, "the number of sessions", len(u.many("session", "list")), 0)
}

func TestMissingHomeNamesTheCommandForTheAdministrator(t *testing.T) {
	u := yarnUser(t)
	u.hadoop("hdfs", "dfs", "-chmod", "755", "/user")
	u.with("HADOOP_USER_NAME=homeless").refused(words("session", "start", "-d"), "HDFS home directory", "hdfs dfs -chown homeless /user/homeless")
}

var applicationID = regexp.MustCompile(`application_\d+_\d+`)

func TestAStartThatWaitsSaysWhyAndIsWithdrawn(t *testing.T) {
	u := yarnUser(t)
	holder := u.startSession("holder", "-qu", "tiny", "-jm", "1024", "-tm", "1024")
	const reason = "AM resource limit exceeded"

	timedOut := u.refused(words("session", "start", "-d", "-qu", "tiny", "-jm", "1024", "-tm", "1024", "--timeout", "3s"), "timed out", reason)
	u.leftNothing(applicationID.FindString(timedOut.stderr), "KILLED")

	waiting := u.background("session", "start", "-d", "-qu", "tiny", "-jm", "1024", "-tm", "1024", "-nm", "second").awaitOutput(reason)
	sessions := u.many("session", "list")
	equal(u, "the waiting session", sessions[1].Name+" "+sessions[1].State, "second ACCEPTED")
	u.refused(words("cancel", "nothing"), `no job matches`) // a session that never ran hides no job
	u.must(waiting.Process.Signal(syscall.SIGINT))
	waiting.result().exits(130)
	u.leftNothing(sessions[1].ID, "KILLED")
	u.must(contains(u.read(u.propertiesFile()), holder.ID))
}

func TestSeveralSessionsAndStockFlink(t *testing.T) {
	u := colleague(t)
	stock := u.stock("yarn-session.sh", "-d", "-nm", "theirs", "-at", "Custom", "-Dparallelism.default=2", "-s", "2").ok()
	theirs := applicationID.FindString(stock.stdout)
	ours := decode[item](u.try("session", "start", "--json", "-d", "-nm", "ours", "-Dpipeline.name=named é=@", "-Ds3.access-key=hunter2").exits(0, "instead of theirs"))
	equal(u, "the number of sessions", len(u.many("session", "list")), 2)
	if content := u.read(u.propertiesFile()); strings.Contains(content, "hunter2") {
		u.Fatalf("a secret is in the properties file:\n%s", content)
	}

	// Stock finds our session, and its settings, through the file.
	u.stock("flink", "run", "-d", exampleJar("counter")).ok(ours.ID)

	// The file no longer names theirs, so the job's parallelism can only come from the JobManager.
	job := u.one("run", "--session", "theirs", "--in-cluster", "--wait", u.jar("probe"))
	equal(u, "where the job runs", job.Session, theirs)
	equal(u, "its tasks", job.Tasks.Total, 2)

	u.ok("session", "use", "theirs")
	u.stock("flink", "list").ok(job.ID)
	u.refused(words("session", "stop", "theirs"), "live jobs", job.ID, "--yes")
	u.ok("session", "stop", "--yes", "ours")
	u.leftNothing(ours.ID, "FINISHED")
	u.must(contains(u.read(u.propertiesFile()), theirs))
	u.ok("cancel", job.ID[:8])
	u.ok("session", "stop", theirs)
	u.leftNothing(theirs, "FINISHED")
}

func TestASilentJobManagerBlocksNamesAndStops(t *testing.T) {
	u := colleague(t)
	s := u.startSession("frozen")
	local := u.startSession("nearby", "--local")
	job := u.one("run", "--in-cluster", "--wait", u.jar("probe"))
	equal(u, "the session that was written last", job.Session, local.ID)
	u.must(u.jvmOf(s.ID, "YarnSessionClusterEntrypoint").Suspend())

	list, byName, stop := u.background("list"), u.background("cancel", "probe"), u.background("session", "stop", "frozen")
	list.result().exits(3, job.ID, "frozen", "does not answer")
	byName.result().exits(1, "does not answer", "whole id")
	u.ok("cancel", job.ID)
	stop.result().exits(1, "may have live jobs", "--yes")
	u.ok("session", "stop", "--yes", "frozen")
	u.leftNothing(s.ID, "KILLED")
}

// hostile is text that a careless client would let a shell or YARN interpret.
const hostile = `a "b" 'c' $(touch pwned) ` + "`touch pwned`" + ` \ ; # {"x":{"y":1}} 数据`

func TestLaunchContract(t *testing.T) {
	u := colleague(t)
	u.write("site/inner/rules.txt", "rules")
	u.write("one file.txt", "one")
	u.write("site/a.jar", "twin")
	u.write("site/b.jar", "twin")
	s := u.startSession("name "+hostile, "-qu", "etl", "-t", "site", "-t", "one file.txt", "--warm", "1", "-jm", "1024", "-tm", "1200m",
		"-D", "yarn.ship-archives="+u.archive("env.zip", map[string]string{"bin/tool": "tool"}),
		"-D", "yarn.tags=Team-A, nightly", "-D", "yarn.view.acls=ann,bob ops", "-D", "yarn.application-attempts=2",
		"-D", "containerized.master.env.NOTE="+hostile, "-D", "containerized.taskmanager.env.NOTE="+hostile,
		"-D", `env.java.opts.jobmanager=-Dspaced="a b" -Dhere=$PWD`, "-D", "env.java.opts.taskmanager='-Dtext=$(touch pwned) b'",
		"-D", "yarn.container-start-command-template=%java% %jvmmem% %jvmopts% -Dfrom=template %logging% %class% %args% %redirects%")
	equal(u, "its name", s.Name, "name "+hostile)
	equal(u, "its queue", s.Queue, "root.team.etl")

	for class, options := range map[string][]string{
		"YarnSessionClusterEntrypoint": {"-Xmx469762048", "-Dspaced=a b", "-Dfrom=template"},
		"YarnTaskExecutorRunner":       {"-Dtext=$(touch pwned) b", "-Dfrom=template"},
	} {
		jvm := u.jvmOf(s.ID, class)
		directory, _ := jvm.Cwd()
		line, _ := jvm.CmdlineSlice()
		environment, _ := jvm.Environ()
		for _, wanted := range append(options, "NOTE="+hostile) {
			equal(u, class+" having "+wanted, slices.Contains(append(line, environment...), wanted), true)
		}
		equal(u, "whether $PWD is expanded", slices.Contains(line, "-Dhere="+directory), class == "YarnSessionClusterEntrypoint")
		equal(u, "the shipped files", u.read(directory+"/site/inner/rules.txt")+u.read(directory+"/one file.txt")+u.read(directory+"/env.zip/bin/tool"), "rulesonetool")
		equal(u, "two jars with one content", u.read(directory+"/site/a.jar")+u.read(directory+"/site/b.jar"), "twintwin")
		if _, err := os.Stat(directory + "/pwned"); err == nil {
			u.Fatal("text ran as a command")
		}
	}
	u.eventually(func() error {
		overview, err := flinkrest.Client{URL: s.URL}.Overview(t.Context())
		return contains(fmt.Sprint(overview.FreeSlots, err), "1 <nil>")
	})

	response, err := http.Get(cluster.ResourceManagerURL() + "/ws/v1/cluster/apps/" + s.ID)
	u.must(err)
	defer response.Body.Close()
	var report struct {
		App struct{ ApplicationTags string }
	}
	u.must(json.NewDecoder(response.Body).Decode(&report))
	u.must(contains(report.App.ApplicationTags, "team-a", "nightly"))

	u.must(u.jvmOf(s.ID, "YarnSessionClusterEntrypoint").Kill())
	u.eventually(func() error { return contains(u.try("session", "list", "--json").stdout, `"attempt": 2`, "RUNNING") })
}

func TestProvidedLibDirs(t *testing.T) {
	u := colleague(t)
	u.provideFlink("/provided/flink")
	s := u.startSession("provided", "-D", "yarn.provided.lib.dirs=hdfs:///provided/flink/lib;hdfs:///provided/flink/plugins")
	equal(u, "what staging holds", fmt.Sprint(u.listHDFS(".flink/"+s.ID)), "[config.yaml log4j.properties]")
	u.ok("run", "--in-cluster", "--wait", u.jar("probe"))
}

var providing sync.Mutex

func (u *user) provideFlink(dir string) {
	providing.Lock()
	defer providing.Unlock()
	if !u.onHDFS(dir) {
		u.hadoop("hdfs", "dfs", "-mkdir", "-p", dir)
		u.hadoop("hdfs", "dfs", "-put", flinkHome(u.version)+"/lib", flinkHome(u.version)+"/plugins", dir)
	}
}

func TestPropertiesFileProblems(t *testing.T) {
	u := colleague(t)
	run := words("run", "-d", u.jar("probe"))
	u.refused(run, "nothing names a session", "session start")
	dead, alive := u.startSession("dead"), u.startSession("alive", "--no-use")
	u.hadoop("yarn", "application", "-kill", dead.ID)
	u.refused(run, "properties file", dead.ID, "has ended", alive.ID)
	u.ok("session", "stop", "dead")

	name := filepath.Base(u.propertiesFile())
	u.write(name, "applicationID=application_1_0001\n")
	u.refused(run, "another cluster", alive.ID)
	u.write(name, "applicationID=\x00garbage")
	u.refused(run, "damaged", "session use")
	u.ok("run", "--session", "alive", "-d", u.jar("probe")) // in Flink's client too, the file is then beside the point

	u.must(os.Remove(u.propertiesFile()))
	u.must(os.Symlink(u.write("victim", "precious"), u.propertiesFile()))
	u.refused(words("session", "start", "-d"), "symbolic link")
	u.refused(words("session", "use", "alive"), "symbolic link")
	equal(u, "the link's target", u.read(u.path("victim")), "precious")
}

func TestOtherFlinkVersions(t *testing.T) {
	t.Parallel()
	for _, version := range []string{oldestFlink, newestFlink} {
		t.Run(version, func(t *testing.T) {
			u := colleagueWith(t, version)
			s := u.startSession("demo", "-s", "2", "-Dstate.savepoints.dir=hdfs:///savepoints")
			counts := u.path("counts")
			u.ok("run", "--wait", u.jar("v1"), "--out", counts)
			u.ok("run", "--wait", "--in-cluster", exampleJar("counter"))
			u.ok("upgrade", "-cm", "claim", "probe", u.jar("v2", "--tag", "v2"))
			u.awaitCounts(counts, "v1", "v2")
			u.with("FLINK_HOME="+flinkHome(mainFlink)).refused(words("run", "-d", exampleJar("counter")), "runs Flink "+version, "--in-cluster")
			u.ok("cancel", "probe", "counter")
			u.ok("session", "stop", "demo")
			u.leftNothing(s.ID, "FINISHED")

			args := words("--echo", u.path("args"), "a;b", "it's \"quoted\"", "", " 数据 😀")
			u.ok(append(words("run", "--wait", "-t", "yarn-application", u.jar("v1")), args...)...)
			equal(u, "the arguments", u.read(u.path("args")), strings.Join(args, "\x00"))
		})
	}
}
