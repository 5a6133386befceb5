package e2e

import (
	"os"
	"testing"

	"flinkctl/internal/testcluster"
)

// TestOtherHadoopVersions adds the release that no other test runs on. With ALL_VERSIONS set, it
// pairs every Hadoop with every Flink that runs on its Java.
func TestOtherHadoopVersions(t *testing.T) {
	type pair struct {
		testcluster.Options
		flinks []string
	}
	// Kerberos without a name service gives tokens another form.
	oldest := testcluster.Options{Hadoop: "2.10.2", Kerberos: true}
	pairs := []pair{{oldest, words(oldestFlink)}}
	if all := words(oldestFlink, mainFlink, newestFlink); os.Getenv("ALL_VERSIONS") != "" {
		older := production
		older.Hadoop = "3.3.6"
		pairs = []pair{{oldest, all[:2]}, {older, all}, {testcluster.Options{}, all}, {production, all}}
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
