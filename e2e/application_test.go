package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestApplicationMode(t *testing.T) {
	u := colleague(t)
	noJava := u.with("JAVA_HOME=", "PATH=/nowhere") // it needs no JVM here
	counts := u.path("counts")
	u.write("job.properties", "")
	args := words("--out", counts, "--needs", "job.properties", "--echo", u.path("args"), "a#b", "c;d", "", "line\nbreak", "😀", hostile)
	job := noJava.one(append(words("run", "--wait", "-t", "yarn-application", "-ynm", "solo", "-yqu", "etl", "-yt", "job.properties", "-Dstate.savepoints.dir=hdfs:///savepoints", u.jar("job v1")), args...)...)
	equal(u, "the arguments", u.read(u.path("args")), strings.Join(args, "\x00"))
	equal(u, "the properties file", u.read(u.propertiesFile()), "")
	u.refused(words("run", "-d", "--session", "solo", u.jar("other")), "takes no other jobs")

	upgrade := words("upgrade", "probe", u.jar("v2", "--tag", "v2"))
	for _, step := range []string{"Taking a savepoint", "Starting the JobManager"} {
		u.must(noJava.background(upgrade...).awaitOutput(step).Process.Kill())
	}
	u.try(upgrade...).exits(0, "Carrying on")
	u.awaitCounts(counts, "v1", "v2")
	u.leftNothing(job.Session, "FINISHED")

	for cause, options := range map[string]string{
		"uid()": "--uid renamed", "main is broken": "--fail main", "cannot open": "--fail open", "several jobs": "--jobs 2 --async all --out /dev/null",
	} {
		u.refused(words("upgrade", "probe", u.jar("bad", strings.Fields(options)...)), cause, "The old program is running again")
		u.awaitCounts(counts, "v1", "v2")
	}
	sessions := u.many("session", "list")
	equal(u, "the clusters", len(sessions), 1)
	equal(u, "what carried over", sessions[0].Name+" "+sessions[0].Queue, "solo root.team.etl")

	u.ok("stop", "probe")
	u.inside("conf", "run", "--wait", "--restore-latest", "probe").ok()
	u.awaitCounts(counts, "v1", "v2")
	u.ok("cancel", "probe")
}

func TestApplicationsThatFail(t *testing.T) {
	u := colleague(t)
	run := words("run-application", "--wait", u.jar("probe"))
	failed := u.refused(append(run, "--fail", "main"), "main is broken")
	u.leftNothing(applicationID.FindString(failed.stderr), "FAILED")
	u.refused(append(run, "--jobs", "0"), "no execute() calls")
	u.refused(append(run, "--fail", "record"), "the record is poison")
	u.refused(words("run-application", "-c", "no.Such", u.jar("probe")), "no.Such is not in")
	u.ok(append(run, "--limit", "1")...)
}

func TestUpgradeOfAnApplicationFromStock(t *testing.T) {
	u := colleague(t)
	counts := u.path("counts")
	u.stock("flink", "run-application", "-t", "yarn-application", "-Dyarn.application.name=theirs", "-Dstate.savepoints.dir=hdfs:///savepoints",
		u.jar("v1"), "--out", counts).ok()
	u.onlyJob()
	u.ok("upgrade", "--yes", "probe", u.jar("v2", "--tag", "v2"))
	u.awaitCounts(counts, "v1", "v2")
	equal(u, "its cluster", u.many("session", "list")[0].Name, "theirs")
}

// pythonPath installs what PyFlink needs to describe a job that has no Python functions.
func (u *user) pythonPath() string {
	dir := filepath.Join(downloads(), "pyflink-"+mainFlink)
	if _, err := os.Stat(dir); err != nil {
		u.must(execute(nil, "pip3", "install", "--quiet", "--no-deps", "--only-binary=:all:", "--python-version=3.10", "--upgrade", "--target", dir+".partial",
			"apache-flink=="+mainFlink, "py4j==0.10.9.7", "cloudpickle==2.2.1", "ruamel.yaml==0.18.6", "typing_extensions==4.12.2", "pytz==2024.2", "python-dateutil==2.9.0", "six==1.16.0"))
		u.must(os.Rename(dir+".partial", dir))
	}
	return dir
}

func TestPyFlink(t *testing.T) {
	u := colleague(t)
	python, err := os.ReadFile("testdata/table_job.py")
	u.must(err)
	u.write("jobs/table_job.py", string(python))
	interpreter := strings.TrimSpace(u.with("HOME="+os.Getenv("HOME")).command("python3", "-c", "import sys; print(sys.executable)").ok().stdout)
	// A site would pack a whole virtual environment. This one points at the test's.
	launcher := u.write("venv/bin/python3", "#!/bin/sh\nPYTHONPATH=\"$PYTHONPATH:"+u.pythonPath()+"\" exec "+interpreter+" \"$@\"\n")
	u.must(os.Chmod(launcher, 0o755))
	u.command("tar", "-czf", "env.tar.gz", "-C", "venv", "bin").ok()

	u.startSession("demo")
	job := u.one("run", "--wait", "-pyclientexec", launcher, "-py", "jobs/table_job.py", "--name", "in session")
	equal(u, "the job", job.Name+" "+job.State, "in session RUNNING")
	u.ok("session", "stop", "--yes", "demo")

	u.link("flink", "run", "-t", "yarn-application", "-pyarch", "env.tar.gz", "-pyexec", "env.tar.gz/bin/python3", "-pyfs", "jobs", "-pym", "table_job", "--name", "by itself").ok()
	equal(u, "the job", u.onlyJob().Name, "by itself")
}
