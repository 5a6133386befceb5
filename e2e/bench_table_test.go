package e2e

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"flinkctl/internal/flinkrest"
	"flinkctl/internal/testcluster"
)

const rounds = 5

// The tools that are compared. "Tuned" is the stock client at its best.
const (
	ours  = "flinkctl"
	stock = "stock"
	tuned = "tuned"
)

type cell struct{ work, tool string }

// race is a user who times each tool at each kind of work.
type race struct {
	*user
	works []string // in the order of first use
	times map[cell][]time.Duration
	peaks map[cell]int // KiB, of the largest process
}

// newRace warms every cache, as on any day but the first, and prints its table at the end.
func newRace(b *testing.B, version string) *race {
	r := &race{user: userOn(b, testcluster.Options{Unhurried: true}, version), times: map[cell][]time.Duration{}, peaks: map[cell]int{}}
	r.configure(map[string]string{"state.savepoints.dir": "hdfs:///savepoints"})
	r.provideFlink("/provided/" + version)
	r.warm()
	// A child of this process would start out with its peak, so a small one stands between.
	r.prefix, r.patience = words("/usr/bin/time", "--quiet", "--format=%M", "--append", "--output="+r.path("peaks")), 10*time.Minute
	b.Cleanup(r.print)
	return r
}

func (r *race) warm(args ...string) {
	for range 2 { // the first builds the class-data archives, and the second takes them to the node
		r.startSession("warming", append(args, "--warm", "1")...)
		r.ok("run", "--wait", exampleJar("counter"))
		awaitBuilders(buildDir)
		r.endEverything()
	}
}

func (r *race) note(work, tool string, took time.Duration) {
	if !slices.Contains(r.works, work) {
		r.works = append(r.works, work)
	}
	r.times[cell{work, tool}] = append(r.times[cell{work, tool}], took)
}

func (r *race) time(work, tool string, do func()) {
	before, start := len(r.read(r.path("peaks"))), time.Now()
	do()
	r.note(work, tool, time.Since(start))
	for line := range strings.FieldsSeq(r.read(r.path("peaks"))[before:]) {
		peak, _ := strconv.Atoi(line)
		r.peaks[cell{work, tool}] = max(r.peaks[cell{work, tool}], peak)
	}
}

func (r *race) print() {
	table := "\n| Work | flinkctl | Stock | Ratio | Tuned | Ratio | Peak MB, ours and stock |\n"
	for _, work := range r.works {
		var ourMedian float64
		table += "| " + work
		for _, tool := range words(ours, stock, tuned) {
			times := slices.Sorted(slices.Values(r.times[cell{work, tool}]))
			if len(times) == 0 {
				table += " | |"
				continue
			}
			median := times[len(times)/2].Seconds()
			table += fmt.Sprintf(" | %.3g s (%.3g-%.3g)", median, times[0].Seconds(), times[len(times)-1].Seconds())
			if tool == ours {
				ourMedian = median
			} else {
				table += fmt.Sprintf(" | %.1f", median/ourMedian)
			}
		}
		table += fmt.Sprintf(" | %d, %d |\n", r.peaks[cell{work, ours}]>>10, r.peaks[cell{work, stock}]>>10)
	}
	fmt.Fprint(os.Stdout, table)
}

// turns has the tools take turns. Before each, the last one's sessions leave the machine, and the
// start falls at another point between two of the NodeManager's heartbeats.
func (r *race) turns(count int, tools []string, do func(tool string)) {
	for round := range count {
		for _, tool := range tools {
			r.endEverything()
			for len(processesOf(cluster.ContainerLogs())) > 0 {
				time.Sleep(100 * time.Millisecond)
			}
			time.Sleep(2*time.Second - time.Duration(time.Now().Nanosecond()) + time.Duration(round)*time.Second/time.Duration(count))
			do(tool)
		}
	}
}

func (r *race) tuning(tool string) []string {
	if tool != tuned {
		return nil
	}
	return words(fmt.Sprintf("-Dyarn.provided.lib.dirs=hdfs:///provided/%s/lib;hdfs:///provided/%[1]s/plugins", r.version),
		"-Dyarn.heartbeat.interval=1", "-Dyarn.heartbeat.container-request-interval=100", "-Dslotmanager.number-of-slots.min=1")
}

// start is "session start -d" or its stock twin, in the background.
func (r *race) start(tool string, args ...string) *running {
	if tool == ours {
		return r.background(append(words("session", "start", "-d"), args...)...)
	}
	return r.stock("yarn-session.sh", slices.Concat(r.tuning(tool), args, words("-d"))...).start()
}

// flink runs a command that both tools spell alike.
func (r *race) flink(tool string, args ...string) result {
	if tool == ours {
		return r.ok(args...)
	}
	return r.stock("flink", args...).ok()
}

func (r *race) jobManager() flinkrest.Client {
	unmeasured := *r.user
	unmeasured.prefix = nil
	return flinkrest.Client{URL: unmeasured.many("session", "list")[0].URL}
}

// awaitTasks asks the JobManager itself, so that all tools are held to one finishing line.
func (r *race) awaitTasks(jobManager flinkrest.Client) (id string) {
	r.eventually(func() error {
		jobs, _ := jobManager.Jobs(r.Context())
		for _, job := range jobs {
			if id = job.ID; job.Live() && job.Tasks.AllRunning() {
				return nil
			}
		}
		return fmt.Errorf("no job runs at %s", jobManager.URL)
	})
	return id
}

func (r *race) awaitSlot(jobManager flinkrest.Client) {
	r.eventually(func() error {
		overview, _ := jobManager.Overview(r.Context())
		return contains(strings.Repeat("slot", overview.Slots), "slot")
	})
}
