package testcluster

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"flinkctl/internal/text"
)

// An unsecured ResourceManager runs anyone's commands, so every port is on loopback. Principals
// need a host's name.
func (c *Cluster) address(offset int) string {
	return fmt.Sprint(text.Either(c.Kerberos, "localhost:", "127.0.0.1:"), c.Port+offset)
}

// Ports are offsets from the first.
const (
	nameNodePorts        = 0
	dataNodePorts        = 2
	resourceManagerPorts = 5
	nodeManagerPorts     = 10
	zooKeeperPort        = 13
	kdcPort              = 14
	keyServerPort        = 15
	secondMasterShift    = 20
	portCount            = 30
)

type properties = map[string]string

const (
	core     = "core-site.xml"
	hdfs     = "hdfs-site.xml"
	yarn     = "yarn-site.xml"
	capacity = "capacity-scheduler.xml"
)

// site is the configuration, by file.
type site map[string]properties

func (s site) add(file, prefix string, more properties) {
	if s[file] == nil {
		s[file] = properties{}
	}
	for key, value := range more {
		s[file][prefix+key] = value
	}
}

func (c *Cluster) site() site {
	s := site{}
	s.add(core, "", properties{"fs.defaultFS": "hdfs://" + c.address(nameNodePorts), "hadoop.tmp.dir": c.path("data")})
	s.add(hdfs, "dfs.", properties{
		"replication": "1", "namenode.safemode.extension": "0", "datanode.hostname": "localhost", "heartbeat.interval": "1",
		"datanode.address": c.address(dataNodePorts), "datanode.http.address": c.address(dataNodePorts + 1), "datanode.ipc.address": c.address(dataNodePorts + 2),
	})
	s.add(yarn, "yarn.", properties{
		"node-attribute.fs-store.root-dir": "file://" + c.path("data", "node-attributes"),
		"scheduler.minimum-allocation-mb":  "256",
		"log-aggregation-enable":           "true",
		"application.classpath":            strings.ReplaceAll(c.Classpath(), ":", ","),
	})
	s.add(yarn, "yarn.nodemanager.", properties{
		"hostname": "localhost", "address": c.address(nodeManagerPorts), "localizer.address": c.address(nodeManagerPorts + 1),
		c.webAddressKey(): c.address(nodeManagerPorts + 2), "log-dirs": c.ContainerLogs(),
		"resource.memory-mb": "32768", "resource.cpu-vcores": "16", "vmem-check-enabled": "false",
		"resource.memory.enforced":   "false", // so that it checks by itself, with no cgroups
		"disk-health-checker.enable": "false", "disk-health-checker.max-disk-utilization-per-disk-percentage": "100",
	})
	if !c.Unhurried {
		s.add(yarn, "yarn.resourcemanager.", properties{"nodemanagers.heartbeat-interval-ms": "200", "connect.retry-interval.ms": "500"})
		s.add(hdfs, "dfs.client.block.write.locateFollowingBlock.", properties{"initial.delay.ms": "10", "retries": "10"})
	}
	// The realm's file stands in for the nodes' /etc/krb5.conf.
	if options := c.haste() + text.When(c.Kerberos, " "+c.realmOption()); options != "" {
		s[yarn]["yarn.nodemanager.admin-env"] = "JAVA_TOOL_OPTIONS=" + options
	}
	c.addMasters(s)
	c.addQueues(s)
	c.addKeys(s)
	if c.Kerberos {
		c.addKerberos(s)
	}
	return s
}

func (c *Cluster) webAddressKey() string {
	return text.Either(c.TLS, "webapp.https.address", "webapp.address")
}

