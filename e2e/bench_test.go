package e2e

import (
	"archive/zip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"flinkctl/internal/flinkconf"
	"flinkctl/internal/flinkrest"
	"flinkctl/internal/text"
)

const firstStart = "Start a session, first time ever"

func (r *race) fromNothing(tool, label string) {
	jar := exampleJar("counter")
	r.time("From nothing to running tasks"+label, tool, func() {
		r.time("Start a session"+label, tool, func() {
			keepsSlots := tool == ours && flinkconf.Version(r.version).AtLeast(1, 19)
			r.start(tool, strings.Fields(text.When(keepsSlots, "--warm 1"))...).result().exits(0)
		})
		r.flink(tool, "run", "-d", jar)
		r.awaitTasks(r.jobManager())
	})
}

// fromEmptyCaches starts a session as on the first day: with nothing on HDFS or the node, and no archive.
func (r *race) fromEmptyCaches(label string) {
	fresh := flinkrest.NewID()
	r.time(firstStart+label, ours, func() {
		r.with("XDG_CACHE_HOME="+r.path(fresh)).startSession("first", "-Dyarn.staging-directory=hdfs:///cold/"+fresh, "-Drest.bind-port="+farPort)
	})
	r.endEverything()
	awaitBuilders(buildDir)
	// For stock, every start is the first.
	first, usual := cell{firstStart + label, stock}, cell{"Start a session" + label, stock}
	r.times[first], r.peaks[first] = r.times[usual], r.peaks[usual]
}

func BenchmarkStarts(b *testing.B) {
	r := newRace(b, mainFlink)
	r.turns(rounds, words(ours, stock, tuned, firstStart), func(tool string) {
		if tool == firstStart {
			r.fromEmptyCaches("")
		} else {
			r.fromNothing(tool, "")
		}
	})
}

func BenchmarkJobs(b *testing.B) {
	r := newRace(b, mainFlink)
	jar := exampleJar("counter")
	r.startSession("jobs", "--warm", "1")
	jobManager := r.jobManager()
	for range rounds {
		for _, tool := range words(ours, stock) {
			r.time("`run -d`", tool, func() { r.flink(tool, "run", "-d", jar) })
			job := r.awaitTasks(jobManager)
			r.time("`list`", tool, func() { r.flink(tool, "list") })
			r.time("`savepoint`", tool, func() { r.flink(tool, "savepoint", job) })
			r.time("`upgrade`, against `stop` and `run -d -s`", tool, func() {
				if tool == ours {
					r.ok("upgrade", job, jar)
				} else {
					r.flink(tool, "run", "-d", "-s", pathLine.FindStringSubmatch(r.flink(tool, "stop", job).stdout)[1], jar)
				}
				job = r.awaitTasks(jobManager)
			})
			r.time("`stop`", tool, func() { r.flink(tool, "stop", job) })
			r.time("`run -d --in-cluster`", tool, func() {
				r.flink(tool, append(strings.Fields("run -d"+text.When(tool == ours, " --in-cluster")), jar)...)
			})
			job = r.awaitTasks(jobManager)
			r.time("`cancel`", tool, func() { r.flink(tool, "cancel", job) })
		}
		const listing = "`session list`, against `yarn application -list`"
		r.time(listing, ours, func() { r.ok("session", "list") })
		r.time(listing, stock, func() { r.hadoop("yarn", "application", "-list") })
	}
}

func BenchmarkLogsAndLocalStart(b *testing.B) {
	r := newRace(b, mainFlink)
	ended := r.many("session", "list", "-a")[0]
	r.warm("--local")
	const logs, local = "`logs` of an ended application, against `yarn logs`", "A local cluster to its first slot, against `start-cluster.sh`"
	r.turns(rounds, words(ours, stock), func(tool string) {
		if tool == ours {
			r.time(logs, ours, func() { r.ok("logs", "--container", "all", ended.ID) })
			r.time(local, ours, func() { r.startSession("local", "--local") })
			return
		}
		r.time(logs, stock, func() {
			r.hadoop("yarn", "logs", "-applicationId", ended.ID, "-log_files", "jobmanager.log", "taskmanager.log")
		})
		r.time(local, stock, func() {
			r.stock("start-cluster.sh").ok()
			r.awaitSlot(flinkrest.Client{URL: "http://127.0.0.1:8081"})
		})
		r.stock("stop-cluster.sh").ok()
	})
}

// padded copies the example job, and adds bytes that do not compress.
func (r *race) padded(size int64) string {
	example, err := zip.OpenReader(exampleJar("counter"))
	r.must(err)
	defer example.Close()
	file, err := os.Create(r.path("large.jar"))
	r.must(err)
	defer file.Close()
	out := zip.NewWriter(file)
	r.must(out.AddFS(example))
	padding, err := out.CreateHeader(&zip.FileHeader{Name: "padding"})
	r.must(err)
	_, err = io.CopyN(padding, rand.NewChaCha8([32]byte{}), size)
	r.must(err)
	r.must(out.Close())
	return file.Name()
}

