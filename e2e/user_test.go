package e2e

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"flinkctl/internal/dfs"
	"flinkctl/internal/flinkconf"
	"flinkctl/internal/hadoopconf"
	"flinkctl/internal/testcluster"
)

// user is one person's account on a gateway host: their own files, Flink configuration and environment.
type user struct {
	testing.TB
	dir      string
	version  string
	env      []string
	onYARN   bool
	patience time.Duration // for a command
	prefix   []string      // a command that runs each of the user's
}

func localUser(t testing.TB) *user { return newUser(t, mainFlink, false) }
func yarnUser(t testing.TB) *user  { return newUser(t, mainFlink, true) }

// onBoth runs a test on YARN and again on local daemons.
func onBoth(t *testing.T, test func(u *user)) {
	t.Parallel()
	t.Run("yarn", func(t *testing.T) { test(colleague(t)) })
	t.Run("local", func(t *testing.T) { t.Parallel(); test(localUser(t)) })
}

func newUser(t testing.TB, version string, onYARN bool) *user {
	if onYARN {
		needCluster(t, testcluster.Options{})
	}
	return newAccount(t, version, onYARN)
}

// userOn is a user of another kind of cluster than the usual. A start takes a while, so such tests
// stand together, in the files whose names sort first.
func userOn(t testing.TB, options testcluster.Options, version string) *user {
	needCluster(t, options)
	return newAccount(t, version, true)
}

func newAccount(t testing.TB, version string, onYARN bool) *user {
	dir, err := os.MkdirTemp(buildDir, "user-")
	u := &user{TB: t, dir: dir, version: version, onYARN: onYARN, patience: patience}
	u.must(err)
	u.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + u.dir, "USER=" + hadoopconf.AccountName(), "LANG=C.UTF-8", "TERM=xterm-256color",
		"FLINK_HOME=" + flinkHome(version), "FLINK_CONF_DIR=" + u.path("conf"), "FLINK_LOG_DIR=" + u.dir, "FLINK_PID_DIR=" + u.dir,
		"XDG_CACHE_HOME=" + filepath.Join(buildDir, "cache"), "JAVA_HOME=" + usualJava,
	}
	if onYARN {
		u.env = append(u.env, cluster.Environment()...)
	}
	if !isTimed(t) {
		u.env = append(u.env, "JVM_ARGS="+testcluster.Hasty+" "+u.variable("JVM_ARGS"))
	}
	u.must(os.CopyFS(u.path("conf"), os.DirFS(filepath.Join(flinkHome(version), "conf"))))
	u.configure(map[string]string{
		"yarn.properties-file.location": u.dir,
		"jobmanager.bind-host":          "127.0.0.1", "taskmanager.bind-host": "127.0.0.1", "rest.bind-address": "127.0.0.1",
	})
	t.Cleanup(u.endEverything)
	return u
}

// configure changes the user's Flink configuration file.
func (u *user) configure(values map[string]string) {
	config, err := flinkconf.Load(u.path("conf"), flinkconf.Version(u.version))
	u.must(err)
	u.must(flinkconf.Merge(config, flinkconf.From("", values)).Write(u.path("conf"), flinkconf.Version(u.version)))
}

// with returns the same user with more variables. An empty value is as good as none.
func (u *user) with(variables ...string) *user {
	other := *u
	other.env = slices.Concat(u.env, variables)
	return &other
}

// in returns the same user inside a subtest.
func (u *user) in(t testing.TB) *user {
	other := *u
	other.TB = t
	return &other
}

func (u *user) endEverything() {
	var sessions []item
	_ = json.Unmarshal([]byte(u.try("session", "list", "--json").stdout), &sessions)
	for _, s := range sessions {
		u.try("session", "stop", "--yes", s.ID)
	}
}

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) path(elem ...string) string { return filepath.Join(u.dir, filepath.Join(elem...)) }

func (u *user) write(name, content string) string {
	u.must(os.MkdirAll(filepath.Dir(u.path(name)), 0o755))
	u.must(os.WriteFile(u.path(name), []byte(content), 0o644))
	return u.path(name)
}

func (u *user) read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func (u *user) propertiesFile() string { return u.path(".yarn-properties-" + hadoopconf.AccountName()) }

func (u *user) archive(name string, files map[string]string) string {
	var content bytes.Buffer
	out := zip.NewWriter(&content)
	for path, data := range files {
		entry, err := out.Create(path)
		u.must(err)
		_, _ = entry.Write([]byte(data))
	}
	u.must(out.Close())
	return u.write(name, content.String())
}

