package daemon

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"

	"flinkctl/internal/advice"
	"flinkctl/internal/flinkconf"
)

// ErrNoJava means that there is no Java in JAVA_HOME, or with that unset on PATH.
var ErrNoJava = advice.Errorf("Java is not installed").Next("Install a JDK (11 or 17 suits every supported Flink), or point JAVA_HOME at one.")

// Java is a runtime on this machine.
type Java struct {
	Path    string
	Release int // such as 17; 0 if unknown, and 1 for Java 8
}

var javaVersion = regexp.MustCompile(`(?m)^JAVA_VERSION="(\d+)`)

// FindJava looks where Flink's scripts look.
func FindJava(c flinkconf.Config) (Java, error) {
	name, home := "java", cmp.Or(c.Get("env.java.home"), os.Getenv("JAVA_HOME"))
	// As there, a home that does not exist is passed over. It may be meant for the nodes.
	if _, err := os.Stat(home); err == nil {
		name = filepath.Join(home, "bin", "java")
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return Java{}, ErrNoJava
	}
	java := Java{Path: path}
	// The release file saves starting a JVM just to ask for its version.
	resolved, _ := filepath.EvalSymlinks(path)
	content, _ := os.ReadFile(filepath.Join(filepath.Dir(resolved), "..", "release"))
	if match := javaVersion.FindSubmatch(content); match != nil {
		java.Release, _ = strconv.Atoi(string(match[1]))
	}
	return java, nil
}
