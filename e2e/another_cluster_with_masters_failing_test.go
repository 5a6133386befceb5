package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"flinkctl/internal/testcluster"
)

func (u *user) failOver(kind testcluster.Master) {
	u.Helper()
	u.must(cluster.FailOver(u.Context(), kind))
}

func (u *user) revive(kind testcluster.Master) { u.Helper(); u.must(cluster.Revive(u.Context(), kind)) }

func (u *user) applicationsNamed(name string) (count int) {
	for _, s := range u.many("session", "list", "-a") {
		if s.Name == name {
			count++
		}
	}
	return count
}

func TestFailoversInTheMiddleOfThings(t *testing.T) {
	const nameNode, resourceManager = testcluster.NameNode, testcluster.ResourceManager
	u := userOn(t, production, mainFlink)

	// The NameNode dies in the middle of an upload. The ResourceManager takes the submission, and dies before its reply.
	tapped := u.tap(cluster.ClientAddress(resourceManager))
	tapped.deafAfter.Store(new("submitApplication"))
	start := u.withSite("hadoop.rpc.protection=authentication", "yarn.resourcemanager.address.rm1="+tapped.address).
		background("session", "start", "-d", "--json", "-nm", "survivor", "-Dyarn.staging-directory=hdfs:///user/alice/cold").awaitOutput("MiB of")
	u.failOver(nameNode)
	u.eventually(func() error { return contains(tapped.String(), "submitApplication") })
	u.failOver(resourceManager)
	s := decode[item](start.result().exits(0))
	equal(u, "the number of applications", u.applicationsNamed("survivor"), 1)
	u.revive(resourceManager)

	// And again under an open terminal UI, a running job, and a start that waits for its JobManager.
	u.ok("run", "--wait", "--in-cluster", u.jar("probe"))
	screen := u.openTerminal("session", "attach", s.ID).sees("probe", "RUNNING")
	waiting := u.background("session", "start", "-d", "--no-use", "-nm", "second").awaitOutput("Starting the JobManager")
	// A launch that a failover cuts short is one that YARN itself waits ten minutes for.
	u.jvmOf(regexp.MustCompile(`application_\w+`).FindString(waiting.stderr.String()), "YarnSessionClusterEntrypoint")
	jobManager := u.jvmOf(s.ID, "YarnSessionClusterEntrypoint")
	u.must(jobManager.Suspend()) // so that it reads as ACCEPTED for as long as we like
	u.failOver(resourceManager)
	waiting.result().exits(0)
	equal(u, "the number of applications", u.applicationsNamed("second"), 1)
	u.ok("session", "stop", "second")

	equal(u, "its state", u.many("session", "list")[0].State, "ACCEPTED")
	u.try("list").exits(3, "incomplete", s.ID)
	u.ok("why", s.ID).exits(0, "Nothing is wrong", "ResourceManager")
	u.refused(words("session", "stop", s.ID), "may have live jobs")
	u.ok("clean", "--yes")
	equal(u, "whether its staging exists", u.onHDFS("cold/.flink/"+s.ID), true)
	if shown := screen.sees("probe").text(); strings.Contains(shown, "FAILED") {
		t.Errorf("the terminal UI raises an alarm:\n%s", shown)
	}

	cancel := u.background("cancel", "--session", s.ID, "probe")
	u.must(jobManager.Resume())
	cancel.result().exits(0)
	screen.sees("CANCELED").types("q").result().exits(0)
	u.ok("session", "stop", s.ID)
	equal(u, fmt.Sprint("whether the staging of ", s.ID, " exists"), u.onHDFS("cold/.flink/"+s.ID), false)
}