// With HA no address stands without an id, so that a client that ignores HA finds nothing.
func (c *Cluster) addMasters(s site) {
	for _, n := range c.numbers() {
		rm, nn := text.When(c.HA, fmt.Sprint(".rm", n)), text.When(c.HA, fmt.Sprint(".test.nn", n))
		for i, key := range []string{"address", "scheduler.address", "resource-tracker.address", "admin.address", c.webAddressKey()} {
			s[yarn]["yarn.resourcemanager."+key+rm] = c.masterAddress(ResourceManager, n, i)
		}
		s[yarn]["yarn.resourcemanager.hostname"+rm], _, _ = strings.Cut(c.address(0), ":")
		s.add(hdfs, "dfs.namenode.", properties{
			"rpc-address" + nn: c.masterAddress(NameNode, n, 0), "http-address" + nn: c.masterAddress(NameNode, n, 1),
			"name.dir" + nn: "file://" + c.path("data", fmt.Sprint("nn", n)),
		})
	}
	if !c.HA {
		return
	}
	s.add(core, "", properties{"fs.defaultFS": "hdfs://test"})
	s.add(hdfs, "dfs.", properties{
		"nameservices": "test", "ha.namenodes.test": "nn1,nn2", "namenode.shared.edits.dir": "file://" + c.path("data", "edits"),
		"client.failover.proxy.provider.test": "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
	})
	s.add(yarn, "yarn.resourcemanager.", properties{
		"ha.enabled": "true", "ha.rm-ids": "rm1,rm2", "ha.automatic-failover.enabled": "false", "cluster-id": "test",
		"recovery.enabled": "true", "store.class": "org.apache.hadoop.yarn.server.resourcemanager.recovery.FileSystemRMStateStore",
		"fs.state-store.uri": "file://" + c.path("data", "rm-state"), "work-preserving-recovery.scheduling-wait-ms": "500",
	})
}

// Beside the default queue there are a small one that holds a single master, a small one with no
// such limit, a stopped one, and a parent.
func (c *Cluster) addQueues(s site) {
	s.add(capacity, "yarn.scheduler.capacity.", properties{
		"maximum-am-resource-percent": "0.6", "root.queues": "default,tiny,roomy,closed,team",
		"root.default.capacity": "77.5", "root.default.user-limit-factor": "2",
		"root.tiny.capacity": "5", "root.tiny.maximum-capacity": "7.5",
		"root.roomy.capacity": "7.5", "root.roomy.maximum-capacity": "7.5", "root.roomy.maximum-am-resource-percent": "1",
		"root.closed.capacity": "1", "root.closed.state": "STOPPED",
		"root.team.capacity": "9", "root.team.queues": "etl", "root.team.etl.capacity": "100", "root.team.etl.user-limit-factor": "10",
	})
	if c.Fair {
		s[yarn]["yarn.resourcemanager.scheduler.class"] = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"
	}
}

const fairQueues = `<allocations>
  <queue name="default"><weight>6</weight></queue>
  <queue name="tiny"><maxResources>4096 mb, 4 vcores</maxResources></queue>
  <queue name="team"><queue name="etl"/></queue>
  <queuePlacementPolicy><rule name="specified"/><rule name="default"/></queuePlacementPolicy>
</allocations>
`

// addKeys covers TLS, and the keys of encryption zones. Under Kerberos those are in a file, since
// with a key server every Java client would need it to be up.
func (c *Cluster) addKeys(s site) {
	file := "jceks://file" + c.path("data", "zone-keys.jceks")
	s[core]["hadoop.security.key.provider.path"] = text.Either(c.Kerberos, file, "kms://http@"+c.address(keyServerPort)+"/kms")
	s.add("kms-site.xml", "hadoop.kms.", properties{"key.provider.uri": file, "http.host": "127.0.0.1", "http.port": fmt.Sprint(c.Port + keyServerPort)})
	s.add("kms-acls.xml", "default.key.acl.", properties{"MANAGEMENT": "*", "GENERATE_EEK": "*", "DECRYPT_EEK": "*", "READ": "*"})
	if c.TLS {
		store := properties{"location": c.path("web.p12"), "password": storePassword, "keypassword": storePassword, "type": "pkcs12"}
		s[yarn]["yarn.http.policy"] = "HTTPS_ONLY"
		s.add("ssl-server.xml", "ssl.server.keystore.", store)
		s.add("ssl-client.xml", "ssl.client.truststore.", store)
	}
}

