// Package e2e drives the built binary against real HDFS, YARN and Flink.
package e2e

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"flinkctl/internal/dfs"
	"flinkctl/internal/testcluster"
	"flinkctl/internal/yarn"
)

// The Flink releases under test. Most tests use the main one.
const (
	mainFlink   = "1.20.1"
	oldestFlink = "1.18.1"
	newestFlink = "2.4.0"
)

// What all tests share.
var (
	usualJava string // its home
	buildDir  string // flinkctl, its links, and the compiled test jobs
	cluster   *testcluster.Cluster
	hdfs      *dfs.FS
	manager   *yarn.Client
)

func TestMain(m *testing.M) {
	// Under nohup, every command would inherit an ignored SIGHUP. A handled one is not inherited.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	code, err := setUpAndRun(m)
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func setUpAndRun(m *testing.M) (code int, err error) {
	if buildDir, err = os.MkdirTemp("", "flinkctl-e2e-"); err != nil {
		return 0, err
	}
	defer func() {
		if code == 0 && err == nil {
			err = os.RemoveAll(buildDir)
		} else {
			log.Printf("the test cluster's files and logs are in %s", buildDir)
		}
	}()
	if usualJava, err = testcluster.JavaHome(testcluster.UsualJava); err != nil {
		return 0, err
	}
	if err := build(); err != nil {
		return 0, err
	}
	defer stopCluster()
	return m.Run(), nil
}

func stopCluster() {
	endBuilders()
	if cluster != nil {
		hdfs.Release()
		cluster.Stop()
		cluster = nil
	}
}

var replacing sync.Mutex

// needCluster replaces the running cluster, unless it is of the wanted kind.
func needCluster(t testing.TB, options testcluster.Options) {
	replacing.Lock()
	defer replacing.Unlock()
	if cluster != nil && cluster.Options == options {
		return
	}
	stopCluster()
	if err := startCluster(options); err != nil {
		t.Fatal(err)
	}
}

func startCluster(options testcluster.Options) error {
	started, err := testcluster.Join(os.Getenv("FLINKCTL_TEST_CLUSTER"))
	if err != nil || started.Options != options {
		dir, _ := os.MkdirTemp(buildDir, "cluster-")
		if started, err = testcluster.Start(context.Background(), dir, options); err != nil {
			return err
		}
	}
	conf, err := started.Conf(testcluster.Alice)
	if err != nil {
		return err
	}
	cluster, hdfs = started, dfs.New(conf)
	manager, err = yarn.NewClient(conf)
	return err
}

func execute(env []string, name string, args ...string) error {
	command := exec.Command(name, args...)
	command.Env = append(os.Environ(), env...)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %v: %w\n%s", name, args, err, output)
	}
	return nil
}

func binary() string { return filepath.Join(buildDir, "bin", "flinkctl") }

func build() error {
	if err := execute(nil, "make", "-C", "..", "build", "OUT="+buildDir); err != nil {
		return err
	}
	for _, link := range []string{"flink", "yarn-session.sh"} {
		if err := os.Symlink(binary(), filepath.Join(buildDir, link)); err != nil {
			return err
		}
	}
	if _, err := os.Stat(exampleJar("counter")); err != nil {
		return fmt.Errorf("build the examples first, with \"make examples\": %w", err)
	}
	for _, version := range []string{mainFlink, oldestFlink, newestFlink} {
		if err := execute([]string{"XDG_DATA_HOME=" + downloads(), "XDG_STATE_HOME=" + filepath.Join(buildDir, "state")}, binary(), "flink", "install", version); err != nil {
			return err
		}
	}
	classes := filepath.Join(buildDir, "classes")
	if err := execute(nil, "javac", "-source", "8", "-target", "8", "-nowarn", "-proc:none", "-cp", flinkHome(oldestFlink)+"/lib/*", "-d", classes, "testdata/Probe.java", "testdata/Load.java"); err != nil {
		return err
	}
	return execute(nil, "javac", "-proc:none", "-cp", flinkHome(mainFlink)+"/lib/*:"+flinkHome(mainFlink)+"/bin/*", "-d", classes,
		"testdata/MemoryOracle.java", "testdata/PropertiesOracle.java")
}

func downloads() string {
	dir, err := testcluster.Downloads()
	if err != nil {
		log.Fatal(err)
	}
	return dir
}

func flinkHome(version string) string {
	return filepath.Join(downloads(), "flinkctl", "flink", version)
}

func exampleJar(name string) string {
	path, _ := filepath.Abs("../examples/target/" + name + ".jar")
	return path
}
