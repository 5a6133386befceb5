package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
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
	lasts time.Duration // roughly, until a run has shown better
	// prepare returns its arguments, and a check that it has taken effect exactly once.
	prepare func() (args []string, done func() error)
}

// storm is a user whose job, probe, counts in the session main throughout.
type storm struct {
	*user
	random   *rand.Rand
	base     string
	taps     map[testcluster.Master]*tap
	main     item
	route    []string // the flags that say where main() runs
	versions int
}

func numberIn(variable string, otherwise int) int {
	number, _ := strconv.Atoi(os.Getenv(variable))
	return cmp.Or(number, otherwise)
}

// TestFaults strikes commands at random moments, beside an open terminal UI. FAULTS and MINUTES
// set how many at least, and SEED which.
func TestFaults(t *testing.T) {
	count, length, seed := numberIn("FAULTS", 5), time.Duration(numberIn("MINUTES", 0))*time.Minute, uint64(numberIn("SEED", 1))
	s := newStorm(t)
	screen, owner := s.openGaugedTerminal(), s.tapped()
	s.user = owner
	s.begin()

	errands, faults := s.errands(), s.faults()
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	for i, start := 0, time.Now(); i < count || time.Since(start) < length; i++ {
		e, f := errands[i%len(errands)], faults[i%len(faults)] // the two lengths have no common factor, so every pair comes up
		survived := t.Run(fmt.Sprintf("%d %s during %s", i+1, f.name, e.name), func(t *testing.T) {
			s.user, s.random = owner.in(t), rand.New(rand.NewPCG(seed, uint64(i)))
			s.route = words("-d", "--in-cluster")[:1+s.random.IntN(2)]
			for struck := false; !struck; {
				struck = s.round(&e, f)
			}
		})
		if s.user = owner; !survived {
			s.begin()
		}
		screen.measure()
	}
	screen.sees("probe RUNNING", "Sessions 1 ")
	screen.stayedFlat()
}

func newStorm(t *testing.T) *storm {
	s := &storm{user: yarnUser(t), taps: map[testcluster.Master]*tap{}}
	s.base = s.ownBase()
	s.configure(map[string]string{
		"state.savepoints.dir": "hdfs://" + s.base + "/savepoints", "state.checkpoints.dir": "hdfs://" + s.base + "-checkpoints",
		"execution.checkpointing.interval": "10s", "execution.checkpointing.externalized-checkpoint-retention": "RETAIN_ON_CANCELLATION",
		"execution.checkpointing.tolerable-failed-checkpoints": "1000", "taskmanager.numberOfTaskSlots": "2",
	})
	return s
}

// tapped is the same user behind taps. The NameNode's address passes for a name service, so that
// the paths which containers get stay as they are.
func (s *storm) tapped() *user {
	for _, master := range []testcluster.Master{testcluster.NameNode, testcluster.ResourceManager} {
		s.taps[master] = s.tap(cluster.ClientAddress(master))
	}
	service := cluster.ClientAddress(testcluster.NameNode)
	tapped := s.withSite("yarn.resourcemanager.address="+s.taps[testcluster.ResourceManager].address,
		"dfs.namenode.rpc-address."+service+"="+s.taps[testcluster.NameNode].address)
	s.Cleanup(tapped.endEverything)
	return tapped
}

// begin starts from nothing, so that one violation does not hide the next.
func (s *storm) begin() {
	s.endEverything()
	for _, path := range words("counts", ".local/state/flinkctl/jobs", ".local/state/flinkctl/upgrades") {
		s.must(os.RemoveAll(s.path(path)))
	}
	s.main = s.startSession("main", "--warm", "1")
	s.ok("run", "--wait", "--in-cluster", s.jar("v0"), "--out", s.path("counts"))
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
		{"run", time.Second, func() ([]string, func() error) {
			return slices.Concat(words("run", "--session", "main"), s.route, words(s.jar("extra", "--name", "extra"))), live("extra", 1, "list")
		}},
		{"upgrade", 1500 * time.Millisecond, func() ([]string, func() error) {
			s.versions++
			tag := fmt.Sprint("v", s.versions)
			return slices.Concat(words("upgrade"), s.route, words("probe", s.jar(tag, "--tag", tag))), func() error {
				counts := s.counts(s.path("counts"))
				return contains(counts[len(counts)-1].tag+".", tag+".")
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
		{"a full disk", none, func(r *running) { _ = unix.Prlimit(r.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{}, nil) }},
		{"a full quota", restartsJob, func(r *running) {
			s.must(cluster.WebHDFS(s.Context(), s.base, "SETQUOTA&namespacequota=1"))
			defer func() { s.must(cluster.WebHDFS(s.Context(), s.base, "SETQUOTA&namespacequota=-1")) }()
			r.result()
		}},
	}
	for _, master := range slices.Sorted(maps.Keys(s.taps)) {
		all = append(all, fault{"a lost reply of the " + string(master), none, func(r *running) {
			s.taps[master].dropsNext.Store(true)
			defer s.taps[master].dropsNext.Store(false)
			r.result()
		}})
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

// round reports whether the command still ran when its moment came.
func (s *storm) round(e *errand, f fault) (struck bool) {
	args, done := e.prepare()
	before := s.awaitMore(s.path("counts"))
	s.eventually(func() error { return contains(fmt.Sprint("exit ", s.try("checkpoint", "probe").code), "exit 0") })
	job := s.onlyJob()

	start, command := time.Now(), s.background(args...)
	select {
	case <-command.done:
		e.lasts, f.damage = time.Since(start), none
	case <-time.After(time.Duration(s.random.Int64N(int64(e.lasts)))):
		f.strike(command)
		struck = true
	}
	first := command.result()
	s.Cleanup(func() {
		if s.Failed() {
			s.Log(first)
		}
	})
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
	return struck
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
	pins, err := hdfs.ReadFile(s.Context(), s.locate(s.base+"/.flink/"+s.main.ID+"/.pins-v1"))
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
