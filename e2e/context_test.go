package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestContextsAndReadOnly(t *testing.T) {
	u := colleague(t)
	other := u.withSite("yarn.resourcemanager.address=" + u.tap(cluster.ClientAddress("resourcemanager")).address)
	bare := u.with("HADOOP_CONF_DIR=")
	file := u.write(".config/flinkctl/contexts.yaml", "# Our clusters\ncontexts:\n  laptop: {} # no Hadoop\n")
	bare.ok("context", "set", "prod", "--hadoop-conf-dir", cluster.ConfDir(), "-D", "yarn.application.queue=etl", "-D", "s3.secret-key=hunter2")
	bare.ok("context", "set", "audit", "--hadoop-conf-dir", other.variable("HADOOP_CONF_DIR"), "--read-only")
	u.must(contains(u.read(file), "# Our clusters", "# no Hadoop", "version: 1"))
	equal(u, "whether a listing shows the secret", strings.Contains(bare.ok("context", "list", "--json").stdout, "hunter2"), false)
	bare.refused(words("--context", "prd", "list"), `no context "prd"`, "audit, laptop, prod")

	bare.ok("context", "use", "prod")
	s := bare.startSession("demo")
	equal(u, "its queue", s.Queue, "root.team.etl")
	job := bare.one("run", "--wait", "--in-cluster", u.jar("probe"))
	equal(u, "the number of sessions in another context", len(bare.many("--context", "laptop", "session", "list")), 0)
	bare.refused(words("--context", "laptop", "run", u.jar("probe")), s.ID, "no Hadoop")
	bare.link("flink", "list").start().result().exits(1, "no Hadoop") // a script keeps to its own environment

	log := u.path(".local/state/flinkctl/flinkctl.log")
	before := u.read(log)
	for _, args := range [][]string{
		{"session", "start", "-d"}, {"session", "start", "-d", "--local"}, {"session", "stop", "--yes", "demo"}, {"session", "stop", "demo"}, {"session", "stop", "demo", "--savepoint", "/tmp"},
		{"session", "use", "demo"}, {"run", u.jar("v2")}, {"run-application", u.jar("v2")}, {"upgrade", "probe", u.jar("v2")}, {"cancel", "probe"}, {"cancel", "-s", "/tmp", "probe"},
		{"stop", "-p", "/tmp", "probe"}, {"savepoint", "probe", "/tmp"}, {"savepoint", "-d", "/tmp/x"}, {"checkpoint", "probe"}, {"clean", "--yes"},
		{"daemon", "entrypoint"}, {"daemon", "taskmanager"}, {"flink", "install"},
	} {
		bare.refused(append(words("--read-only"), args...), "read-only")
		bare.with("FLINKCTL_CONTEXT=audit").refused(args, "read-only in the context audit")
	}
	for _, args := range [][]string{{"list"}, {"why", "probe"}, {"logs", "probe"}, {"clean"}, {"doctor"}, {"session", "start", "--dry-run"}} {
		bare.ok(append(words("--context", "audit"), args...)...)
	}
	equal(u, "the log of changes", u.read(log), before)
	equal(u, "the job that runs", u.onlyJob().ID, job.ID)

	u.must(os.WriteFile(file, []byte("contexts:\n  prod:\n    readonly: true\n"), 0o600))
	bare.refused(words("list"), "line 3", "no setting readonly")
	bare.ok("context", "use", "-")
}
