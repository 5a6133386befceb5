package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"flinkctl/internal/testcluster"
)

// damage is what a fault does to a running job by itself, whatever flinkctl does.
type damage int

const (
	none damage = iota
	restartsJob
	endsSession
)

type fault struct {
	name   string
	damage damage
	strike func(command *running)
}

// errand is a command that a fault strikes.
type errand struct {
	name  string
	lasts time.Duration // roughly
	// prepare returns its arguments, and a check that it has taken effect exactly once.
	prepare func() (args []string, done func() error)
}

// storm is a user whose job, probe, counts in the session main throughout.
type storm struct {
	*user
	random   *rand.Rand
	base     string
	masters  *tap
	main     item
	versions int
}

// TestFaults strikes commands at random moments. FAULTS sets how many, and SEED which.
func TestFaults(t *testing.T) {
	count, _ := strconv.Atoi(cmp.Or(os.Getenv("FAULTS"), "5"))
	seed, _ := strconv.ParseUint(cmp.Or(os.Getenv("SEED"), "1"), 10, 64)
	s := &storm{user: yarnUser(t), random: rand.New(rand.NewPCG(seed, 0))}
	s.base, s.masters = s.ownBase(), s.tap(cluster.ClientAddress(testcluster.ResourceManager))
	s.user = s.withSite("yarn.resourcemanager.address=" + s.masters.address)
	t.Cleanup(s.endEverything)
	s.configure(map[string]string{
		"state.savepoints.dir": "hdfs://" + s.base + "/savepoints", "state.checkpoints.dir": "hdfs://" + s.base + "-checkpoints",
		"execution.checkpointing.interval": "10s", "execution.checkpointing.externalized-checkpoint-retention": "RETAIN_ON_CANCELLATION",
		"execution.checkpointing.tolerable-failed-checkpoints": "1000", "taskmanager.numberOfTaskSlots": "2",
	})
	s.main = s.startSession("main", "--warm", "1")
	s.ok("run", "--wait", "--in-cluster", s.jar("v0"), "--out", s.path("counts"))

	errands, faults := s.errands(), s.faults()
	s.random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	for i := range count { // the two lengths have no common factor, so every pair comes up
		e, f := errands[i%len(errands)], faults[i%len(faults)]
		t.Logf("%d: %s during %s", i+1, f.name, e.name)
		s.round(e, f)
	}
}

func (s *storm) errands() []errand {
	live := func(name string, wanted int, listing ...string) func() error {
		return func() error {
			all := decode[[]item](s.try(append(listing, "--json")...))
			if found := slices.DeleteFunc(all, func(i item) bool { return i.Name != name }); len(found) != wanted {
				return fmt.Errorf("wanted %d named %s, and there are %+v", wanted, name, found)
			}
			return nil
		}
	}
	return []errand{
		{"session start", 3 * time.Second, func() ([]string, func() error) {
			extra := s.write("extra.jar", strings.Repeat(fmt.Sprint(s.random.Uint64()), 1<<20)) // so that there is an upload to strike
			return words("session", "start", "-d", "-nm", "side", "-t", extra), live("side", 1, "session", "list")
		}},
		{"run", 2 * time.Second, func() ([]string, func() error) {
			route := words("-d", "--in-cluster")[:1+s.random.IntN(2)]
			return slices.Concat(words("run", "--session", "main"), route, words(s.jar("extra", "--name", "extra"))), live("extra", 1, "list")
		}},
		{"upgrade", 2500 * time.Millisecond, func() ([]string, func() error) {
			s.versions++
			tag := fmt.Sprint("v", s.versions)
			return words("upgrade", "probe", s.jar(tag, "--tag", tag)), func() error {
				counts := s.counts(s.path("counts"))
				return contains(counts[len(counts)-1].tag, tag)
			}
		}},
		{"session stop", time.Second, func() ([]string, func() error) {
			return words("session", "stop", s.startSession("side").ID), live("side", 0, "session", "list")
		}},
		{"clean", 100 * time.Millisecond, func() ([]string, func() error) {
			s.plant(s.base+"/.flinkctl/cache/"+strings.Repeat("0", 64), 0)
			return words("clean", "--yes"), func() error { return nil } // every round checks what it leaves
		}},
	}
}

