package submit

import (
	"strings"

	"flinkctl/internal/advice"
)

// remedies pair words in a stack trace with the next step. The first that fits wins.
var remedies = []struct{ sign, next string }{
	{"Cannot map checkpoint/savepoint state for operator", "The snapshot has state for an operator that this job lacks. Give operators the uid() that they had, or drop that state with -n."},
	{"Cannot find meta data file", "Name the directory that holds _metadata. \"flinkctl snapshots JOB\" lists them."},
	{"Cannot find checkpoint or savepoint", "\"flinkctl snapshots JOB\" lists those that exist."},
	{"Not all required tasks are currently running", "A snapshot needs every task to run. \"flinkctl list\" shows how many do."},
	{"Failed to create savepoint directory", "Choose a directory that the cluster's user can write."},
	{"Failed to create checkpoint storage", "Set execution.checkpointing.dir to a directory that the cluster's user can write."},
	{"Hadoop is not in the classpath", "Set HADOOP_CLASSPATH for the JVM that needs it: export HADOOP_CLASSPATH=$(hadoop classpath)"},
	{"UnsupportedFileSystemSchemeException", "Put that file system's jar into Flink's plugins/ and start the session anew."},
	{"Job was submitted in detached mode", "This main() waits for its job's result. Run it without -d, --wait and --in-cluster."},
	{"when using Web Submission", "This main() waits for its job's result. Run it without --in-cluster."},
	{"UnsupportedClassVersionError", "Compile the job for the Java that runs it, or use a newer Java."},
	{"was not found in the jar file", "Name a class with a main() with -c."},
}

func withRemedy(err error, trace string) error {
	for _, remedy := range remedies {
		if strings.Contains(trace, remedy.sign) {
			return advice.On(err).Next("%s", remedy.next)
		}
	}
	return err
}
