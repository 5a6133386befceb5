package e2e

import (
	"os"
	"testing"

	"flinkctl/internal/testcluster"
)

// TestOtherHadoopVersions adds the releases that no other test runs on. With ALL_VERSIONS set, it
// pairs every Hadoop with every Flink that runs on its Java.
func TestOtherHadoopVersions(t *testing.T) {
	type pair struct {
		testcluster.Options
		flinks []string
	}
	// Kerberos without a name service gives tokens another form.
	oldest := testcluster.Options{Hadoop: "2.10.2", Kerberos: true}
	pairs := []pair{{oldest, words(oldestFlink)}, {testcluster.Options{Hadoop: "3.5.0"}, words(newestFlink)}}
	if all := words(oldestFlink, mainFlink, newestFlink); os.Getenv("ALL_VERSIONS") != "" {
		pairs = []pair{{oldest, all[:2]}, {production, all}, {testcluster.Options{}, all}, {testcluster.Options{Hadoop: "3.5.0", Kerberos: true}, all}}
	}
	for _, p := range pairs {
		for _, flink := range p.flinks {
			t.Run("Hadoop "+p.Release()+" and Flink "+flink, func(t *testing.T) {
				u := userOn(t, p.Options, flink)
				u.refused(words("session", "start", "-d", "-qu", "closed"), "is stopped", "root.default")
				u.walkThrough()
				u.ok("clean", "--yes").exits(0, "removed")
			})
		}
	}
}
