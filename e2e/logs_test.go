package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// appendTo writes to the end of a live container's log, as its daemon would.
func (u *user) appendTo(id, name, content string, times int) {
	paths, _ := filepath.Glob(filepath.Join(cluster.ContainerLogs(), id, "*", name))
	equal(u, "the number of "+name, len(paths), 1)
	file, err := os.OpenFile(paths[0], os.O_WRONLY|os.O_APPEND, 0)
	u.must(err)
	for range times {
		_, err = file.WriteString(content)
		u.must(err)
	}
	u.must(file.Close())
}

func TestLogsAliveAndDead(t *testing.T) {
	u := colleague(t)
	s := u.startSession("demo")
	following := u.background("logs", "-f", "demo").awaitOutput("Starting YarnSessionClusterEntrypoint")
	job := u.one("run", "--wait", exampleJar("counter"), "名\x1b[2Jame")
	following.awaitOutput(`名\x1b[2Jame`)
	workers := u.background("logs", "-f", "--tail", "1", "--container", "taskmanager", "--file", "out", job.ID).awaitOutput("(odd,40)")
	u.appendTo(s.ID, "jobmanager.out", "one\nEnd of LogType:jobmanager.out\nthree", 1)

	check := func(ref string, more ...string) {
		logs := func(args ...string) string {
			return u.ok(append(append(words("logs", ref), args...), more...)...).stdout
		}
		u.must(contains(logs(), "Starting YarnSessionClusterEntrypoint", "switched from state CREATED to RUNNING"))
		equal(u, "the whole file", logs("--file", "out"), "one\nEnd of LogType:jobmanager.out\nthree\n")
		equal(u, "its tail", logs("--file", "out", "--tail", "1"), "three\n")
		equal(u, "its last match", logs("--file", "out", "--tail", "1", "--grep", "^on"), "one\n")
		u.must(contains(logs("--container", "taskmanager", "--file", "out"), "(even,1)\n"))
		equal(u, "whether an escape got through", strings.Contains(logs(), "\x1b"), false)
	}
	check("demo")
	check(job.ID[:8], "-m", strings.TrimPrefix(s.URL, "http://")) // through Flink alone
	u.ok("session", "stop", "--yes", "demo")
	check(job.Name)
	check(s.ID)
	workers.result().exits(0)
	equal(u, "how often a followed line came", strings.Count(following.result().exits(0).stdout, "Starting YarnSessionClusterEntrypoint (Version"), 1)

	whole := u.ok("logs", "--grep", `^\d.* INFO `, s.ID).stdout
	for line := range strings.Lines(u.hadoop("yarn", "logs", "-applicationId", s.ID, "-log_files", "jobmanager.log").stdout) {
		if strings.Contains(line, " INFO ") && !strings.Contains(line, "\x1b") && line[0] == '2' && !strings.Contains(line, "property") && !strings.Contains(line, "=") {
			u.must(contains(whole, line))
		}
	}
}

func TestALargeLogStreams(t *testing.T) {
	u := colleague(t)
	s := u.startSession("large")
	const megabytes = 300
	line := strings.Repeat("x", 127) + "\n"
	u.appendTo(s.ID, "jobmanager.out", strings.Repeat(line, 1<<20/len(line)), megabytes)
	check := func() {
		logs := u.command(binary(), "logs", "--file", "out", s.ID)
		logs.Stdout = nil
		output, err := logs.StdoutPipe()
		u.must(err)
		u.must(logs.Start())
		size, peak := 0, 0
		for lines := bufio.NewScanner(output); lines.Scan(); size += len(lines.Bytes()) + 1 {
			if size == (megabytes-8)<<20 && runtime.GOOS == "linux" {
				peak = u.kilobytesIn("VmHWM", logs.Process.Pid)
			}
		}
		u.must(logs.Wait())
		equal(u, "the bytes", size, megabytes<<20)
		equal(u, fmt.Sprintf("whether a peak of %d kB is under 50 MB", peak), peak < 50<<10, true)
	}
	check()
	u.ok("session", "stop", s.ID)
	check()

	head := u.command("sh", "-c", `"$0" logs --file out "$1" | head -n 1`, binary(), s.ID)
	head.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	equal(u, "what a closed pipe prints", head.ok(line).stderr, "")
}

// These need a NodeManager with other settings.
func TestOtherNodeManagerSettings(t *testing.T) {
	u := yarnUser(t)
	reconfigure := func(settings map[string]string) { u.must(cluster.RestartNodeManager(t.Context(), settings)) }
	defer reconfigure(nil)

	const indexed = "org.apache.hadoop.yarn.logaggregation.filecontroller.ifile.LogAggregationIndexedFileController"
	for _, settings := range []map[string]string{
		{"yarn.nodemanager.log-aggregation.compression-type": "gz"},
		{"yarn.log-aggregation.file-formats": "IndexedFormat", "yarn.log-aggregation.file-controller.IndexedFormat.class": indexed},
	} {
		reconfigure(settings)
		s := u.startSession("demo", "--warm", "1")
		u.jvmOf(s.ID, "YarnTaskExecutorRunner")
		u.appendTo(s.ID, "jobmanager.out", "a line\n", 100_000)
		u.ok("session", "stop", s.ID)
		equal(u, fmt.Sprint("the size under ", settings), len(u.ok("logs", "--file", "out", s.ID).stdout), 700_000)
		u.try("logs", s.ID).exits(0, "Starting YarnSessionClusterEntrypoint")
		u.try("logs", "--list", s.ID).exits(0, "_000002")
	}

	reconfigure(map[string]string{"yarn.nodemanager.vmem-check-enabled": "true", "yarn.nodemanager.vmem-pmem-ratio": "1", "yarn.nodemanager.container-monitor.interval-ms": "500"})
	failed := u.refused(words("session", "start", "-d"), "virtual memory", "vmem-pmem-ratio")
	u.explains(applicationID.FindString(failed.stderr), "virtual-memory")

	u.must(cluster.StopNodeManager(t.Context()))
	u.refused(words("session", "start", "-d"), "no running NodeManager")
}
