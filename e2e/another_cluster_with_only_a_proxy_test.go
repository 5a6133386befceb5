package e2e

import (
	"strings"
	"testing"

	"flinkctl/internal/testcluster"
)

func TestAJobManagerOutOfReach(t *testing.T) {
	u := userOn(t, production, newestFlink)
	// In the reports that this user gets, every JobManager is on a host where nothing listens.
	const hostField, nowhere = "\x2a\x09", "127.0.0.9"
	tapped := u.tap(cluster.ClientAddress(testcluster.ResourceManager))
	tapped.rewrite.Store(strings.NewReplacer(hostField+"localhost", hostField+nowhere))
	u = u.withSite("hadoop.rpc.protection=authentication", "yarn.resourcemanager.address.rm1="+tapped.address, "yarn.resourcemanager.address.rm2="+tapped.address)

	job := u.one("run", "--wait", "-t", "yarn-application", u.jar("probe"))
	port, unreachable := strings.CutPrefix(u.many("session", "list")[0].URL, "http://"+nowhere+":")
	equal(u, "whether its address is out of reach", unreachable, true)
	equal(u, "the job that is listed", u.onlyJob().ID, job.ID)
	u.ok("why", "probe").exits(0, "RUNNING")
	for _, args := range [][]string{{"savepoint", "probe", "hdfs:///savepoints"}, {"checkpoint", "probe"}, {"upgrade", "--savepoint-dir", "hdfs:///savepoints", "probe", u.jar("v2")}, {"run", "--session", job.Session, u.jar("v2")}} {
		u.refused(args, "only YARN's web proxy reaches")
	}

	// Now another cluster answers at its address.
	squatter := newUser(t, newestFlink, false)
	squatter.startSession("squatter", "-Drest.address="+nowhere, "-Drest.bind-address="+nowhere, "-Drest.bind-port="+port)
	theirs := squatter.one("run", "-d", "--in-cluster", squatter.jar("probe"))
	u.refused(words("cancel", "--timeout", "1s", "--session", job.Session, theirs.ID))
	u.refused(words("run", "-d", "--in-cluster", "--session", job.Session, u.jar("v2")), "another cluster has taken the address")
	u.refused(words("run", "-d", "--session", job.Session, u.jar("v2")), "another cluster has taken the address")
	equal(u, "the other cluster's one job", squatter.onlyJob().ID, theirs.ID)
	squatter.endEverything()

	u.ok("cancel", "probe")
	u.ok("session", "stop", job.Session)
}
