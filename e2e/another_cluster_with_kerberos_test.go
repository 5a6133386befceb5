package e2e

import (
	"os"
	"strings"
	"testing"

	"flinkctl/internal/testcluster"
)

// production has all that a careful site turns on. Under Kerberos, the ResourceManager of Hadoop 3.3
// keeps a core busy (YARN-11178), so only "make versions" runs that one.
var production = testcluster.Options{Hadoop: "3.5.0", Kerberos: true, HA: true, TLS: true}

const (
	alice = testcluster.Alice + "@" + testcluster.Realm
	bob   = testcluster.Bob + "@" + testcluster.Realm
)

func TestKerberosWithATicket(t *testing.T) {
	// Under Kerberos, Hadoop ignores this name.
	u := userOn(t, production, mainFlink).with("HADOOP_USER_NAME=mallory")
	u.ok("doctor").exits(0, alice, "for another 23h", "as alice")
	s := u.walkThrough()
	u.must(contains(u.hadoop("yarn", "logs", "-applicationId", s.ID, "-log_files", "jobmanager.log").stdout, "YarnSessionClusterEntrypoint"))

	start := u.ok("session", "start", "-d", "--json", "-nm", "hers").exits(0, "has no keytab, and its HDFS tokens end in 7d", `"tokensEnd"`, `"user": "alice"`)
	id := decode[item](start).ID
	u.stock("flink", "list").ok("No running jobs")
	wary := u.withSite()
	u.must(os.Remove(wary.variable("HADOOP_CONF_DIR") + "/ssl-client.xml"))
	wary.ok("doctor").exits(0, "cannot be trusted", "ssl.client.truststore.location")
	other := u.with("KRB5CCNAME=FILE:" + cluster.TicketCache(testcluster.Bob))
	equal(u, "the number of Bob's sessions", len(other.many("session", "list")), 0)
	other.refused(words("logs", id))
	other.refused(words("session", "stop", "--yes", id), "bob")
	equal(u, "the state of Alice's session", u.many("session", "list")[0].State, "RUNNING")
}

func TestKerberosWithAKeytab(t *testing.T) {
	u := userOn(t, production, newestFlink).with("KRB5CCNAME=FILE:/nowhere", "KRB5_CONFIG=", "JVM_ARGS=")
	u.ok("context", "set", "prod", "--keytab", cluster.Keytab(testcluster.Alice), "--principal", alice, "-D", "security.kerberos.krb5-conf.path="+cluster.RealmFile())
	u.ok("context", "use", "prod")
	counts := u.path("counts")
	run := u.ok("run", "--wait", "--json", "-t", "yarn-application", u.jar("v1"), "--out", counts)
	equal(u, "whether it warns of its tokens", strings.Contains(run.stderr, "keytab"), false)
	id := decode[item](run).Session
	u.ok("logs", "--container", "jobmanager", id).exits(0, "Login successful for user "+alice)
	u.ok("logs", "--container", "taskmanager", id).exits(0, "Login successful for user "+alice)
	u.ok("savepoint", "probe", "hdfs:///user/alice/savepoints")
	u.must(contains(u.with(cluster.Environment()...).hadoop("hdfs", "dfs", "-ls", ".flink/"+id+"/krb5.keytab").stdout, "-rw-------"))
	u.ok("session", "stop", "--yes", id)
	u.leftNothing(id, "FINISHED")

	keytab := "-Dsecurity.kerberos.login.keytab="
	u.refused(words("list", keytab+u.write("empty.keytab", "")), "empty.keytab is damaged")
	u.refused(words("list", keytab+cluster.Keytab(testcluster.Bob)), "has no key for", bob)
}

func TestTicketProblemsNameTheirCure(t *testing.T) {
	u := userOn(t, production, mainFlink)
	cache := u.path("ticket")
	own := u.with("KRB5CCNAME=" + cache)
	own.refused(words("list"), "there is none", "kinit -c FILE:"+cache)
	u.write("ticket", "")
	own.refused(words("session", "start", "-d"), "is damaged", "kinit -c FILE:"+cache)
	for _, kind := range words("KEYRING:persistent:0", "KCM:") {
		u.with("KRB5CCNAME="+kind).refused(words("list"), kind, "export KRB5CCNAME=FILE:/tmp/krb5cc_", "kinit")
	}
	u.ok("context", "set", "his", "--principal", testcluster.Bob)
	u.refused(words("--context", "his", "list"), "is for "+alice+", not for "+bob, "kinit")
	u.withSite("yarn.resourcemanager.principal=rm/_HOST@"+testcluster.Realm).refused(words("list"), "calls itself yarn/localhost")
	u.withSite("hadoop.security.authentication=simple").refused(words("list"), "asks for Kerberos")

	// A terminal UI that is left open outlives a ticket, and picks up the next.
	u.must(cluster.Kinit(testcluster.Alice, cache, "4s"))
	screen := own.openTerminal().sees(alice).sees("expired")
	own.refused(words("list"), "ticket of "+alice+" expired", "kinit -c FILE:"+cache+" "+alice)
	u.must(cluster.Kinit(testcluster.Alice, cache, "1h"))
	screen.types("n").sees("New session").types("renewed", enter).sees("renewed", "slots")
}

func TestEveryLevelOfProtection(t *testing.T) {
	u := userOn(t, production, mainFlink)
	for level, readable := range map[string]bool{"authentication": true, "integrity": true, "privacy": false} {
		masters, names := u.tap(cluster.ClientAddress(testcluster.ResourceManager)), u.tap(cluster.ClientAddress(testcluster.NameNode))
		tapped := u.withSite("hadoop.rpc.protection="+level, "yarn.resourcemanager.address.rm1="+masters.address, "yarn.resourcemanager.address.rm2="+masters.address,
			"dfs.namenode.rpc-address.test.nn1="+names.address, "dfs.namenode.rpc-address.test.nn2="+names.address)
		// A submission that is larger than one protected piece, and that waits so as to cost no JVM.
		start := tapped.background("session", "start", "-d", "-nm", "tell-tale", "-Dcontainerized.master.env.PAD="+strings.Repeat("x", 100_000)).awaitOutput("Waiting for YARN")
		u.eventually(func() error { return contains(tapped.ok("session", "list").stdout, "tell-tale") })
		u.must(start.Process.Signal(os.Interrupt))
		start.result()
		equal(u, "whether YARN's traffic can be read under "+level, strings.Contains(masters.String(), "tell-tale"), readable)
		equal(u, "whether HDFS's traffic can be read under "+level, strings.Contains(names.String(), "/user/alice/.flink"), readable)
	}
}

func TestStagingInAnEncryptionZoneUnderKerberos(t *testing.T) {
	u := userOn(t, production, mainFlink)
	u.must(cluster.EncryptDirectory(t.Context(), "/user/alice/zone", 128))
	u.refused(words("session", "start", "-d", "-Dyarn.staging-directory=hdfs:///user/alice/zone/below"), "encryption zone", "yarn.staging-directory")
	equal(u, "whether anything was written there", u.onHDFS("/user/alice/zone/below"), false)
}