// jar packs the probe job, with options that win over its arguments.
func (u *user) jar(name string, options ...string) string {
	files := map[string]string{"META-INF/MANIFEST.MF": "Manifest-Version: 1.0\nMain-Class: probe.Probe\n", "options": strings.Join(options, " ")}
	classes, _ := filepath.Glob(filepath.Join(buildDir, "classes", "probe", "*.class"))
	for _, class := range classes {
		files["probe/"+filepath.Base(class)] = u.read(class)
	}
	return u.archive(name+".jar", files)
}

// syncBuffer can be read while a process writes to it.
type syncBuffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}

// running is a command in the background.
type running struct {
	*exec.Cmd
	user           *user
	stdout, stderr syncBuffer
	done           chan struct{}
}

func (u *user) command(program string, args ...string) *running {
	line := slices.Concat(u.prefix, words(program), args)
	r := &running{Cmd: exec.Command(line[0], line[1:]...), user: u, done: make(chan struct{})}
	r.Dir, r.Env, r.Stdout, r.Stderr, r.WaitDelay = u.dir, u.env, &r.stdout, &r.stderr, time.Second
	return r
}

func (r *running) start() *running {
	r.user.must(r.Start())
	go func() { _ = r.Wait(); close(r.done) }()
	r.user.Cleanup(func() { _ = r.Process.Kill() })
	return r
}

func (u *user) background(args ...string) *running { return u.command(binary(), args...).start() }

// inside is a flinkctl command in another working directory.
func (u *user) inside(dir string, args ...string) *running {
	command := u.command(binary(), args...)
	command.Dir = u.path(dir)
	return command
}

func (r *running) runs() bool {
	select {
	case <-r.done:
		return false
	default:
		return true
	}
}

func (r *running) awaitOutput(wanted string) *running {
	r.user.Helper()
	r.user.eventually(func() error { return contains(r.stdout.String()+r.stderr.String(), wanted) })
	return r
}

type result struct {
	user                    *user
	command, stdout, stderr string
	code                    int
}

func (r result) String() string {
	return fmt.Sprintf("$ %s\nexit %d\n--- stdout\n%s--- stderr\n%s", r.command, r.code, r.stdout, r.stderr)
}

// patience allows for two clusters to start in a row, while other tests take their share of the cores.
const patience = 3 * time.Minute

func (r *running) result() result {
	r.user.Helper()
	select {
	case <-r.done:
	case <-time.After(r.user.patience):
		r.user.Fatalf("%v hangs:\n%s%s", r.Args, r.stdout.String(), r.stderr.String())
	}
	return result{r.user, strings.Join(r.Args, " "), r.stdout.String(), r.stderr.String(), r.ProcessState.ExitCode()}
}

// exits checks the exit code, and that each text is in the output.
func (r result) exits(code int, texts ...string) result {
	r.user.Helper()
	if err := contains(r.stdout+r.stderr, texts...); err != nil || r.code != code {
		r.user.Fatalf("wanted exit %d and %q from\n%s", code, texts, r)
	}
	return r
}

func (u *user) try(args ...string) result { u.Helper(); return u.background(args...).result() }

func (u *user) ok(args ...string) result { u.Helper(); return u.try(args...).exits(0) }

var stackFrame = regexp.MustCompile(`(?m)^\s+at [\w.$]+\(|^goroutine \d+`)

// refused runs a command that must fail with a message, and with no stack trace.
func (u *user) refused(args []string, texts ...string) result {
	u.Helper()
	r := u.try(args...)
	if r.code == 0 || stackFrame.MatchString(r.stdout+r.stderr) {
		u.Fatalf("wanted a plain failure from\n%s", r)
	}
	return r.exits(r.code, texts...)
}

func words(args ...string) []string { return args }

// item has the fields of every kind of JSON result.
type item struct {
	ID, Name, State, URL, Session, Path, Trigger, Savepoint, Kind, Queue string
	RolledBack                                                           bool
	Commands                                                             []string
	Tasks                                                                struct{ Total, Running int }
}

func decode[T any](r result) (value T) {
	r.user.Helper()
	if err := json.Unmarshal([]byte(r.stdout), &value); err != nil {
		r.user.Fatalf("%v in\n%s", err, r)
	}
	return value
}

func (u *user) one(args ...string) item {
	u.Helper()
	return decode[item](u.ok(append([]string{"--json"}, args...)...))
}

func (u *user) many(args ...string) []item {
	u.Helper()
	return decode[[]item](u.ok(append([]string{"--json"}, args...)...))
}

func (u *user) startSession(name string, args ...string) item {
	u.Helper()
	return u.one(append([]string{"session", "start", "-d", "-nm", name}, args...)...)
}

