package e2e

import (
	"testing"
)

// A JobManager that listens on another loopback address than the one it registers is out of this
// machine's reach, and within that of YARN's proxy.
func TestAJobManagerOutOfReach(t *testing.T) {
	u := yarnUser(t)
	port := freePort(u)
	job := u.one("run", "--wait", "-t", "yarn-application", "-Drest.bind-address=127.0.0.2", "-Drest.bind-port="+port, u.jar("probe"))
	equal(u, "the job that is listed", u.onlyJob().ID, job.ID)
	u.ok("why", "probe").exits(0, "RUNNING")
	for _, args := range [][]string{{"savepoint", "probe", "hdfs:///savepoints"}, {"checkpoint", "probe"}, {"upgrade", "--savepoint-dir", "hdfs:///savepoints", "probe", u.jar("v2")}, {"run", "--session", job.Session, u.jar("v2")}} {
		u.refused(args, "only YARN's web proxy reaches")
	}

	// Now another cluster answers at its address.
	squatter := localUser(t)
	squatter.startSession("squatter", "-Drest.bind-port="+port)
	theirs := squatter.one("run", "-d", "--in-cluster", squatter.jar("probe"))
	u.refused(words("cancel", "--timeout", "1s", "--session", job.Session, theirs.ID))
	u.refused(words("run", "-d", "--in-cluster", "--session", job.Session, u.jar("v2")), "another cluster has taken the address")
	u.refused(words("run", "-d", "--session", job.Session, u.jar("v2")), "another cluster has taken the address")
	equal(u, "the other cluster's one job", squatter.onlyJob().ID, theirs.ID)
	squatter.endEverything()

	u.ok("cancel", "probe")
	u.ok("session", "stop", job.Session)
}