func (s *storm) faults() []fault {
	moment := func() time.Duration { return time.Duration(300+s.random.IntN(2000)) * time.Millisecond }
	all := []fault{
		{"a lost reply", none, func(*running) {
			s.masters.deafAfter.Store(new(""))
			time.Sleep(200 * time.Millisecond)
			s.masters.deafAfter.Store(nil)
		}},
		{"a full disk", none, func(r *running) { _ = unix.Prlimit(r.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{}, nil) }},
		{"a full quota", restartsJob, func(r *running) {
			s.must(cluster.WebHDFS(s.Context(), s.base, "SETQUOTA&namespacequota=1"))
			r.result()
			s.must(cluster.WebHDFS(s.Context(), s.base, "SETQUOTA&namespacequota=-1"))
		}},
	}
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT, syscall.SIGHUP} {
		all = append(all, fault{unix.SignalName(signal), none, func(r *running) { _ = r.Process.Signal(signal) }})
	}
	for _, name := range testcluster.Daemons {
		crash := map[bool]damage{true: endsSession, false: restartsJob}[strings.Contains(name, "manager")]
		all = append(all, fault{"a pause of the " + name, none, func(*running) { s.must(cluster.Pause(s.Context(), name, moment())) }},
			fault{"a crash of the " + name, crash, func(*running) { s.must(cluster.Crash(s.Context(), name)) }})
	}
	for i, class := range words("YarnTaskExecutorRunner", "YarnSessionClusterEntrypoint") {
		all = append(all, fault{"a crash of a " + class, restartsJob + damage(i), func(*running) { s.must(s.jvmOf(s.main.ID, class).Kill()) }},
			fault{"a pause of a " + class, none, func(*running) {
				jvm := s.jvmOf(s.main.ID, class)
				s.must(jvm.Suspend())
				time.Sleep(moment())
				s.must(jvm.Resume())
			}})
	}
	return all
}

func (s *storm) round(e errand, f fault) {
	args, done := e.prepare()
	before := s.awaitMore(s.path("counts"))
	s.eventually(func() error { return contains(fmt.Sprint("exit ", s.try("checkpoint", "probe").code), "exit 0") })
	job := s.onlyJob()

	command := s.background(args...)
	time.Sleep(time.Duration(s.random.Int64N(int64(e.lasts))))
	f.strike(command)
	first := command.result()
	equal(s.user, "whether it shows a stack trace: "+first.String(), stackFrame.MatchString(first.stderr) && first.code != 0, false)

	switch {
	case f.damage == endsSession:
		s.comeBack(args)
	case first.code == 0:
		s.eventually(done)
	default: // as a careful user would: look, and only then run it again
		time.Sleep(time.Second)
		s.eventually(func() error {
			if done() != nil || s.hasUnfinishedUpgrade() {
				again := s.try(args...)
				time.Sleep(time.Second)
				return errors.Join(errors.New(first.String()), errors.New(again.String()))
			}
			return nil
		})
	}
	s.try("cancel", "extra")
	for _, other := range slices.DeleteFunc(s.many("session", "list"), func(i item) bool { return i.ID == s.main.ID }) {
		s.ok("session", "stop", "--yes", other.ID)
	}
	if now := s.onlyJob(); f.damage != endsSession && e.name != "upgrade" {
		equal(s.user, "the job that runs", now.ID, job.ID)
	}
	s.checkCounts(before, f.damage)
	s.ok("clean", "--yes")
	s.checkFiles()
}

func (s *storm) hasUnfinishedUpgrade() bool {
	journals, _ := filepath.Glob(s.path(".local/state/flinkctl/upgrades/*.json"))
	return len(journals) > 0
}

// comeBack restores the job in a new session, once the old one has gone.
func (s *storm) comeBack(args []string) {
	s.eventually(func() error {
		if strings.Contains(s.try("session", "list").stdout, s.main.ID) {
			return fmt.Errorf("%s lives on", s.main.ID)
		}
		return nil
	})
	for _, orphan := range processesOf(s.main.ID, cluster.ContainerLogs()) { // which no NodeManager looks after
		_ = orphan.Kill()
	}
	if s.hasUnfinishedUpgrade() {
		s.refused(args, "--restore-latest")
	}
	s.main = s.startSession("main", "--warm", "1")
	s.ok("run", "--wait", "--session", "main", "--restore-latest", "probe")
}

// checkCounts finds a job that runs twice, or that lost state which a checkpoint had saved.
func (s *storm) checkCounts(before []count, damage damage) {
	saved := before[len(before)-1].number
	previous := saved
	for _, c := range s.awaitMore(s.path("counts"))[len(before):] {
		if rewound := damage != none && saved < c.number && c.number <= previous; c.number != previous+1 && !rewound {
			s.Fatalf("the count went from %d to %d, and a checkpoint had %d", previous, c.number, saved)
		}
		previous = c.number
	}
}

// checkFiles wants all that the one live session needs, nothing else, and no half-written record.
func (s *storm) checkFiles() {
	equal(s.user, "the staging directories", fmt.Sprint(s.listHDFS(s.base+"/.flink")), fmt.Sprint(words(s.main.ID)))
	location, err := hdfs.Conf.Locate(s.base + "/.flink/" + s.main.ID + "/.pins-v1")
	s.must(err)
	pins, err := hdfs.ReadFile(s.Context(), location)
	s.must(err)
	equal(s.user, "the cache", fmt.Sprint(s.listHDFS(s.base+"/.flinkctl/cache")), fmt.Sprint(strings.Fields(string(pins))))
	if content := s.read(s.propertiesFile()); content != "" {
		s.must(contains(content, s.main.ID))
	}
	s.must(filepath.WalkDir(s.path(".local"), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".json") && !strings.Contains(path, "/locks/") && !json.Valid([]byte(s.read(path))) {
			return fmt.Errorf("%s is half-written", path)
		}
		return err
	}))
}