func (c *Cluster) addKerberos(s site) {
	const realm = "@" + Realm
	s.add(core, "hadoop.", properties{
		"security.authentication": "kerberos", "security.authorization": "true",
		"rpc.protection":                      "privacy,integrity,authentication", // a client takes what its own copy asks for
		"user.group.static.mapping.overrides": "alice=users;bob=users;hdfs=hadoop;yarn=hadoop",
		"http.filter.initializers":            "org.apache.hadoop.security.AuthenticationFilterInitializer",
	})
	s.add(core, "hadoop.http.authentication.", properties{
		"type": "kerberos", "kerberos.principal": webPrincipal + realm, "kerberos.keytab": c.Keytab(webPrincipal), "signature.secret.file": c.path("kerberos", "cookie-secret"),
	})
	s.add(hdfs, "dfs.", properties{
		"namenode.kerberos.principal": "hdfs/_HOST" + realm, "namenode.keytab.file": c.Keytab(hdfsPrincipal),
		"datanode.kerberos.principal": hdfsPrincipal + realm, "datanode.keytab.file": c.Keytab(hdfsPrincipal),
		"web.authentication.kerberos.principal": webPrincipal + realm, "web.authentication.kerberos.keytab": c.Keytab(webPrincipal),
		"block.access.token.enable": "true", "data.transfer.protection": "privacy", "encrypt.data.transfer.cipher.suites": "AES/CTR/NoPadding",
	})
	s[hdfs]["ignore.secure.ports.for.testing"] = "true"
	s.add(yarn, "yarn.", properties{
		"resourcemanager.principal": "yarn/_HOST" + realm, "resourcemanager.keytab": c.Keytab(yarnPrincipal),
		"nodemanager.principal": yarnPrincipal + realm, "nodemanager.keytab": c.Keytab(yarnPrincipal),
		"acl.enable": "true", "admin.acl": "yarn",
	})
	s[capacity]["yarn.scheduler.capacity.root.acl_administer_queue"] = "yarn"
	s.add("hadoop-policy.xml", "", nil)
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
crypto) class=hdfs.tools.CryptoAdmin; shift ;;
key) class=crypto.key.KeyShell; shift ;;
logs) class=yarn.client.cli.LogsCLI; shift ;;
*) class=yarn.client.cli.ApplicationCLI ;;
esac
exec %[1]s -Dcluster.log=ERROR -cp '%[2]s' "org.apache.hadoop.$class" "$@"
`

func (c *Cluster) write(name, content string) error {
	return cmp.Or(os.MkdirAll(filepath.Dir(c.path(name)), 0o755), os.WriteFile(c.path(name), []byte(content), 0o755))
}

// writeFiles lays the overrides over yarn-site.xml.
func (c *Cluster) writeFiles(overrides properties) error {
	err := cmp.Or(c.write("conf/log4j.properties", logging), c.write("conf/fair-scheduler.xml", fairQueues), os.MkdirAll(c.path("logs"), 0o755), os.MkdirAll(c.path("tmp"), 0o755))
	files := c.site()
	files.add(yarn, "", overrides)
	for name, all := range files {
		xml := "<configuration>\n"
		for _, key := range slices.Sorted(maps.Keys(all)) {
			xml += fmt.Sprintf("  <property><name>%s</name><value>%s</value></property>\n", key, all[key])
		}
		err = cmp.Or(err, c.write("conf/"+name, xml+"</configuration>\n"))
	}
	java := text.Command(append([]string{filepath.Join(c.JavaHome, "bin", "java")}, c.jvmOptions()...)...) + " " + c.haste()
	for _, name := range []string{"hadoop", "hdfs", "yarn"} {
		err = cmp.Or(err, c.write("bin/"+name, fmt.Sprintf(launcher, java, c.Classpath())))
	}
	return err
}