func BenchmarkApplications(b *testing.B) {
	r := newRace(b, mainFlink)
	large := r.padded(200e6)
	r.ok("run-application", "--wait", large)
	for _, job := range []struct {
		work, jar string
		tools     []string
	}{
		{"Application mode, to running tasks", exampleJar("counter"), words(ours, stock, tuned)},
		{"The same, with an unchanged jar of 200 MB", large, words(ours, tuned)},
	} {
		r.turns(rounds, job.tools, func(tool string) {
			r.time(job.work, tool, func() {
				r.flink(tool, slices.Concat(words("run-application", "-t", "yarn-application"), r.tuning(tool), words(job.jar))...)
				r.awaitTasks(r.jobManager())
			})
		})
	}
}

// The stock tools take minutes over these two, so they get fewer rounds.
func BenchmarkManyJarsAndSessions(b *testing.B) {
	const fewerRounds = 3
	r := newRace(b, mainFlink)
	r.turns(fewerRounds, words(ours, stock), func(tool string) {
		r.time("Ten sessions at once", tool, func() {
			var starts []*running
			for range 10 {
				starts = append(starts, r.start(tool, "-jm", "768"))
			}
			for _, start := range starts {
				start.result().exits(0)
			}
		})
	})

	r.must(os.CopyFS(r.path("lib"), os.DirFS(filepath.Join(flinkHome(mainFlink), "lib"))))
	for i := range 300 {
		r.archive(fmt.Sprintf("lib/more-%d.jar", i), map[string]string{fmt.Sprint("more/", i): flinkrest.NewID()})
	}
	r.env = append(r.env, "FLINK_LIB_DIR="+r.path("lib"))
	r.endEverything()
	r.warm()
	r.turns(fewerRounds, words(ours, stock), func(tool string) {
		r.time("Start a session with 300 more jars in `lib/`", tool, func() { r.start(tool).result().exits(0) })
	})
}

func BenchmarkOtherFlinks(b *testing.B) {
	for _, version := range words(oldestFlink, newestFlink) {
		r := newRace(b, version)
		r.turns(rounds, words(ours, stock), func(tool string) { r.fromNothing(tool, ", Flink "+version) })
		r.endEverything()
	}
}

func BenchmarkFromAfar(b *testing.B) {
	const label = ", 20 ms away"
	r := newRace(b, mainFlink)
	r.moveAway()
	r.warm("-Drest.bind-port=" + farPort) // under its new address, the cluster has archives of its own
	r.turns(rounds, words(ours, stock, firstStart), func(tool string) {
		if tool == firstStart {
			r.fromEmptyCaches(label)
			return
		}
		r.time("Start a session"+label, tool, func() { r.start(tool, "-Drest.bind-port="+farPort).result().exits(0) })
		run := func(work string) (job string) {
			r.time(work+label, tool, func() {
				job = jobIDLine.FindStringSubmatch(r.flink(tool, "run", "-d", exampleJar("counter")).stdout)[1]
			})
			return job
		}
		job := run("`run -d` of a session's first job")
		r.awaitTasks(r.jobManager())
		r.time("`list`"+label, tool, func() { r.flink(tool, "list") })
		r.time("`cancel`"+label, tool, func() { r.flink(tool, "cancel", job) })
		run("`run -d`")
	})
}

// BenchmarkJobsOnNewSessions shows that what shortens a start does not slow a job. The times are
// Flink's own, on daemons that have compiled nothing yet.
func BenchmarkJobsOnNewSessions(b *testing.B) {
	r := newRace(b, mainFlink)
	r.turns(rounds, words(ours, tuned), func(tool string) {
		r.start(tool, "-s", "100", "-Dyarn.containers.vcores=1", "-Dslotmanager.number-of-slots.min=100", "-Dtaskmanager.memory.segment-size=4kb", "-Dtaskmanager.memory.network.min=512m", "-tm", "3g",
			"-Dpekko.ask.timeout=1min").result().exits(0)
		jobManager := r.jobManager()
		r.awaitSlot(jobManager)
		for _, job := range [][]string{{"A CPU-bound job", "1", "20000000", "1"}, {"A job of 500 short tasks", "100", "1000", "4"}} {
			id := jobIDLine.FindStringSubmatch(r.ok("run", "-c", "probe.Load", "-p", job[1], r.jar("load"), job[2], job[3]).stdout)[1]
			jobs, err := jobManager.Jobs(b.Context())
			r.must(err)
			done := jobs[slices.IndexFunc(jobs, func(j flinkrest.Job) bool { return j.ID == id })]
			r.note(job[0], tool, done.Ended.Time().Sub(done.Started.Time()))
		}
	})
}
