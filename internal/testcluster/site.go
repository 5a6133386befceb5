package testcluster

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An unsecured ResourceManager runs anyone's commands, so every port is on loopback.
func (c *Cluster) address(offset int) string { return fmt.Sprint("127.0.0.1:", c.port+offset) }

// The ports that are needed outside the site files, as offsets from the first.
const (
	nameNodeWeb        = 1
	resourceManagerWeb = 9
	zooKeeperPort      = 13
	portCount          = 14
)

func (c *Cluster) site() map[string]map[string]string {
	const capacity = "yarn.scheduler.capacity."
	return map[string]map[string]string{
		"core-site.xml": {
			"fs.defaultFS":   "hdfs://" + c.address(0),
			"hadoop.tmp.dir": c.path("data"),
		},
		"hdfs-site.xml": {
			"dfs.replication":                 "1",
			"dfs.namenode.safemode.extension": "0",
			"dfs.namenode.http-address":       c.address(nameNodeWeb),
			"dfs.datanode.hostname":           "localhost",
			"dfs.datanode.address":            c.address(2),
			"dfs.datanode.http.address":       c.address(3),
			"dfs.datanode.ipc.address":        c.address(4),
		},
		"yarn-site.xml": {
			"yarn.resourcemanager.hostname":                 "127.0.0.1",
			"yarn.resourcemanager.address":                  c.address(5),
			"yarn.resourcemanager.scheduler.address":        c.address(6),
			"yarn.resourcemanager.resource-tracker.address": c.address(7),
			"yarn.resourcemanager.admin.address":            c.address(8),
			"yarn.resourcemanager.webapp.address":           c.address(resourceManagerWeb),
			"yarn.node-attribute.fs-store.root-dir":         "file://" + c.path("data", "node-attributes"),
			"yarn.nodemanager.hostname":                     "localhost",
			"yarn.nodemanager.address":                      c.address(10),
			"yarn.nodemanager.localizer.address":            c.address(11),
			"yarn.nodemanager.webapp.address":               c.address(12),
			"yarn.nodemanager.log-dirs":                     c.ContainerLogs(),
			"yarn.nodemanager.resource.memory-mb":           "16384",
			"yarn.nodemanager.resource.cpu-vcores":          "16",
			"yarn.nodemanager.resource.memory.enforced":     "false", // so that it checks by itself, with no cgroups
			"yarn.nodemanager.vmem-check-enabled":           "false",
			"yarn.nodemanager.disk-health-checker.enable":   "false",
			"yarn.scheduler.minimum-allocation-mb":          "256",
			"yarn.log-aggregation-enable":                   "true",
			"yarn.application.classpath":                    strings.ReplaceAll(c.Classpath(), ":", ","),

			"yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": "100",
		},
		// Beside the default queue there are a small one that holds a single master, a small one with no
		// such limit, a stopped one, and a parent.
		"capacity-scheduler.xml": {
			capacity + "maximum-am-resource-percent":            "0.6",
			capacity + "root.queues":                            "default,tiny,roomy,closed,team",
			capacity + "root.default.capacity":                  "65",
			capacity + "root.default.user-limit-factor":         "2",
			capacity + "root.tiny.capacity":                     "10",
			capacity + "root.tiny.maximum-capacity":             "15",
			capacity + "root.roomy.capacity":                    "15",
			capacity + "root.roomy.maximum-capacity":            "15",
			capacity + "root.roomy.maximum-am-resource-percent": "1",
			capacity + "root.closed.capacity":                   "1",
			capacity + "root.closed.state":                      "STOPPED",
			capacity + "root.team.capacity":                     "9",
			capacity + "root.team.queues":                       "etl",
			capacity + "root.team.etl.capacity":                 "100",
			capacity + "root.team.etl.user-limit-factor":        "10",
		},
	}
}

const logging = `log4j.rootLogger=${cluster.log},stderr
log4j.appender.stderr=org.apache.log4j.ConsoleAppender
log4j.appender.stderr.target=System.err
log4j.appender.stderr.layout=org.apache.log4j.PatternLayout
log4j.appender.stderr.layout.ConversionPattern=%d %p %c{1}: %m%n
`

// launcher stands in for the hadoop, hdfs and yarn scripts, which Maven does not carry.
const launcher = `#!/bin/sh
case $1 in
classpath) echo '%[2]s'; exit ;;
fs | dfs) class=fs.FsShell; shift ;;
dfsadmin) class=hdfs.tools.DFSAdmin; shift ;;
logs) class=yarn.client.cli.LogsCLI; shift ;;
*) class=yarn.client.cli.ApplicationCLI ;;
esac
exec java %[1]s -Dcluster.log=ERROR -cp '%[2]s' "org.apache.hadoop.$class" "$@"
`

func (c *Cluster) writeFiles(overrides map[string]string) error {
	err := errors.Join(os.MkdirAll(c.ConfDir(), 0o755), os.MkdirAll(c.path("bin"), 0o755), os.MkdirAll(c.path("logs"), 0o755), os.MkdirAll(c.path("tmp"), 0o755))
	for name, properties := range c.site() {
		if name == "yarn-site.xml" {
			maps.Copy(properties, overrides)
		}
		xml := "<configuration>\n"
		for _, key := range slices.Sorted(maps.Keys(properties)) {
			xml += fmt.Sprintf("  <property><name>%s</name><value>%s</value></property>\n", key, properties[key])
		}
		err = errors.Join(err, os.WriteFile(filepath.Join(c.ConfDir(), name), []byte(xml+"</configuration>\n"), 0o644))
	}
	for _, name := range []string{"hadoop", "hdfs", "yarn"} {
		err = errors.Join(err, os.WriteFile(c.path("bin", name), fmt.Appendf(nil, launcher, strings.Join(openedPackages(), " "), c.Classpath()), 0o755))
	}
	return errors.Join(err, os.WriteFile(filepath.Join(c.ConfDir(), "log4j.properties"), []byte(logging), 0o644))
}

// openedPackages lets Hadoop reflect on the JDK, as its own scripts do from Java 17.
func openedPackages() []string {
	flags := []string{"-XX:+IgnoreUnrecognizedVMOptions"}
	for name := range strings.FieldsSeq("io lang lang.reflect math net text util util.concurrent util.zip") {
		flags = append(flags, "--add-opens=java.base/java."+name+"=ALL-UNNAMED")
	}
	return flags
}
