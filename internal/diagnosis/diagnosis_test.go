package diagnosis

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"flinkctl/internal/flinkrest"
)

// The end-to-end tests cause failures for real. These cover the kinds that the test cluster cannot give.

func TestSigns(t *testing.T) {
	for trace, kind := range map[string]string{
		"is running beyond physical memory limits. Current usage: 2.1 GB of 2 GB physical memory used": "physical-memory",
		"InvalidToken): token (token for etl) can't be found in cache":                                 "token-expired",
		"Container preempted by scheduler":                                                             "preempted",
		"java.lang.OutOfMemoryError: Metaspace. The metaspace out-of-memory error":                     "metaspace",
		"java.lang.OutOfMemoryError: Direct buffer memory":                                             "direct-memory",
		"java.io.FileNotFoundException: File does not exist: hdfs://ns/u/.flink/a/b":                   "files-gone",
		"java.lang.NoSuchMethodError: 'void com.example.A.b()'":                                        "library-clash",
		"a.BException: x\nCaused by: java.lang.ClassNotFoundException: com.acme.A\n":                   "missing-class",
		"NoClassDefFoundError: Could not initialize class com.acme.A":                                  Unknown,
		"java.io.FileNotFoundException: File does not exist: hdfs://ns/data/in.csv":                    Unknown,
		"ClassNotFoundException: a.B\nCaused by: OutOfMemoryError: Java heap space\n":                  "heap",
	} {
		if got := OfTrace(trace); got.Kind != kind {
			t.Errorf("%q is %+v", trace, got)
		}
	}
}

func TestEverySignHasASentenceAndANextStep(t *testing.T) {
	for _, s := range signs {
		if !strings.HasSuffix(s.cause, ".") || s.next == "" {
			t.Errorf("%s is incomplete", s.kind)
		}
	}
}

func TestAnUnknownDeathIsNotGuessedAt(t *testing.T) {
	got := OfCluster(Cluster{State: "FAILED", OnYARN: true, Diagnostics: "exited with  exitCode: 9", Errors: []string{
		"2027-01-01 00:00:00,000 WARN  a.B [] - harmless\njava.lang.ClassNotFoundException: optional.Thing\n",
		"2027-01-01 00:00:01,000 ERROR a.B [] - fatal\na.OuterException: x\nCaused by: com.acme.OddException: password=hunter2",
	}})
	if text := fmt.Sprint(got); got.Kind != Unknown || !strings.Contains(text, "not known") || !strings.Contains(text, "OddException") || strings.Contains(text, "hunter2") {
		t.Errorf("got %+v", got)
	}
}

func TestAnOldFailureLeavesAJobHealthy(t *testing.T) {
	job := Job{State: "RUNNING", Tasks: flinkrest.Tasks{Total: 1, Running: 1}, Failures: []flinkrest.Failure{
		{Trace: "a.BException: once", Time: flinkrest.Millis(time.Now().Add(-time.Hour).UnixMilli())},
	}}
	if got := OfJob(Cluster{Live: true}, job); got.Kind != Healthy || !strings.Contains(fmt.Sprint(got.Evidence), "BException") {
		t.Errorf("got %+v", got)
	}
}
