package e2e

import (
	"testing"

	"flinkctl/internal/testcluster"
)

var fair = testcluster.Options{Hadoop: "3.3.6", Fair: true}

func TestWalkThroughUnderTheFairScheduler(t *testing.T) { userOn(t, fair, mainFlink).walkThrough() }

func TestTheFairSchedulerAndAnApplicationInTheTUI(t *testing.T) {
	u := userOn(t, fair, mainFlink)
	term := u.openTerminal().sees("No sessions yet")
	u.background("run-application", "-d", "-ynm", "nightly", "-yqu", "tiny", "-yjm", "1g", "-ytm", "1g", exampleJar("counter"))
	term.sees("counter RUNNING 2/2", "nightly", "tiny")
	term.types("3/tiny\r", esc).sees("fair scheduler", "root.team.etl", "2G/4G", "of the 2G that they may hold", "Flink RUNNING 2G 1G 2")
	term.poses("fair")
	term.types("n", down).sees("root.default root.team.etl root.tiny").types("tiny").sees("It would wait")
}