// stock runs one of Flink's own scripts, and link runs flinkctl under that script's name.
func (u *user) stock(script string, args ...string) *running {
	if !isTimed(u.TB) {
		u = u.with("JAVA_TOOL_OPTIONS=-XX:+UseSerialGC " + testcluster.Hasty) // which saves the tests minutes
	}
	return u.command(filepath.Join(flinkHome(u.version), "bin", script), args...)
}

func (u *user) link(script string, args ...string) *running {
	return u.command(filepath.Join(buildDir, script), args...)
}

func (r *running) ok(texts ...string) result {
	r.user.Helper()
	return r.start().result().exits(0, texts...)
}

func (u *user) hadoop(tool string, args ...string) result {
	u.Helper()
	return u.command(cluster.Tool(tool), args...).ok()
}

func contains(s string, texts ...string) error {
	for _, text := range texts {
		if !strings.Contains(s, text) {
			return fmt.Errorf("%q is not in:\n%s", text, s)
		}
	}
	return nil
}

func (u *user) eventually(check func() error) {
	u.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(25 * time.Millisecond) {
		began := time.Now()
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			u.Fatal(err)
		}
		if !isTimed(u.TB) { // a check that runs a command leaves the cores to the JVMs that it waits for
			time.Sleep(min(3*time.Since(began), 300*time.Millisecond))
		}
	}
}

func isTimed(t testing.TB) bool {
	_, timed := t.(*testing.B)
	return timed
}

func equal[T comparable](u *user, what string, got, wanted T) {
	u.Helper()
	if got != wanted {
		u.Fatalf("%s is %v, wanted %v", what, got, wanted)
	}
}

// onlyJob waits until the user has exactly one live job, with every task running.
func (u *user) onlyJob() (job item) {
	u.Helper()
	u.eventually(func() error {
		jobs := decode[[]item](u.try("list", "--json"))
		if len(jobs) != 1 || jobs[0].Tasks.Total == 0 || jobs[0].Tasks.Running != jobs[0].Tasks.Total {
			return fmt.Errorf("wanted one running job, and there are %+v", jobs)
		}
		job = jobs[0]
		return nil
	})
	return job
}

// locate takes a relative path to be in the user's home.
func (u *user) locate(path string) dfs.Path {
	if name := u.variable("HADOOP_USER_NAME"); name != "" && !cluster.Kerberos && !strings.HasPrefix(path, "/") && !strings.Contains(path, ":") {
		path = "/user/" + name + "/" + path
	}
	location, err := hdfs.Conf.Locate(path)
	u.must(err)
	return location
}

func (u *user) onHDFS(path string) bool {
	_, err := hdfs.Stat(context.Background(), u.locate(path))
	if !errors.Is(err, fs.ErrNotExist) {
		u.must(err)
	}
	return err == nil
}

func (u *user) listHDFS(path string) (names []string) {
	entries, _ := hdfs.ReadDir(context.Background(), u.locate(path))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// processesOf finds a session's processes, all of which have its id in their command line.
func processesOf(id string, texts ...string) (found []*process.Process) {
	all, _ := process.Processes()
	for _, p := range all {
		if line, _ := p.Cmdline(); contains(line, append(texts, id)...) == nil {
			found = append(found, p)
		}
	}
	return found
}

// jvmOf finds the one Java process of a session that runs the given class.
func (u *user) jvmOf(id, class string) (jvm *process.Process) {
	u.Helper()
	u.eventually(func() error {
		for _, p := range processesOf(id, class) {
			if name, _ := p.Name(); name == "java" {
				jvm = p
				return nil
			}
		}
		return fmt.Errorf("%s has no JVM with %s", id, class)
	})
	return jvm
}

// leftNothing checks that a session has ended as given, and that no trace of it is in the way.
func (u *user) leftNothing(id, state string) {
	u.Helper()
	equal(u, "its state", u.one("why", id).State, state)
	equal(u, "whether its staging exists", u.onYARN && u.onHDFS(".flink/"+id), false)
	equal(u, "whether the properties file names it", strings.Contains(u.read(u.propertiesFile()), id), false)
	u.eventually(func() error {
		if left := processesOf(id); len(left) > 0 {
			return fmt.Errorf("processes remain: %v", left)
		}
		return nil
	})
}

// kilobytesIn reads a line of a process's status, such as VmHWM.
func (u *user) kilobytesIn(field string, pid int) (kilobytes int) {
	_, status, _ := strings.Cut(u.read(fmt.Sprintf("/proc/%d/status", pid)), field+":")
	_, err := fmt.Sscan(status, &kilobytes)
	u.must(err)
	return kilobytes
}
