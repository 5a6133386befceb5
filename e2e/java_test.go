package e2e

import "testing"

// TestTheNewestJava uses the JDK on PATH, and none of the options with which other tests hurry it.
func TestTheNewestJava(t *testing.T) {
	t.Parallel()
	for _, version := range words(oldestFlink, mainFlink, newestFlink) {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, version, false).with("JAVA_HOME=", "JVM_ARGS=")
			u.startSession("demo")
			u.ok("run", "--wait", exampleJar("counter")).exits(0, "Running main()…", "2 of 2 tasks running")
		})
	}
	t.Run("beside Hadoop", func(t *testing.T) {
		u := colleague(t).with("JAVA_HOME=", "JVM_ARGS=")
		u.startSession("demo")
		u.try("run", "-d", exampleJar("counter")).exits(1, "Hadoop is too old for this Java", "JAVA_HOME")
		u.ok("run", "--wait", "--in-cluster", exampleJar("counter"))
	})
}
