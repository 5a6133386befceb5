package e2e

import (
	"strings"
	"testing"

	"flinkctl/internal/testcluster"
)

func TestStagingThroughAMountTableAsAnotherUser(t *testing.T) {
	u := colleague(t)
	u.must(cluster.WebHDFS(t.Context(), "/homes/carol", "MKDIRS"))
	u.must(cluster.WebHDFS(t.Context(), "/homes/carol", "SETOWNER&owner=carol"))
	carol := u.withSite("fs.defaultFS=viewfs://all", "fs.viewfs.mounttable.all.link./user=hdfs://"+cluster.ClientAddress(testcluster.NameNode)+"/homes").with("HADOOP_USER_NAME=carol")
	t.Cleanup(carol.endEverything)
	s := carol.startSession("hers")
	equal(u, "whether its staging is behind the mount", u.onHDFS("/homes/carol/.flink/"+s.ID), true)
	carol.ok("session", "list").exits(0, "carol")
	equal(u, "the number of one's own sessions", len(u.many("session", "list")), 0)
	carol.ok("session", "stop", "hers")
	equal(u, "whether its staging remains", u.onHDFS("/homes/carol/.flink/"+s.ID), false)
}

func TestStagingThatCannotBeWrittenIsRefused(t *testing.T) {
	u := yarnUser(t)
	u.must(cluster.WebHDFS(t.Context(), "/striped", "MKDIRS"))
	u.must(cluster.WebHDFS(t.Context(), "/striped", "SETECPOLICY&ecpolicy=RS-6-3-1024k"))
	u.must(cluster.StartKeyServer(t.Context()))
	u.must(cluster.EncryptDirectory(t.Context(), "/strong", 256))
	s := u.startSession("encrypted", "-Dyarn.staging-directory=hdfs:///strong")
	file := "hdfs:///strong/.flink/" + s.ID + "/config.yaml"
	u.hadoop("hadoop", "key", "delete", "strong", "-f")
	for base, cause := range map[string]string{
		"hdfs:///striped": "erasure-coded", "hdfs:///striped/not/yet": "erasure-coded", "hdfs:///strong/keyless": "encryption zone", "s3a://bucket/flink": "is not on HDFS",
	} {
		refusal := u.refused(words("session", "start", "-d", "-Dyarn.staging-directory="+base), cause, "yarn.staging-directory")
		equal(u, "whether an upload to "+base+" began", strings.Contains(refusal.stderr, "MiB of"), false)
	}
	u.refused(words("session", "start", "-d", "-Dyarn.staging-directory="+file+"/below"), "not a directory")
}
