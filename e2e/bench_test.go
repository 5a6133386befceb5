package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"flinkctl/internal/flinkrest"
)

const rounds = 5

// timings holds each tool's times for each kind of work, in the order of first use.
type timings struct {
	works []string
	times map[[2]string][]time.Duration
}

func (t *timings) time(work, tool string, do func()) {
	if !slices.Contains(t.works, work) {
		t.works = append(t.works, work)
	}
	start := time.Now()
	do()
	t.times[[2]string{work, tool}] = append(t.times[[2]string{work, tool}], time.Since(start))
}

func (t *timings) print() {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 1, ' ', 0)
	fmt.Fprintln(w, "\n| Work\t| flinkctl\t| Stock\t| Ratio\t| Tuned\t| Ratio\t|")
	for _, work := range t.works {
		var ours float64
		fmt.Fprint(w, "| ", work)
		for _, tool := range []string{"flinkctl", "stock", "tuned"} {
			times := slices.Sorted(slices.Values(t.times[[2]string{work, tool}]))
			if len(times) == 0 {
				fmt.Fprint(w, "\t|\t|")
				continue
			}
			median := times[len(times)/2].Seconds()
			fmt.Fprintf(w, "\t| %.3g s (%.3g-%.3g)", median, times[0].Seconds(), times[len(times)-1].Seconds())
			if tool == "flinkctl" {
				ours = median
			} else {
				fmt.Fprintf(w, "\t| %.1f", median/ours)
			}
		}
		fmt.Fprintln(w, "\t|")
	}
	_ = w.Flush()
}

// awaitTasks asks the JobManager itself, so that both tools are held to one finishing line.
func (u *user) awaitTasks(url string) (id string) {
	u.eventually(func() error {
		jobs, _ := flinkrest.Client{URL: url}.Jobs(u.Context())
		for _, job := range jobs {
			if id = job.ID; job.Live() && job.Tasks.Total > 0 && job.Tasks.Running == job.Tasks.Total {
				return nil
			}
		}
		return fmt.Errorf("no job runs at %s", url)
	})
	return id
}

// settle lets what ended last leave the machine, and moves the NodeManager's heartbeat on by a fifth.
func (u *user) settle(round int) {
	u.endEverything()
	time.Sleep(3*time.Second + time.Duration(round)*time.Second/rounds)
}

// beside sets up a comparison, and prints its table at the end.
func beside(b *testing.B) (*user, *timings) {
	u, t := yarnUser(b), &timings{times: map[[2]string][]time.Duration{}}
	u.configure(map[string]string{"state.savepoints.dir": "hdfs:///savepoints"})
	b.Cleanup(t.print)
	u.startSession("warming", "--warm", "1") // every cache, as on any day but the first
	u.ok("run", "--wait", exampleJar("counter"))
	time.Sleep(20 * time.Second)
	u.settle(0)
	return u, t
}

func (u *user) stockFlink(args ...string) result { return u.stock("flink", args...).ok() }

func BenchmarkStarts(b *testing.B) {
	u, t := beside(b)
	u.provideFlink("/provided")
	jar := exampleJar("counter")
	tuned := words("-Dyarn.provided.lib.dirs=hdfs:///provided/lib;hdfs:///provided/plugins", "-Dyarn.heartbeat.interval=1",
		"-Dyarn.heartbeat.container-request-interval=100", "-Dslotmanager.number-of-slots.min=1")
	url := func() string { return u.many("session", "list")[0].URL }

	for round := range rounds {
		u.settle(round)
		t.time("Start a session", "flinkctl", func() { u.startSession("ours") })
		u.settle(round)
		t.time("From nothing to running tasks", "flinkctl", func() { u.startSession("ours", "--warm", "1"); u.ok("run", "-d", jar); u.awaitTasks(url()) })
		for tool, settings := range map[string][]string{"stock": nil, "tuned": tuned} {
			u.settle(round)
			t.time("From nothing to running tasks", tool, func() {
				t.time("Start a session", tool, func() { u.stock("yarn-session.sh", append(settings, "-d")...).ok() })
				u.stockFlink("run", "-d", jar)
				u.awaitTasks(url())
			})
		}
		u.settle(round)
		t.time("Start with nothing cached on HDFS", "flinkctl", func() {
			u.startSession("ours", fmt.Sprint("-Dyarn.staging-directory=hdfs:///cold/", os.Getpid(), round))
		})
	}
	t.times[[2]string{"Start with nothing cached on HDFS", "stock"}] = t.times[[2]string{"Start a session", "stock"}]
}

func BenchmarkJobs(b *testing.B) {
	u, t := beside(b)
	jar := exampleJar("counter")
	s := u.startSession("jobs", "--warm", "1")
	for range rounds {
		for tool, run := range map[string]func(...string) result{"flinkctl": u.ok, "stock": u.stockFlink} {
			t.time("run -d", tool, func() { run("run", "-d", jar) })
			job := u.awaitTasks(s.URL)
			t.time("list", tool, func() { run("list") })
			t.time("savepoint", tool, func() { run("savepoint", job) })
			t.time("Upgrade", tool, func() {
				if tool == "flinkctl" {
					run("upgrade", job, jar)
				} else {
					run("run", "-d", "-s", pathLine.FindStringSubmatch(run("stop", job).stdout)[1], jar)
				}
				job = u.awaitTasks(s.URL)
			})
			t.time("stop", tool, func() { run("stop", job) })
			if tool == "flinkctl" {
				t.time("run -d --in-cluster", tool, func() { run("run", "-d", "--in-cluster", jar) })
			} else {
				t.time("run -d --in-cluster", tool, func() { run("run", "-d", jar) })
			}
			job = u.awaitTasks(s.URL)
			t.time("cancel", tool, func() { run("cancel", job) })
		}
		t.time("session list", "flinkctl", func() { u.ok("session", "list") })
		t.time("session list", "stock", func() { u.hadoop("yarn", "application", "-list") })
	}
}

func BenchmarkLogsAndLocalStart(b *testing.B) {
	u, t := beside(b)
	ended := u.many("session", "list", "-a")
	s := ended[len(ended)-1]
	for round := range rounds {
		t.time("Logs of an ended application", "flinkctl", func() { u.ok("logs", "--container", "all", s.ID) })
		t.time("Logs of an ended application", "stock", func() {
			u.hadoop("yarn", "logs", "-applicationId", s.ID, "-log_files", "jobmanager.log", "taskmanager.log")
		})
		t.time("Local cluster to its first slot", "flinkctl", func() { u.startSession("local", "--local") })
		u.settle(round)
		t.time("Local cluster to its first slot", "stock", func() {
			u.stock("start-cluster.sh").ok()
			u.eventually(func() error {
				overview, _ := flinkrest.Client{URL: "http://127.0.0.1:8081"}.Overview(b.Context())
				return contains(strings.Repeat("slot", overview.Slots), "slot")
			})
		})
		u.stock("stop-cluster.sh").ok()
	}
}
